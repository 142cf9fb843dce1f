"""The report on whole jobs that are written for stock Thrust."""

from statistics import geometric_mean

from .host_results import Results, Row
from .host_targets import mean_speed_up
from .markdown import markdown_table, targets_table, time_text
from .target import Target

CONTENDERS = ("stock", "ours, nosync", "RMM", "RMM without waits", "ours")


def usual(rows: list[Row]) -> list[Row]:
    return [row for row in rows if 2**16 <= row.size <= 2**22]


def targets(warm: list[Row], cold: list[Row]) -> list[Target]:
    span = "2^16 to 2^22 elements, geometric mean"
    found = [Target(f"speed-up on stock, {span}", mean_speed_up(usual(warm), "stock"), 2, at_least=True)]
    if "RMM" in warm[0].microseconds:
        found += [
            Target("speed-up on RMM, the same", mean_speed_up(usual(warm), "RMM"), 1, at_least=True),
            Target("speed-up on RMM without waits, the same", mean_speed_up(usual(warm), "RMM without waits")),
        ]
    found += [
        Target("over stock, worst warm row", max(row.ours_over("stock") for row in warm), 1.02),
        Target("over stock, cold, geometric mean", geometric_mean(row.ours_over("stock") for row in cold)),
    ]
    if warm[0].baseline:
        worst = max(row.over_baseline["ours, nosync"] for row in warm)
        found.append(Target("with the scope at `nosync`, over the baseline, worst row", worst, 1.02))
    return found


def line(warm: Row, cold: Row, names: list[str]) -> list[str]:
    return [
        warm.call,
        f"2^{warm.size.bit_length() - 1}",
        *(time_text(warm.microseconds[name]) for name in names),
        f"{1 / warm.ours_over('stock'):.2f}",
        *(time_text(cold.microseconds[name]) for name in ("stock", "ours")),
    ]


def render(results: Results) -> str:
    rows = sorted(results.rows or results.fallback_rows, key=lambda row: (row.call, row.size))
    warm, cold = ([row for row in rows if row.loop == loop] for loop in ("warm", "cold"))
    names = [name for name in CONTENDERS if name in warm[0].microseconds]
    header = ["job", "elements", *names, "speed-up", "stock, cold", "ours, cold"]
    return (
        f"# Results of unchanged programs\n\n{results.machine}. "
        "[Benchmarks](benchmarks.md#unchanged-programs) gives the method.\n\n"
        f"{targets_table(targets(warm, cold))}\nTimes are microseconds for one job.\n\n"
        + markdown_table(header, [line(*pair, names) for pair in zip(warm, cold, strict=True)])
    )
