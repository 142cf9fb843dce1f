"""The report on the deferred algorithms."""

from .host_results import Results, Row
from .markdown import markdown_table, targets_table, time_text
from .target import Target

CONTENDERS = ("stock", "floor", "baseline", "by hand", "ours", "graph")
SEARCH_BOUNDS = {"grid": 8, "random graph": 2.5}


def times(row: Row) -> dict[str, float]:
    return row.microseconds | ({"baseline": row.baseline["ours"]} if row.baseline else {})


def in_loop(rows: list[Row], loop: str) -> list[Row]:
    return [row for row in rows if row.loop == loop]


def worst(name: str, rows: list[Row], contender: str, bound: float) -> Target:
    row = max(rows, key=lambda each: each.ours_over(contender))
    return Target(f"{name}, worst of {len(rows)} ({row.call})", row.ours_over(contender), bound)


def targets(rows: list[Row]) -> list[Target]:
    found = [
        Target(
            f"speed-up on stock: search of a {row.call}, {row.size:,} vertices",
            1 / row.ours_over("stock"),
            SEARCH_BOUNDS[row.call],
            at_least=True,
        )
        for row in in_loop(rows, "search")
    ]
    pipeline = times(in_loop(rows, "pipeline")[0])
    if "baseline" in pipeline:
        name = "speed-up on the baseline's `par_nosync`: the pipeline over 2^16 elements"
        found += [
            Target(name, pipeline["baseline"] / pipeline["ours"], 2.5, at_least=True),
            Target("the same as a graph", pipeline["baseline"] / pipeline["graph"]),
        ]
    return [
        *found,
        worst("3,000 elements under a bound of 2^26, over a tight bound", in_loop(rows, "few"), "tight", 2),
        worst("2^26 elements, over Thrust's own algorithm", in_loop(rows, "large"), "floor", 1.15),
    ]


def programs_table(rows: list[Row]) -> str:
    def line(row: Row) -> list[str]:
        each = times(row)
        cells = [time_text(each[name]) if name in each else "" for name in CONTENDERS]
        return [f"{row.loop}, {row.call}", f"{row.size:,}", *cells]

    programs = sorted(in_loop(rows, "search") + in_loop(rows, "pipeline"), key=lambda row: (row.loop, row.call))
    return markdown_table(["program", "size", *CONTENDERS], [line(row) for row in programs])


def calls_table(rows: list[Row]) -> str:
    def cells(row: Row, contender: str) -> list[str]:
        return [*(time_text(row.microseconds[name]) for name in (contender, "ours")), f"{row.ours_over(contender):.2f}"]

    pairs = zip(in_loop(rows, "large"), in_loop(rows, "few"), strict=True)
    header = ["call", "2^26: floor", "ours", "ratio", "3,000: tight bound", "bound of 2^26", "ratio"]
    return markdown_table(header, [[large.call, *cells(large, "floor"), *cells(few, "tight")] for large, few in pairs])


def render(results: Results) -> str:
    rows = results.rows or results.fallback_rows
    return (
        f"# Results of deferred algorithms\n\n{results.machine}. "
        "[Benchmarks](benchmarks.md#deferred-algorithms) gives the method.\n\n"
        f"{targets_table(targets(rows))}\n## Microseconds for a whole program\n\n{programs_table(rows)}\n"
        f"## Microseconds for one call\n\n{calls_table(rows)}"
    )
