"""The figures of the arena and the heap, their targets and their table."""

from dataclasses import dataclass
from statistics import geometric_mean

from . import peer_results
from .markdown import markdown_table, targets_table, time_text
from .target import Target


@dataclass(frozen=True)
class KernelRow:
    """Allocation inside kernels: median microseconds for each contender, or for "usable" a share of the heap."""

    work: str
    sizes: str
    threads: int
    figures: dict[str, float]

    def total(self, contender: str) -> float:
        return sum(self.figures.get(name, 0) for name in (contender, f"{contender}, allocate", f"{contender}, free"))

    def heap_speed_up(self) -> float:
        return self.total("malloc") / self.total("heap")

    def arena_speed_up(self) -> float:
        """The arena pays for its reset, and device malloc nothing for its frees."""
        return self.figures.get("malloc, allocate", self.total("malloc")) / self.total("arena")

    def arena_over_preassigned(self) -> float:
        return self.figures["arena, allocate"] / self.figures["preassigned, allocate"]

    def is_lower_bound(self) -> bool:
        return self.figures.get("malloc, cut off", 0) != 0


def kernel_targets(rows: list[KernelRow]) -> list[Target]:
    blocks = [row for row in rows if row.work == "blocks"]
    heap = [row.heap_speed_up() for row in blocks]
    arena = [row.arena_speed_up() for row in blocks]
    over_arena = geometric_mean(row.total("heap") / row.total("arena") for row in blocks)
    usable = [row.figures["heap"] for row in rows if row.work == "usable"]
    sort = next(row for row in rows if row.work == "sort")
    return [
        Target("speed-up of the arena on device `malloc`, geometric mean", geometric_mean(arena), 100, at_least=True),
        Target("speed-up of the heap on device `malloc`, geometric mean", geometric_mean(heap), 100, at_least=True),
        Target("speed-up of the heap on device `malloc`, worst row", min(heap), 20, at_least=True),
        Target("allocating and freeing on the heap over the arena, geometric mean of the blocks rows", over_arena, 1.4),
        Target("share of the heap in use when it first says full, worst mix", min(usable), 0.85, at_least=True),
        Target("speed-up of `stable_sort` with `thrust::seq(arena)`", sort.arena_speed_up(), 20, at_least=True),
    ]


def kernel_table(rows: list[KernelRow]) -> str:
    def times(row: KernelRow, contender: str) -> str:
        names = (contender, f"{contender}, allocate", f"{contender}, free")
        return " + ".join(time_text(row.figures[name]) for name in names if name in row.figures)

    def line(row: KernelRow) -> list[str]:
        over = "> " if row.is_lower_bound() else ""
        floor = row.figures.get("preassigned, allocate")
        return [
            *(row.work, row.sizes, f"{row.threads:,}"),
            *(over + times(row, "malloc"), times(row, "arena"), times(row, "heap")),
            time_text(floor) if floor else "",
            f"{over}{row.arena_speed_up():,.0f}" if row.total("arena") else "",
            f"{over}{row.heap_speed_up():,.0f}",
            f"{row.arena_over_preassigned():.2f}" if floor else "",
        ]

    header = ["work", "sizes", "threads", "malloc", "arena", "heap", "preassigned"]
    header += ["arena's speed-up", "heap's speed-up", "arena / preassigned"]
    shares = [f"{row.figures['heap']:.1%} with blocks of {row.sizes}" for row in rows if row.work == "usable"]
    return (
        markdown_table(header, [line(row) for row in rows if row.work != "usable"])
        + f"\nIn use when the heap first says full: {', and '.join(shares)}.\n"
    )


def render(machine: str, rows: list[KernelRow], runs: list[peer_results.Run]) -> str:
    return (
        f"# Results inside kernels\n\n{machine}. Written by `benchmarks/run`.\n\n"
        f"## Targets\n\n{targets_table(peer_results.targets(runs) + kernel_targets(rows))}\n"
        f"## Arena and heap\n\nMicroseconds to allocate + to free. `>` marks a launch of `malloc` that was cut off.\n\n"
        f"{kernel_table(rows)}\n{peer_results.section(runs)}"
    )
