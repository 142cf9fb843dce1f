"""The speed targets, and a run's figure for each."""

from dataclasses import dataclass
from statistics import geometric_mean

from results import Results, Row

# Up to here a sort's storage fits the cache of an 80 GiB device. A miss in these rows counts against the targets.
# A thousand sorts together do not fit.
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
    return [row for row in rows if row.size <= LARGEST_CACHED_SIZE and row.loop != "1,000 streams"]


def worst_over_floor(rows: list[Row]) -> float:
    return max(row.ours_over("floor") for row in rows)


def pool_targets(rows: list[Row]) -> list[Target]:
    single = scans_and_sorts(rows, "step", "queue")
    crowded = {"8 threads": 1.15, "16 threads": 1.25, "1,000 streams": 1.25}
    small_steps = [row for row in scans_and_sorts(rows, "step") if row.size <= 65536]
    over_floor = [row.ours_over("floor") for row in single]
    over_peer = [row.ours_over_best_peer() for row in single]
    attached = [row.microseconds["ours, attached"] / row.microseconds["floor"] for row in single]
    speed_ups = [1 / row.ours_over("stock par_nosync") for row in small_steps]
    return [
        Target("over the floor, step and queue, geometric mean", geometric_mean(over_floor), 1.03),
        Target("over the floor, step and queue, worst row", worst_over_floor(single), 1.10),
        Target("over each row's best peer, step and queue, geometric mean", geometric_mean(over_peer), 1.00),
        *(
            Target(f"over the floor, {loop}, worst row", worst_over_floor(scans_and_sorts(rows, loop)), bound)
            for loop, bound in crowded.items()
        ),
        Target("speed-up on stock `par_nosync`, step, up to 65,536 keys", geometric_mean(speed_ups), 5, at_least=True),
        Target("our pool attached, over the floor, step and queue, geometric mean", geometric_mean(attached), 1.03),
    ]


def vector_targets(rows: list[Row]) -> list[Target]:
    step = next(row for row in rows if (row.loop, row.call) == ("step", "vector"))
    zeroed = step.microseconds["stream_vector, zeroed"]
    targets = [
        Target(
            f"speed-up of a zeroed `stream_vector` on {name}, step", step.microseconds[name] / zeroed, 2, at_least=True
        )
        for name in ("stock device_vector", "device_vector on our tree")
    ]
    if "RMM device_uvector" in step.microseconds:
        targets.append(
            Target("`stream_vector` over RMM's `device_uvector`, step", step.ours_over("RMM device_uvector"), 1)
        )
    return targets


def one_call_targets(rows: list[Row]) -> list[Target]:
    values = [row for row in rows if row.loop == "result"]
    speed_ups = [
        1 / row.ours_over("floor") for row in values if row.call in ("reduce", "copy_if") and row.size <= 2**20
    ]
    over_cub = [row.ours_over("CUB to pinned") for row in values if row.call == "reduce"]
    over_two_phases = [row.ours_over("two phases") for row in rows if row.loop.startswith("CUB")]
    return [
        Target(
            "speed-up of `reduce` and `copy_if` on the floor, up to 2^20 keys, geometric mean",
            geometric_mean(speed_ups),
            1.5,
            at_least=True,
        ),
        Target("`reduce` over CUB writing to pinned memory, worst row", max(over_cub), 1.10),
        Target("calls that return a value over the floor, worst row", worst_over_floor(values), 1.03),
        Target("CUB in one call over two phases, worst row", max(over_two_phases), 1.05),
    ]


def evaluate(results: Results) -> list[Target]:
    targets = (
        pool_targets(results.rows) + one_call_targets(results.rows) + vector_targets(results.rows)
        if results.rows
        else []
    )
    fallback = fitting_the_cache(scans_and_sorts(results.fallback_rows, "step", "queue", "8 threads"))
    allocations = sum(row.driver_allocations for row in fitting_the_cache(results.rows + results.fallback_rows))
    targets += [
        Target("fallback over the floor, cached sizes, worst row", worst_over_floor(fallback), 1.15),
        Target("driver allocations in warm loops, cached sizes", allocations, 0),
    ]
    if results.compile_seconds:
        ratio = results.compile_seconds["ours"] / results.compile_seconds["stock"]
        targets.append(Target("compile time of a file that sorts, over stock", ratio, 1.05))
    return targets
