"""The figures of one benchmark run."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

PEERS = ("stock par", "stock par_nosync", "driver pool", "CUB cache", "RMM pool")


@dataclass(frozen=True)
class Row:
    """Median microseconds per call for each contender, and our driver allocations once warm."""

    loop: str
    call: str
    size: int
    rounds: int
    driver_allocations: int
    microseconds: dict[str, float]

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
class Results:
    machine: str
    rows: list[Row]  # Empty on a device without memory pools.
    fallback_rows: list[Row]
    profiles: list[Profile]
    compile_seconds: dict[str, float]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")
