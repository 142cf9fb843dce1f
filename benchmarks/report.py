"""Runs the built benchmarks, and writes their tables, JSON and plots."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import collector_results
import compile_time
import kernel_results
import plot
import table
from results import Profile, Results, Row

NO_GPU = 77


def run(*command: str, mode: str = "auto") -> list[Any]:
    """What a benchmark prints, which is a JSON object on each line."""
    environment = os.environ | {"CCCL_ASYNC_MODE": mode}
    finished = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(0 if finished.returncode == NO_GPU else f"{command[0]} failed with status {finished.returncode}.")
    return [json.loads(line) for line in finished.stdout.splitlines()]


def describe(machine: dict[str, Any]) -> str:
    cuda, base = machine["cuda"], machine["base"]
    return (
        f"{machine['gpu']}, CUDA {cuda // 1000}.{cuda % 1000 // 10}, "
        f"CCCL {base // 1000000}.{base // 1000 % 1000}.{base % 1000}"
    )


def run_benchmark(program: str, mode: str) -> tuple[str, list[Row]]:
    """The machine in words, and the rows. No rows if the device cannot do what the mode asks."""
    machine, *rows = run(program, mode=mode)
    return describe(machine), [Row(**row) for row in rows if machine["uses_driver_pool"] == (mode == "auto")]


def report_on_host_calls(build: dict[str, Any], out: Path, with_compile_time: bool) -> None:
    machine, rows = run_benchmark(build["benchmark"], "auto")
    _, fallback_rows = run_benchmark(build["benchmark"], "sync")
    trees = {name: build[name] for name in ("stock", "ours")}
    seconds = compile_time.measure(build["nvcc"], trees) if with_compile_time else {}
    results = Results(machine, rows, fallback_rows, [Profile(**row) for row in run(build["host_profile"])], seconds)

    results.save(out / "results.json")
    text = table.render(results)
    (out / "results.md").write_text(text, encoding="utf-8")
    plot.draw(results, out / "step.png")
    print(f"{text}\nWrote results.md, results.json and step.png to {out}")


def run_in_kernels(program: str, saved: Path) -> tuple[str, list[kernel_results.KernelRow]]:
    machine, *lines = run(program)
    saved.write_text(json.dumps([machine, *lines], indent=1) + "\n", encoding="utf-8")
    return describe(machine), [kernel_results.KernelRow(**line) for line in lines]


def report_on_kernels(build: dict[str, Any], out: Path) -> None:
    text = kernel_results.render(*run_in_kernels(build["kernel_benchmark"], out / "kernel-results.json"))
    (out / "kernel-results.md").write_text(text, encoding="utf-8")
    print(f"{text}\nWrote kernel-results.md and kernel-results.json to {out}")


def report_on_collector(build: dict[str, Any], out: Path) -> None:
    machine, rows = run_in_kernels(build["collector_benchmark"], out / "collector-results.json")
    text = collector_results.render(machine, rows)
    (out / "collector-results.md").write_text(text, encoding="utf-8")
    plot.draw_programs(machine, rows, out / "collector.png")
    print(f"{text}\nWrote collector-results.md, collector-results.json and collector.png to {out}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help="where to write (default: results/ in the build directory)")
    parser.add_argument("--no-compile-time", action="store_true", help="leave out the compile-time measurement")
    parser.add_argument(
        "--only",
        choices=("host", "kernels", "collector"),
        help="calls from the host, the arena and the heap, or the collector",
    )
    arguments = parser.parse_args()
    build = json.loads((arguments.build / "benchmarks" / "build.json").read_text(encoding="utf-8"))
    out = arguments.out or arguments.build / "results"
    out.mkdir(parents=True, exist_ok=True)

    if arguments.only in (None, "host"):
        report_on_host_calls(build, out, not arguments.no_compile_time)
    if arguments.only in (None, "kernels"):
        report_on_kernels(build, out)
    if arguments.only in (None, "collector"):
        report_on_collector(build, out)


if __name__ == "__main__":
    main()
