"""Runs the built benchmarks, and writes their tables, JSON and plots."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from reporting import (
    application_results,
    collector_results,
    compile_time,
    cost_results,
    deferred_results,
    host_results,
    host_tables,
    job_results,
    kernel_results,
    markdown,
    peer_results,
    small_call_results,
)

NO_GPU = 77
COMPARISON_SECONDS = 10
COMPARED_WORK = ("blocks", "churn", "large")  # Each in a process of its own, so that a crash costs only its rows.


def run(program: str, mode: str = "auto", output: TextIO | int = subprocess.PIPE) -> str:
    """A benchmark prints a JSON object on each line. Returns them, unless they go to a file."""
    environment = os.environ | {
        "CCCL_ASYNC_MODE": mode,
        "CCCL_ASYNC_SCOPE": "",
    }  # Each contender has a scope of its own.
    finished = subprocess.run([program], env=environment, stdout=output, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(0 if finished.returncode == NO_GPU else f"{program} failed with status {finished.returncode}.")
    return finished.stdout or ""


def parse(lines: str) -> list[Any]:
    return [json.loads(line) for line in lines.splitlines()]


def record_host_calls(build: dict[str, Any], path: Path) -> None:
    with path.open("w", encoding="utf-8") as output:
        for program, mode in (("benchmark", "auto"), ("benchmark", "sync"), ("host_profile", "auto")):
            run(build[program], mode, output)


def render_host_calls(path: Path, out: Path) -> None:
    from reporting import plot  # Not at the top, so that --record needs no matplotlib.

    figures = host_results.read(parse(path.read_text(encoding="utf-8")))
    text = host_tables.render(figures)
    (out / "results.md").write_text(text, encoding="utf-8")
    plot.draw(figures, out / "step.png")
    print(f"{text}\nWrote results.md and step.png to {out}, from {path}")


def write_report(lines: str, render: Callable[[host_results.Results], str], out: Path, name: str) -> None:
    (out / f"{name}.jsonl").write_text(lines, encoding="utf-8")
    text = render(host_results.read(parse(lines)))
    (out / f"{name}.md").write_text(text, encoding="utf-8")
    print(f"{text}\nWrote {name}.md and {name}.jsonl to {out}")


def report_on_small_calls(build: dict[str, Any], out: Path, with_compile_time: bool) -> None:
    lines = run(build["small_call_benchmark"])
    if with_compile_time:
        flags = {name: [f"-I{path}" for path in dict.fromkeys(build[name])] for name in ("stock", "ours")}
        flags["stock kernels"] = [*flags["ours"], "-DCCCL_ASYNC_STOCK_KERNELS"]
        lines += json.dumps({"compile_seconds": compile_time.measure(build["nvcc"], flags)}) + "\n"
    write_report(lines, small_call_results.render, out, "small-call-results")


def report_on_applications(build: dict[str, Any], out: Path) -> None:
    lines = run(build["transfer_benchmark"])
    if importlib.util.find_spec("torch") is None:
        print("The operator is left out, since PyTorch is not installed.")
    else:
        script = Path(__file__).with_name("pytorch") / "operator_benchmark.py"
        command = [sys.executable, str(script), *build["ours"], *dict.fromkeys(build["stock"])]
        lines += subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    write_report(lines, application_results.render, out, "application-results")


def run_in_kernels(program: str, saved: Path) -> tuple[str, list[kernel_results.KernelRow]]:
    machine, *lines = parse(run(program))
    saved.write_text(json.dumps([machine, *lines], indent=1) + "\n", encoding="utf-8")
    return markdown.describe(machine), [kernel_results.KernelRow(**line) for line in lines]


def run_comparison(program: str, kind: str) -> str:
    """Another allocator may hang or crash, and keeps the rows that it has printed by then."""
    try:
        output = subprocess.run([program, kind], stdout=subprocess.PIPE, timeout=COMPARISON_SECONDS, check=False).stdout
    except subprocess.TimeoutExpired as expired:
        print(f"{program} {kind} was stopped after {COMPARISON_SECONDS} s.")
        output = expired.stdout or b""
    return "".join(f"{line}\n" for line in output.decode().splitlines() if line.startswith("{") and line.endswith("}"))


def report_on_kernels(build: dict[str, Any], out: Path) -> None:
    machine, rows = run_in_kernels(build["kernel_benchmark"], out / "kernel-results.json")
    compared = "".join(run_comparison(program, kind) for program in build["comparisons"] for kind in COMPARED_WORK)
    (out / "peer-results.jsonl").write_text(compared, encoding="utf-8")
    text = kernel_results.render(machine, rows, peer_results.read(parse(compared)))
    (out / "kernel-results.md").write_text(text, encoding="utf-8")
    print(f"{text}\nWrote kernel-results.md, kernel-results.json and peer-results.jsonl to {out}")


def report_on_collector(build: dict[str, Any], out: Path) -> None:
    from reporting import plot

    machine, rows = run_in_kernels(build["collector_benchmark"], out / "collector-results.json")
    _, pauses = run_in_kernels(build["pause_benchmark"], out / "pause-results.json")
    baseline: list[kernel_results.KernelRow] = []
    if program := build["baseline_pause_benchmark"]:
        _, baseline = run_in_kernels(program, out / "baseline-pause-results.json")
    text = collector_results.render(machine, rows, pauses, baseline)
    (out / "collector-results.md").write_text(text, encoding="utf-8")
    plot.draw_programs(machine, rows, out / "collector.png")
    print(f"{text}\nWrote collector-results.md, collector.png and their JSON to {out}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build-benchmarks"), help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help="where to write (default: results/ in the build directory)")
    parser.add_argument("--no-compile-time", action="store_true", help="leave out the compile-time measurement")
    part = parser.add_mutually_exclusive_group()
    part.add_argument(
        "--only",
        choices=("jobs", "small-calls", "deferred", "applications", "costs", "host", "kernels", "collector"),
        help="run one part, as docs/benchmarks.md names them",
    )
    part.add_argument("--record", type=Path, metavar="FILE", help="run the host's calls, and only save their lines")
    part.add_argument("--render", type=Path, metavar="FILE", help="run nothing, and report on lines that were saved")
    arguments = parser.parse_args()
    out = arguments.out or arguments.build / "results"
    out.mkdir(parents=True, exist_ok=True)
    if arguments.render:
        render_host_calls(arguments.render, out)
        return
    build = json.loads((arguments.build / "benchmarks" / "build.json").read_text(encoding="utf-8"))
    if arguments.record:
        record_host_calls(build, arguments.record)
        return

    if arguments.only in (None, "jobs"):
        write_report(run(build["job_benchmark"]), job_results.render, out, "job-results")
    if arguments.only in (None, "small-calls"):
        report_on_small_calls(build, out, not arguments.no_compile_time)
    if arguments.only in (None, "deferred"):
        write_report(run(build["deferred_benchmark"]), deferred_results.render, out, "deferred-results")
    if arguments.only in (None, "applications"):
        report_on_applications(build, out)
    if arguments.only in (None, "costs"):
        write_report(run(build["cost_benchmark"]), cost_results.render, out, "cost-results")
    if arguments.only in (None, "host"):
        record_host_calls(build, out / "results.jsonl")
        render_host_calls(out / "results.jsonl", out)
    if arguments.only in (None, "kernels"):
        report_on_kernels(build, out)
    if arguments.only in (None, "collector"):
        report_on_collector(build, out)


if __name__ == "__main__":
    main()
