"""The figures of the host's calls as Markdown."""

from statistics import geometric_mean

from .host_results import PEERS, Change, Profile, Results, Row
from .host_targets import evaluate
from .markdown import markdown_table, targets_table, time_text

WORST_CHANGES = 20


def size_text(size: int) -> str:
    return f"2^{size.bit_length() - 1}" if size.bit_count() == 1 else f"{size:,}"


def calls_table(results: Results) -> str:
    fallback = {(row.loop, row.call, row.size): row.ours_over("floor") for row in results.fallback_rows}
    rows = [
        row
        for row in results.rows or results.fallback_rows
        if row.loop not in ("host", "result", "scale") and "floor" in row.microseconds
    ]
    columns = [name for name in (*PEERS, "floor", "ours, attached", "ours") if name in rows[0].microseconds]
    loops = list(dict.fromkeys(row.loop for row in rows))
    calls = list(dict.fromkeys(row.call for row in rows))

    def line(row: Row) -> list[str]:
        times = [time_text(row.microseconds[name]) if name in row.microseconds else "" for name in columns]
        ratios = [f"{ratio:.2f}" for ratio in (row.ours_over("floor"), fallback[row.loop, row.call, row.size])]
        over_tuned = f"{row.ours_over('tuned stock'):.2f}" if "tuned stock" in row.microseconds else ""
        return [row.loop, row.call, size_text(row.size), *times, over_tuned, *ratios]

    rows.sort(key=lambda row: (loops.index(row.loop), calls.index(row.call), row.size))
    header = ["loop", "call", "keys", *columns, "ours / tuned stock", "ours / floor", "fallback / floor"]
    return markdown_table(header, [line(row) for row in rows])


def sizes_table(rows: list[Row], reference: str) -> str:
    """Lines for each call and a column for each size."""
    sizes = sorted({row.size for row in rows})
    cells: dict[tuple[str, str], dict[int, str]] = {}
    for row in rows:
        call = row.call if row.loop == "result" else f"{row.call}, {row.loop.removeprefix('CUB ')}"
        for name in ("tuned stock", "ours"):
            time = row.microseconds[name]
            ratio = time / row.microseconds[reference]
            cells.setdefault((call, name), {})[row.size] = f"{time_text(time)} ({ratio:.2f})"
    lines = [[*names, *(by_size.get(size, "") for size in sizes)] for names, by_size in cells.items()]
    return markdown_table(["call", "with", *map(size_text, sizes)], lines)


def profile_table(profiles: list[Profile]) -> str:
    kinds = sorted({kind for each in profiles for kind in each.parts})

    def line(each: Profile) -> list[str]:
        parts = [f"{each.parts[kind][1]:.2f} ({each.parts[kind][0]})" if kind in each.parts else "" for kind in kinds]
        rest = each.total - sum(time for _, time in each.parts.values())
        return [each.call, size_text(each.size), each.contender, f"{each.total:.2f}", *parts, f"{rest:.2f}"]

    return markdown_table(["call", "keys", "with", "total", *kinds, "the rest"], [line(each) for each in profiles])


def steps_table(results: Results) -> str:
    rows = [row for row in results.rows if row.call in ("vector", "particles")]
    lines = [[row.call, row.loop, name, time_text(time)] for row in rows for name, time in row.microseconds.items()]
    return markdown_table(["step", "loop", "with", "microseconds"], lines)


def allocation_table(results: Results) -> str:
    times = {name: time for row in results.rows if row.loop == "host" for name, time in row.microseconds.items()}
    times["ours, fallback"] = next(row.microseconds["ours"] for row in results.fallback_rows if row.loop == "host")
    lines = [[name, f"{time * 1000:,.0f}"] for name, time in sorted(times.items(), key=lambda item: item[1])]
    return markdown_table(["allocator", "ns"], lines)


def scale_table(results: Results) -> str:
    rows = [row for row in results.rows if row.loop == "scale"]
    columns = ["tuned stock", "driver pool", "CUB cache", "floor", "baseline", "ours"]

    def line(row: Row) -> list[str]:
        times = row.microseconds | ({"baseline": row.baseline["ours"]} if row.baseline else {})
        return [row.call, size_text(row.size), *(f"{times[name]:,.3f}" if name in times else "" for name in columns)]

    return markdown_table(["work", "keys, blocks or bytes", *columns], [line(row) for row in rows])


def baseline_section(changes: list[Change]) -> str:
    def line(change: Change) -> list[str]:
        row, name = change.row, change.contender
        times = [f"{each[name]:,.3f}" for each in (row.baseline, row.microseconds)]
        mode = "fallback" if change.in_fallback else "pools"
        return [row.loop, row.call, size_text(row.size), name, mode, *times, f"{change.ratio:.3f}"]

    if not changes:
        return ""
    mean = geometric_mean(change.ratio for change in changes)
    header = ["loop", "call", "keys", "with", "mode", "baseline", "ours", "ours / baseline"]
    return (
        f"\n## Over the baseline\n\nThe worst of {len(changes)} comparisons with an earlier release, in microseconds. "
        f"A ratio is the median of the rounds' own. The geometric mean of all is {mean:.3f}.\n\n"
        f"{markdown_table(header, [line(change) for change in changes[:WORST_CHANGES]])}"
    )


def render(results: Results) -> str:
    targets = targets_table(evaluate(results))
    values = sizes_table([row for row in results.rows if row.loop == "result"], "floor")
    one_call = sizes_table([row for row in results.rows if row.loop.startswith("CUB")], "two phases")
    return (
        f"# Benchmark results\n\n{results.machine}. Written by `benchmarks/run`.\n\n"
        f"## Targets\n\n{targets}\n"
        f"## Microseconds per call\n\n{calls_table(results)}\n"
        f"## Calls that return a value\n\nMicroseconds, and in brackets their ratio to the floor's.\n\n{values}\n"
        f"## CUB in one call\n\nMicroseconds, and in brackets their ratio to those of two phases.\n\n{one_call}\n"
        f"## The host's time\n\nMicroseconds in a warm call, and in brackets the number of runtime calls.\n\n"
        f"{profile_table(results.profiles)}\n"
        f"## Whole steps, 65,536 elements\n\n{steps_table(results)}\n"
        f"## At scale\n\nMicroseconds for the sort, or for one allocation and its free.\n\n{scale_table(results)}\n"
        f"## One warm allocation and its free, 64 KiB\n\n{allocation_table(results)}"
        f"{baseline_section(results.changes())}"
    )
