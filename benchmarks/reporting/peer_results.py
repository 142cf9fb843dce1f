"""The heap beside other allocators, each at its best setting for the row."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

from .markdown import markdown_table, time_text
from .target import Target

OURS = "heap"

Work = tuple[str, str, int]  # Its kind, sizes and threads.


@dataclass(frozen=True)
class Timing:
    """Microseconds, of the median sample and of the first."""

    warm: float
    cold: float


@dataclass(frozen=True)
class Run:
    """One allocator at one setting. It lacks the rows that it failed, or did not reach."""

    allocator: str
    setting: str
    rows: dict[Work, Timing]


def read(lines: list[dict[str, Any]]) -> list[Run]:
    """A line that names a run comes before each group of its rows."""
    runs: dict[tuple[str, str], Run] = {}
    for line in lines:
        if "allocator" in line:
            name = line["allocator"], line["setting"]
            run = runs.setdefault(name, Run(*name, {}))
        elif "cold" in (figures := line.get("figures", {})):
            warm = sum(time for name, time in figures.items() if name != "cold")
            run.rows[line["work"], line["sizes"], line["threads"]] = Timing(warm, figures["cold"])
    return list(runs.values())


def settings_of(runs: list[Run], allocator: str) -> list[Run]:
    return [run for run in runs if run.allocator == allocator]


def peers_of(runs: list[Run]) -> list[str]:
    return list(dict.fromkeys(run.allocator for run in runs if run.allocator != OURS))


def works_of(runs: list[Run]) -> list[Work]:
    return list(dict.fromkeys(work for run in runs for work in run.rows))


def lead(runs: list[Run], work: Work) -> float | None:
    """The best peer's time over ours. None if no peer has served the row, and 0 if only we have not."""
    (ours,) = settings_of(runs, OURS)
    theirs = [run.rows[work].warm for run in runs if run is not ours and work in run.rows]
    if not theirs:
        return None
    return min(theirs) / ours.rows[work].warm if work in ours.rows else 0


def targets(runs: list[Run]) -> list[Target]:
    leads = [each for work in works_of(runs) if (each := lead(runs, work)) is not None]
    if not leads:
        return []
    return [
        Target("heap against the best peer, worst row", min(leads), 1, at_least=True),
        Target("heap against the best peer, geometric mean", geometric_mean(leads) if all(leads) else 0),
    ]


def cell(settings: list[Run], work: Work) -> str:
    served = [(run.rows[work], number) for number, run in enumerate(settings, 1) if work in run.rows]
    if not served:
        return "failed"
    best, number = min(served, key=lambda each: each[0].warm)
    return f"{time_text(best.warm)} / {time_text(best.cold)}" + (f" ({number})" if len(settings) > 1 else "")


def section(runs: list[Run]) -> str:
    allocators = [OURS, *peers_of(runs)]

    def line(work: Work) -> list[str]:
        kind, sizes, threads = work
        ratio = lead(runs, work)
        cells = [cell(settings_of(runs, allocator), work) for allocator in allocators]
        return [kind, sizes, f"{threads:,}", *cells, "" if ratio is None else f"{ratio:.2f}"]

    works = works_of(runs)
    times = markdown_table(
        ["work", "sizes", "threads", *allocators, "best peer / heap"], [line(each) for each in works]
    )
    settings = [
        [allocator, str(number), run.setting, f"{len(run.rows)} of {len(works)}"]
        for allocator in allocators
        for number, run in enumerate(settings_of(runs, allocator), 1)
    ]
    return (
        "## The heap and its peers\n\n"
        "Microseconds to allocate and free: the median / the first sample on a new heap. Each peer is at the setting "
        "with its best median for the row, whose number is in brackets. A setting does not serve a row if it refuses "
        "or shares a block there, or has crashed or run out of time by then.\n\n"
        f"{times}\n{markdown_table(['allocator', 'number', 'setting', 'rows served'], settings)}"
    )
