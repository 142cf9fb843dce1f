"""The report on the calls where speed is given up to be correct."""

from .host_results import Results, Row
from .markdown import markdown_table, time_text

# A section's title, how the names of its rows start, and the heading of each contender's column.
SECTIONS = (
    ("A vector's memory", "vector", {"stock": "stock", "ours": "ours", "wait": "`cudaDeviceSynchronize`"}),
    ("A sort with a comparator", "merge sort", {"native": "as the rest is built", "from PTX": "as PTX for sm_75"}),
    ("A segmented sort", "segments", {"call": "a call", "graph": "a graph's replay"}),
)


def table(rows: list[Row], columns: dict[str, str]) -> str:
    lines = [[row.call, f"{row.size:,}", *(time_text(row.microseconds[name]) for name in columns)] for row in rows]
    return markdown_table(["work", "elements", *columns.values()], lines)


def render(results: Results) -> str:
    rows = results.rows or results.fallback_rows
    return (
        f"# What some guarantees cost\n\n{results.machine}. "
        "[Benchmarks](benchmarks.md#costs) gives the method. Times are microseconds for one call.\n"
    ) + "".join(
        f"\n## {title}\n\n{table([row for row in rows if row.call.startswith(start)], columns)}"
        for title, start, columns in SECTIONS
    )
