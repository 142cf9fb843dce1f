"""The speed targets, and a run's figure for each."""

from dataclasses import dataclass
from statistics import geometric_mean

from results import Results, Row

# Up to here a sort's storage fits the cache of an 80 GiB device. A miss in these rows counts against the targets.
LARGEST_CACHED_SIZE = 2**22


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    bound: float
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.measured >= self.bound if self.at_least else self.measured <= self.bound


def scans_and_sorts(rows: list[Row], *loops: str) -> list[Row]:
    return [row for row in rows if row.loop in loops and row.call in ("scan", "sort_by_key")]


def fitting_the_cache(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.size <= LARGEST_CACHED_SIZE]


def pool_targets(rows: list[Row]) -> list[Target]:
    single = scans_and_sorts(rows, "step", "queue")
    threaded = scans_and_sorts(rows, "8 threads")
    small_steps = [row for row in scans_and_sorts(rows, "step") if row.size <= 65536]
    over_floor = [row.ours_over("floor") for row in single]
    over_peer = [row.ours_over_best_peer() for row in single]
    speed_ups = [1 / row.ours_over("stock par_nosync") for row in small_steps]
    return [
        Target("over the floor, step and queue, geometric mean", geometric_mean(over_floor), 1.03),
        Target("over the floor, step and queue, worst row", max(over_floor), 1.10),
        Target("over each row's best peer, step and queue, geometric mean", geometric_mean(over_peer), 1.00),
        Target("over the floor, 8 threads, worst row", max(row.ours_over("floor") for row in threaded), 1.15),
        Target("speed-up on stock `par_nosync`, step, up to 65,536 keys", geometric_mean(speed_ups), 5, at_least=True),
    ]


def evaluate(results: Results) -> list[Target]:
    targets = pool_targets(results.rows) if results.rows else []
    fallback = fitting_the_cache(scans_and_sorts(results.fallback_rows, "step", "queue", "8 threads"))
    allocations = sum(row.driver_allocations for row in fitting_the_cache(results.rows + results.fallback_rows))
    targets += [
        Target("fallback over the floor, cached sizes, worst row", max(r.ours_over("floor") for r in fallback), 1.15),
        Target("driver allocations in warm loops, cached sizes", allocations, 0),
    ]
    if results.compile_seconds:
        ratio = results.compile_seconds["ours"] / results.compile_seconds["stock"]
        targets.append(Target("compile time of a file that sorts, over stock", ratio, 1.05))
    return targets
