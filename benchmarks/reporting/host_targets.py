"""The speed targets of the host's calls, and a run's figure for each."""

from statistics import geometric_mean

from .host_results import Results, Row
from .target import Target

# Up to here a sort's storage fits the cache of an 80 GiB device. A miss in these rows counts against the targets.
# A thousand sorts together do not fit.
LARGEST_CACHED_SIZE = 2**22


def scans_and_sorts(rows: list[Row], *loops: str) -> list[Row]:
    return [row for row in rows if row.loop in loops and row.call in ("scan", "sort_by_key")]


def fitting_the_cache(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.size <= LARGEST_CACHED_SIZE and row.loop != "1,000 streams"]


def worst_over_floor(rows: list[Row]) -> float:
    return max(row.ours_over("floor") for row in rows)


def mean_speed_up(rows: list[Row], contender: str) -> float:
    return geometric_mean(1 / row.ours_over(contender) for row in rows)


def pool_targets(rows: list[Row]) -> list[Target]:
    single = scans_and_sorts(rows, "step", "queue")
    crowded = {"8 threads": 1.05, "16 threads": 1.25, "1,000 streams": 1.25}
    small_steps = [row for row in scans_and_sorts(rows, "step") if row.size <= 65536]
    over_floor = [row.ours_over("floor") for row in single]
    over_peer = [row.ours_over_best_peer() for row in single]
    attached = [row.microseconds["ours, attached"] / row.microseconds["floor"] for row in single]
    on_stock, on_tuned = (mean_speed_up(small_steps, name) for name in ("stock par_nosync", "tuned stock"))
    return [
        Target("over the floor, step and queue, geometric mean", geometric_mean(over_floor), 1.03),
        Target("over the floor, step and queue, worst row", worst_over_floor(single), 1.10),
        Target("over each row's best peer, step and queue, geometric mean", geometric_mean(over_peer), 1.00),
        *(
            Target(f"over the floor, {loop}, worst row", worst_over_floor(scans_and_sorts(rows, loop)), bound)
            for loop, bound in crowded.items()
        ),
        Target("speed-up on stock `par_nosync`, step, up to 65,536 keys", on_stock, 5, at_least=True),
        Target("speed-up on tuned stock, step, up to 65,536 keys", on_tuned),
        Target("our pool attached, over the floor, step and queue, geometric mean", geometric_mean(attached), 1.03),
    ]


def scale_targets(rows: list[Row]) -> list[Target]:
    ours = {(row.call, row.size): row.microseconds["ours"] for row in rows if row.loop == "scale"}
    warm = next(row.microseconds["ours"] for row in rows if row.loop == "host")
    beside = next(row for row in rows if row.call == "sort beside 8 GiB")
    return [
        *(
            Target(f"{call}, among 300,000 over among 1,000", ours[call, 300_000] / ours[call, 1000], 2)
            for call in ("replace a block", "replace all blocks")
        ),
        Target("sort beside 8 GiB of live memory, over the floor", beside.ours_over("floor"), 1.03),
        *(
            Target(
                f"the 10,000th short-lived stream over the first, blocks of {size // 1024} KiB",
                ours["the 10,000th stream", size] / ours["the first streams", size],
                1.05,
            )
            for size in (1024, 65536)
        ),
        Target("a lasting stream after those over one without them", ours["a lasting stream", 65536] / warm, 1.05),
    ]


def vector_targets(rows: list[Row]) -> list[Target]:
    step = next(row for row in rows if (row.loop, row.call) == ("step", "vector"))
    zeroed = step.microseconds["stream_vector, zeroed"]
    bounds = {"stock device_vector": 2, "tuned stock": None, "device_vector on our tree": 2}
    targets = [
        Target(
            f"speed-up of a zeroed `stream_vector` on {name}, step",
            step.microseconds[name] / zeroed,
            bound,
            at_least=True,
        )
        for name, bound in bounds.items()
    ]
    if "RMM device_uvector" in step.microseconds:
        targets.append(
            Target("`stream_vector` over RMM's `device_uvector`, step", step.ours_over("RMM device_uvector"), 1)
        )
    return targets


def one_call_targets(rows: list[Row]) -> list[Target]:
    values = [row for row in rows if row.loop == "result"]
    headline = [row for row in values if row.call in ("reduce", "copy_if") and row.size <= 2**20]
    over_cub = [row.ours_over("CUB to pinned") for row in values if row.call == "reduce"]
    over_two_phases = [row.ours_over("two phases") for row in rows if row.loop.startswith("CUB")]
    return [
        *(
            Target(
                f"speed-up of `reduce` and `copy_if` on {words}, up to 2^20 keys, geometric mean",
                mean_speed_up(headline, name),
                bound,
                at_least=True,
            )
            for name, words, bound in (("floor", "the floor", 1.5), ("tuned stock", "tuned stock", None))
        ),
        Target("`reduce` over CUB writing to pinned memory, worst row", max(over_cub), 1.10),
        Target("calls that return a value over the floor, worst row", worst_over_floor(values), 1.03),
        Target("CUB in one call over two phases, worst row", max(over_two_phases), 1.05),
    ]


def evaluate(results: Results) -> list[Target]:
    parts = (pool_targets, scale_targets, one_call_targets, vector_targets) if results.rows else ()
    targets = [target for part in parts for target in part(results.rows)]
    fallback = fitting_the_cache(scans_and_sorts(results.fallback_rows, "step", "queue", "8 threads"))
    allocations = sum(row.driver_allocations for row in fitting_the_cache(results.rows + results.fallback_rows))
    targets += [
        Target("fallback over the floor, cached sizes, worst row", worst_over_floor(fallback), 1.15),
        Target("driver allocations in warm loops, cached sizes", allocations, 0),
    ]
    if changes := results.changes():
        targets.append(Target("any row over the baseline", changes[0].ratio, 1.02))
    return targets
