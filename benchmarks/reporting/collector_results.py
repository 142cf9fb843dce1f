"""The figures of the collector and of host functions, their targets and their tables."""

from statistics import geometric_mean

from . import pause_results
from .kernel_results import KernelRow
from .markdown import markdown_table, targets_table, time_text
from .target import Target


def rows_of(rows: list[KernelRow], *works: str) -> list[KernelRow]:
    return [row for row in rows if row.work in works]


def speed_up(row: KernelRow, contender: str = "collector") -> float:
    return row.figures["malloc"] / row.figures[contender]


def collector_targets(rows: list[KernelRow]) -> list[Target]:
    programs = [speed_up(row) for row in rows_of(rows, "program")]
    (barriers,) = rows_of(rows, "barriers")
    (trip,) = rows_of(rows, "interrupt")
    return [
        Target("speed-up on device `malloc` and `free`, geometric mean", geometric_mean(programs), 10, at_least=True),
        Target("speed-up on device `malloc` and `free`, worst program", min(programs), 1, at_least=True),
        Target("speed-up with lists between barriers", speed_up(barriers), 25, at_least=True),
        Target("a host function's round trip over a ping-pong", trip.total("interrupt") / trip.total("ping-pong"), 2.5),
    ]


def programs_table(rows: list[KernelRow]) -> str:
    contenders = ("malloc", "arena", "heap", "collector")

    def line(row: KernelRow) -> list[str]:
        return [
            *(row.sizes, f"{row.threads:,}"),
            *(time_text(row.figures[name]) for name in (*contenders, "paused")),
            *(f"{row.figures['collections']:.0f}", f"{speed_up(row):,.1f}"),
        ]

    header = ["program", "threads", *contenders, "of which paused", "collections", "collector's speed-up"]
    return markdown_table(header, [line(row) for row in rows_of(rows, "program", "barriers")])


def render(machine: str, rows: list[KernelRow], pauses: list[KernelRow], baseline: list[KernelRow]) -> str:
    (trip,) = rows_of(rows, "interrupt")
    (idle,) = rows_of(rows, "idle")
    return (
        f"# Results of the collector\n\n{machine}. Written by `benchmarks/run`. Times are in microseconds.\n\n"
        f"## Targets\n\n{targets_table(collector_targets(rows) + pause_results.targets(pauses, baseline))}\n"
        f"## Programs\n\n![Speed-up on device malloc for each program](collector.png)\n\n{programs_table(rows)}\n"
        f"{pause_results.section(pauses, baseline)}\n"
        f"## Host functions\n\nA round trip takes {trip.total('interrupt'):.2f}, and a bare ping-pong through pinned "
        f"memory {trip.total('ping-pong'):.2f}. An idle server uses {idle.total('cores'):.1%} of a core.\n"
    )
