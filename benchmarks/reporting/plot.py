"""The plots: the step loop's time over the floor, and the programs' speed-ups on device malloc."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from .collector_results import rows_of, speed_up
from .host_results import Results
from .kernel_results import KernelRow

COLOURS = {
    "stock par_nosync": "#d55e00",
    "tuned stock": "#0072b2",
    "stock par": "#e69f00",
    "driver pool": "#999999",
    "CUB cache": "#56b4e9",
    "RMM pool": "#cc79a7",
    "ours": "#007a55",
}


def draw(results: Results, path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True, squeeze=False)[0]
    for axes, call, title in zip(panels, ("scan", "sort_by_key"), ("inclusive_scan", "sort_by_key"), strict=True):
        rows = [row for row in results.rows or results.fallback_rows if (row.loop, row.call) == ("step", call)]
        for name, colour in COLOURS.items():
            if name in rows[0].microseconds:
                ratios = [row.microseconds[name] / row.microseconds["floor"] for row in rows]
                label, width = ("cccl-async", 2.6) if name == "ours" else (name, 1.3)
                (line,) = axes.plot([row.size for row in rows], ratios, label=label, color=colour, linewidth=width)
                if name == "tuned stock":  # It lies on the driver pool's line.
                    line.set(linestyle="dashed", linewidth=1.8, zorder=3)
        axes.set_xscale("log", base=2)
        axes.set_yscale("log")
        axes.set_yticks([1, 1.5, 2, 3, 5, 10], ["1", "1.5", "2", "3", "5", "10"])
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set(title=title, xlabel="32-bit keys")
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("time over preallocated storage")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(f"A call and a wait, lower is better. {results.machine}", fontsize=10)
    figure.savefig(path, dpi=110)


def draw_programs(machine: str, rows: list[KernelRow], path: Path) -> None:
    programs = rows_of(rows, "program")
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.subplots()
    for place, (name, colour) in enumerate({"arena": "#999999", "heap": "#56b4e9", "collector": "#007a55"}.items()):
        centres = [index + 0.27 * (place - 1) for index in range(len(programs))]
        axes.bar(centres, [speed_up(row, name) - 1 for row in programs], 0.27, bottom=1, label=name, color=colour)
    axes.set_yscale("log")
    axes.set_xticks(range(len(programs)), [row.sizes for row in programs], rotation=30, ha="right")
    axes.set_ylabel("speed-up on device malloc and free")
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside right center", frameon=False)
    figure.suptitle(f"{programs[0].threads:,} threads, higher is better. {machine}", fontsize=10)
    figure.savefig(path, dpi=110)
