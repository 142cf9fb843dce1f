"""The figures of one run of the host's calls."""

from dataclasses import dataclass
from typing import Any

from .markdown import describe

PEERS = ("stock par", "stock par_nosync", "tuned stock", "driver pool", "CUB cache", "RMM pool")


@dataclass(frozen=True)
class Row:
    """Median microseconds per call for each contender, and our driver allocations once warm."""

    loop: str
    call: str
    size: int
    rounds: int
    driver_allocations: int
    microseconds: dict[str, float]
    baseline: dict[str, float]  # An earlier release's, under the names of our contenders.
    over_baseline: dict[str, float]  # The median of the rounds' ratios, under the same names.

    def ours_over(self, contender: str) -> float:
        return self.microseconds["ours"] / self.microseconds[contender]

    def ours_over_best_peer(self) -> float:
        return max(self.ours_over(peer) for peer in PEERS if peer in self.microseconds)


@dataclass(frozen=True)
class Profile:
    """The host's microseconds in one warm call: in all, and in each kind of runtime call, with how many it makes."""

    call: str
    size: int
    contender: str
    total: float
    parts: dict[str, tuple[int, float]]


@dataclass(frozen=True)
class Change:
    """One of our contenders in one row, and the baseline's time for it."""

    row: Row
    contender: str
    in_fallback: bool

    @property
    def ratio(self) -> float:
        return self.row.over_baseline[self.contender]


@dataclass(frozen=True)
class Results:
    machine: str
    rows: list[Row]  # Empty on a device without memory pools.
    fallback_rows: list[Row]
    profiles: list[Profile]
    compile_seconds: dict[str, float]

    def changes(self) -> list[Change]:
        """The worst first. Empty without a baseline."""
        changes = [
            Change(row, contender, in_fallback)
            for in_fallback, rows in ((False, self.rows), (True, self.fallback_rows))
            for row in rows
            for contender in row.baseline
        ]
        return sorted(changes, key=lambda change: change.ratio, reverse=True)


def baseline_name(ours: str) -> str:
    return "baseline" + (ours.removeprefix("ours") if ours.startswith("ours") else f", {ours}")


def read_row(line: dict[str, Any]) -> Row:
    times = line["microseconds"]
    others = {name: time for name, time in times.items() if not name.startswith("baseline")}
    baseline = {name: times[baseline_name(name)] for name in others if baseline_name(name) in times}
    # Lines that an earlier release saved have only the medians.
    ratios = line.get("over_baseline") or {name: others[name] / time for name, time in baseline.items()}
    return Row(
        line["loop"], line["call"], line["size"], line["rounds"], line["driver_allocations"], others, baseline, ratios
    )


def read(lines: list[dict[str, Any]]) -> Results:
    """From what the programs printed. A line about the machine starts a run, with pools or in the fallback."""
    machine = ""
    runs: dict[bool, dict[tuple[str, str, int], Row]] = {True: {}, False: {}}
    rows = runs[True]
    profiles = []
    compile_seconds = {}
    for line in lines:
        if "gpu" in line:
            machine = describe(line)
            rows = runs[line["uses_driver_pool"]] = {}  # On a device without pools both runs are the fallback.
        elif "loop" in line:
            row = read_row(line)
            # A contender that is timed apart from the others joins their row.
            rows.setdefault((row.loop, row.call, row.size), row).microseconds.update(row.microseconds)
        elif "parts" in line:
            profiles.append(Profile(**line))
        else:
            compile_seconds = line["compile_seconds"]
    return Results(machine, list(runs[True].values()), list(runs[False].values()), profiles, compile_seconds)
