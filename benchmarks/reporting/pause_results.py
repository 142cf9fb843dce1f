"""The collector's pauses and its cost in a heap that must grow, beside the baseline's if there is one."""

from .kernel_results import KernelRow
from .markdown import markdown_table, time_text
from .target import Target

TITLES = {
    "wide": "pause with {count:,} live nodes in {sizes}",
    "narrow": "pause with {count:,} live nodes in {sizes}",
    "alone": "pause when one thread collects beside {count:,} live nodes, with {sizes}",
    "prepend": "4 launches of {count:,} threads that prepend to {sizes}",
    "cold": "{count:,} threads build {sizes} in a new heap of 16 MiB",
    "large": "longest pause when {count:,} threads replace objects of {sizes}",
}


def milliseconds(row: KernelRow) -> float:
    return row.figures["time"] / 1000


def counterpart(row: KernelRow, baseline: list[KernelRow]) -> KernelRow:
    return next(old for old in baseline if (old.work, old.sizes, old.threads) == (row.work, row.sizes, row.threads))


def targets(rows: list[KernelRow], baseline: list[KernelRow]) -> list[Target]:
    def of(work: str) -> list[KernelRow]:
        return [row for row in rows if row.work == work]

    def worst(work: str) -> float:
        return max(milliseconds(row) for row in of(work))

    (cold,) = of("cold")
    (kernel,) = of("registers")
    per_million = max(milliseconds(row) / (row.threads / 1e6) for row in of("wide"))
    found = [
        Target("pause in ms for each million live nodes in lists or a tree, worst row", per_million, 2),
        Target("pause in ms when one thread collects, worst row", worst("alone"), 17),
        Target("ms for 4 launches that prepend to shared lists, worst row", worst("prepend"), 20),
        Target("longest pause in ms with objects of 9 to 59 KB", worst("large"), 110),
        Target("speed-up on device `malloc` in a heap that must grow", cold_speed_up(cold), 25, at_least=True),
        Target("registers of a kernel that makes lists", int(kernel.figures["registers"]), 64),
    ]
    if baseline:
        ratio = max(milliseconds(row) / milliseconds(counterpart(row, baseline)) for row in of("narrow"))
        found.append(Target("pause with a single list over the baseline's, worst row", ratio, 1))
    return found


def cold_speed_up(row: KernelRow) -> float:
    return row.figures["malloc"] / row.figures["time"]


def cell(row: KernelRow) -> str:
    if row.work == "registers":
        return f"{row.figures['registers']:.0f}"
    notes = [f"{row.figures[unit]:.0f} {unit}" for unit in ("collections", "MiB") if unit in row.figures]
    if row.work == "cold":
        notes.append(f"{cold_speed_up(row):.1f} times as fast as `malloc`")
    return time_text(row.figures["time"]) + (f" ({', '.join(notes)})" if notes else "")


def section(rows: list[KernelRow], baseline: list[KernelRow]) -> str:
    def line(row: KernelRow) -> list[str]:
        title = TITLES.get(row.work, "registers of {sizes}").format(count=row.threads, sizes=row.sizes)
        return [title, *([cell(counterpart(row, baseline))] if baseline else []), cell(row)]

    header = ["figure", *(["baseline"] if baseline else []), "current"]
    return (
        "## Pauses and growth\n\nA node has 32 bytes. A size in brackets is the heap's at the end.\n\n"
        f"{markdown_table(header, [line(row) for row in rows])}"
    )
