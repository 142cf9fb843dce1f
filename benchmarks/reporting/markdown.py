"""The text that every report shares."""

from typing import Any

from .target import Target


def describe(machine: dict[str, Any]) -> str:
    cuda, base = machine["cuda"], machine["base"]
    return (
        f"{machine['gpu']}, CUDA {cuda // 1000}.{cuda % 1000 // 10}, "
        f"CCCL {base // 1000000}.{base // 1000 % 1000}.{base % 1000}"
    )


def markdown_table(header: list[str], lines: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *lines])


def time_text(microseconds: float) -> str:
    return f"{microseconds:,.0f}" if microseconds >= 100 else f"{microseconds:.1f}"


def target_line(target: Target) -> list[str]:
    is_whole = isinstance(target.measured, int) or target.measured >= 100
    measured = f"{target.measured:,.0f}" if is_whole else f"{target.measured:.3f}"
    if target.bound is None:
        return [target.name, measured, "", ""]
    bound = f"{'at least' if target.at_least else 'at most'} {target.bound:g}"
    return [target.name, measured, bound, "met" if target.met else "**missed**"]


def targets_table(targets: list[Target]) -> str:
    return markdown_table(["figure", "measured", "target", ""], [target_line(each) for each in targets])
