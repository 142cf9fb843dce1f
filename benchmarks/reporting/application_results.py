"""The report on copies to and from the host, and on the PyTorch operator."""

from .host_results import Results, Row
from .host_targets import mean_speed_up
from .markdown import markdown_table, targets_table, time_text
from .target import Target

LIMIT = "cudaMemcpyAsync"
OPERATORS = ("stock", "stock, attached", "PyTorch", "ours", "graph")


def copy_targets(rows: list[Row]) -> list[Target]:
    def worst(ending: str) -> float:
        return max(row.ours_over(LIMIT) for row in rows if row.call.endswith(ending))

    return [
        Target(f"upload from pinned memory over `{LIMIT}`, worst row", worst("from pinned"), 1.2),
        Target("download to pinned memory, the same", worst("to pinned"), 1.2),
        Target("either way with pageable memory, the same", worst("pageable")),
        Target("`to_host`, the same", worst("to_host"), 1.2),
    ]


def copy_section(rows: list[Row]) -> str:
    lines = [
        [row.call, f"{4 * row.size:,}", *(time_text(row.microseconds[name]) for name in (LIMIT, "ours"))]
        for row in sorted(rows, key=lambda row: (row.call, row.size))
    ]
    table = markdown_table(["call", "bytes", f"`{LIMIT}`", "ours"], lines)
    return f"\n## Copies\n\n{targets_table(copy_targets(rows))}\n{table}"


def operator_section(rows: list[Row]) -> str:
    figures = [
        Target(f"speed-up on {peer}, {loop}, geometric mean", mean_speed_up([r for r in rows if r.loop == loop], peer))
        for peer in OPERATORS[:3]
        for loop in ("step", "queue", "cold")
    ]
    lines = [
        [
            row.loop,
            f"{row.size:,}",
            *(time_text(row.microseconds[n]) if n in row.microseconds else "" for n in OPERATORS),
        ]
        for row in sorted(rows, key=lambda row: (row.loop, row.size))
    ]
    table = markdown_table(["loop", "elements", *OPERATORS], lines)
    return f"\n## The PyTorch operator\n\n{targets_table(figures)}\n{table}"


def render(results: Results) -> str:
    rows = results.rows or results.fallback_rows
    operators = [row for row in rows if row.call == "operator"]
    return (
        f"# Results inside applications\n\n{results.machine}. "
        "[Benchmarks](benchmarks.md#inside-applications) gives the method. Times are microseconds for one call.\n"
        + copy_section([row for row in rows if row not in operators])
        + (operator_section(operators) if operators else "")
    )
