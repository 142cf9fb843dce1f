"""The report on single calls of many types and sizes."""

from collections.abc import Callable
from itertools import groupby
from statistics import geometric_mean

from .host_results import Results, Row
from .host_targets import mean_speed_up
from .markdown import markdown_table, targets_table, time_text
from .target import Target

CONTENDERS = ("floor", "graph", "empty kernel", "ours")
SHOWN_SIZES = (9000, 65536, 400_000, 4_000_000)


def algorithm(row: Row) -> str:
    return row.call.partition(",")[0]


def is_scan(row: Row) -> bool:
    return "scan" in row.call


FAMILIES: dict[str, tuple[Callable[[Row], bool], float]] = {
    "scans, with a wait after each": (lambda row: row.loop == "step" and is_scan(row), 1.5),
    "scans, queued": (lambda row: row.loop == "queue", 2),
    "calls that return a value": (lambda row: row.loop == "result", 2.1),
    "sorts": (lambda row: row.loop == "step" and not is_scan(row), 1.9),
}


def usual(rows: list[Row]) -> list[Row]:
    return [row for row in rows if 9000 <= row.size <= 400_000]


def over_baseline(row: Row) -> float:
    return row.over_baseline["ours"]


def targets(results: Results, rows: list[Row]) -> list[Target]:
    found = []
    for name, (belongs, bound) in FAMILIES.items():
        family = list(filter(belongs, usual(rows)))
        limit = geometric_mean(row.microseconds["floor"] / row.microseconds["empty kernel"] for row in family)
        found += [
            Target(f"speed-up on the floor: {name}", mean_speed_up(family, "floor"), bound, at_least=True),
            Target("the same for an empty kernel", limit),
        ]
    if rows[0].baseline:
        warm = [row for row in rows if row.loop != "cold"]
        cold = [row for row in rows if row.loop == "cold"]
        worst = max(warm, key=over_baseline)
        where = f"{worst.call}, {worst.size:,} elements, {worst.loop}"
        found += [
            Target(f"over the baseline, worst of {len(warm)} rows ({where})", over_baseline(worst), 1.03),
            Target("over the baseline, cold, geometric mean", geometric_mean(map(over_baseline, cold))),
        ]
    seconds = results.compile_seconds
    builds = (("ours", "", 1.2), ("stock kernels", " with `CCCL_ASYNC_STOCK_KERNELS`", 1.05)) if seconds else ()
    return found + [
        Target(f"compile time of a file that sorts{words}, over stock", seconds[name] / seconds["stock"], bound)
        for name, words, bound in builds
    ]


def times_table(rows: list[Row]) -> str:
    def key(row: Row) -> tuple[str, str, int]:
        return algorithm(row), row.loop, row.size

    lines = []
    for (name, loop, size), group in groupby(sorted((row for row in rows if row.size in SHOWN_SIZES), key=key), key):
        types = list(group)
        times = [geometric_mean(row.microseconds[contender] for row in types) for contender in CONTENDERS]
        lines.append([f"`{name}`", loop, f"{size:,}", *map(time_text, times), f"{times[0] / times[-1]:.2f}"])
    return markdown_table(["call", "loop", "elements", *CONTENDERS, "speed-up"], lines)


def sizes_table(rows: list[Row]) -> str:
    def cell(belongs: Callable[[Row], bool], size: int) -> str:
        family = [row for row in rows if row.size == size and belongs(row)]
        return f"{mean_speed_up(family, 'floor'):.2f}" if family else ""

    sizes = sorted({row.size for row in rows})
    lines = [[f"{size:,}", *(cell(belongs, size) for belongs, _ in FAMILIES.values())] for size in sizes]
    return markdown_table(["elements", *FAMILIES], lines)


def render(results: Results) -> str:
    rows = results.rows or results.fallback_rows
    return (
        f"# Results of small calls\n\n{results.machine}. [Benchmarks](benchmarks.md#small-calls) gives the method.\n\n"
        "Speed-ups are geometric means over the calls, four types and five sizes from 9,000 to 400,000.\n\n"
        f"{targets_table(targets(results, rows))}\n## Speed-up on the floor, by size\n\n{sizes_table(rows)}\n"
        f"## Microseconds for one call\n\nEach is the geometric mean over the types.\n\n{times_table(rows)}"
    )
