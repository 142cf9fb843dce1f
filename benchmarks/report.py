"""Runs the built benchmark with and without pools, and writes the table, the JSON and the plot."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import compile_time
import plot
import table
from results import Profile, Results, Row

NO_GPU = 77


def run_benchmark(program: str, mode: str) -> tuple[str, list[Row]]:
    """The machine in words, and the rows. No rows if the device cannot do what the mode asks."""
    environment = os.environ | {"CCCL_ASYNC_MODE": mode}
    finished = subprocess.run([program], env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(0 if finished.returncode == NO_GPU else f"The benchmark failed with status {finished.returncode}.")
    machine, *rows = (json.loads(line) for line in finished.stdout.splitlines())
    cuda, base = machine["cuda"], machine["base"]
    description = (
        f"{machine['gpu']}, CUDA {cuda // 1000}.{cuda % 1000 // 10}, "
        f"CCCL {base // 1000000}.{base // 1000 % 1000}.{base % 1000}"
    )
    return description, [Row(**row) for row in rows if machine["uses_driver_pool"] == (mode == "auto")]


def run_profile(program: str) -> list[Profile]:
    finished = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True)
    return [Profile(**json.loads(line)) for line in finished.stdout.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help="where to write (default: results/ in the build directory)")
    parser.add_argument("--no-compile-time", action="store_true", help="leave out the compile-time measurement")
    arguments = parser.parse_args()
    build = json.loads((arguments.build / "benchmarks" / "build.json").read_text(encoding="utf-8"))
    out = arguments.out or arguments.build / "results"
    out.mkdir(parents=True, exist_ok=True)

    machine, rows = run_benchmark(build["benchmark"], "auto")
    _, fallback_rows = run_benchmark(build["benchmark"], "sync")
    trees = {name: build[name] for name in ("stock", "ours")}
    seconds = {} if arguments.no_compile_time else compile_time.measure(build["nvcc"], trees)
    results = Results(machine, rows, fallback_rows, run_profile(build["host_profile"]), seconds)

    results.save(out / "results.json")
    text = table.render(results)
    (out / "results.md").write_text(text, encoding="utf-8")
    plot.draw(results, out / "step.png")
    print(f"{text}\nWrote results.md, results.json and step.png to {out}")


if __name__ == "__main__":
    main()
