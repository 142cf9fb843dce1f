"""Builds and tests cells of ci/matrix.toml, and says which were run, only compiled, or skipped."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import machine
from cells import MODES, Cell, all_cells, cell_named
from gpus import Gpu, visible_gpus
from install import TOOLS
from project import JOBS, ROOT, failure_of, output_of

RECEIPT = "built-suite.txt"


@dataclass(frozen=True)
class Outcome:
    verdict: str
    reason: str


def quickest_flags(cell: Cell) -> dict[str, str]:
    """For code that will not run, which then builds in half the time. The host tests choose their own optimisation."""
    host, cuda = "-O0 -DNDEBUG", "-O0 -DNDEBUG --Ofast-compile=max"
    if cell.host_compiler == "g++":
        seldom_collect = "--param=ggc-min-heapsize=1000000"  # In KiB. Collecting garbage takes a sixth of GCC's time.
        host, cuda = f"{host} {seldom_collect}", f"{cuda} -Xcompiler={seldom_collect}"
    return {"CMAKE_CXX_FLAGS_RELEASE": host, "CMAKE_CUDA_FLAGS_RELEASE": cuda}


def cmake_options(cell: Cell, gpus: list[Gpu]) -> list[str]:
    nvcc, base = machine.nvcc_of(cell), machine.base_of(cell)
    settings = {
        "BUILD_TESTING": "ON",
        "CCCL_ASYNC_BASE": base.as_posix() if base else "",
        "CCCL_ASYNC_BUILD_EXAMPLES": "ON",
        "CCCL_ASYNC_MERGE_TESTS": "ON",
        "CCCL_ASYNC_RMM_CMAKE": (TOOLS / "rmm-cmake/cmake/data/bin/cmake").as_posix(),
        "CCCL_ASYNC_TEST_PER_THREAD_STREAM": "ON" if cell.default_stream == "per-thread" else "OFF",
        "CMAKE_CUDA_ARCHITECTURES": machine.architectures_of(cell, nvcc, gpus),
        "CMAKE_CUDA_COMPILER": nvcc.as_posix(),
        "CMAKE_CUDA_HOST_COMPILER": cell.host_compiler,
        "CMAKE_CUDA_STANDARD": cell.standard,
        "CMAKE_CXX_COMPILER": cell.host_compiler,
        "CMAKE_CXX_STANDARD": cell.standard,
    }
    if clang := machine.clang_of(cell):
        toolkit = nvcc.resolve().parent.parent
        settings |= {"CMAKE_CUDA_COMPILER": clang.as_posix(), "CUDAToolkit_ROOT": toolkit.as_posix()}
    elif machine.is_built_only_to_check(cell, gpus):
        settings |= quickest_flags(cell)
    return [f"-D{name}={value}" for name, value in settings.items()] + cell.contents.options + cell.options


def build(cell: Cell, directory: Path, gpus: list[Gpu]) -> None:
    """Leaves only this suite's programs, and a receipt once they are all there."""
    options = cmake_options(cell, gpus)
    given, receipt = directory / "options.txt", directory / RECEIPT
    directory.mkdir(parents=True, exist_ok=True)
    for stale in [receipt, *directory.glob("testing/gpu/gpu_*tests"), *directory.glob("testing/host/host_tests_*")]:
        if not stale.name.endswith(".cmake"):
            stale.unlink(missing_ok=True)
    if not given.exists() or given.read_text(encoding="utf-8").splitlines() != options:
        (directory / "CMakeCache.txt").unlink(missing_ok=True)  # It would keep the options that are no longer given.
    output_of("cmake", "-G", "Ninja", "-S", ROOT, "-B", directory, *options)
    given.write_text("\n".join(options), encoding="utf-8")
    subprocess.run(["cmake", "--build", directory, f"-j{JOBS}", "--target", *cell.contents.targets], check=True)
    receipt.write_text(cell.suite, encoding="utf-8")


def built_architectures(directory: Path) -> str:
    options = (directory / "options.txt").read_text(encoding="utf-8").splitlines()
    return next(line for line in options if line.startswith("-DCMAKE_CUDA_ARCHITECTURES=")).partition("=")[2]


def test(cell: Cell, directory: Path, gpus: list[Gpu]) -> Counter[tuple[bool, str]]:
    """Counts the tests by whether they need a GPU, and by their status. They see only the GPUs given."""
    report = directory / "tests.xml"
    report.unlink(missing_ok=True)
    left_out = ["_NOT_BUILT", *(rf"^gpu\.{MODES[mode]}\." for mode in MODES if mode not in cell.modes)]
    selection = ["--tests-regex", cell.contents.tests, "--exclude-regex", "|".join(left_out), "--no-tests=error"]
    command = ["ctest", "--test-dir", directory, f"-j{JOBS}", "--output-on-failure", "--output-junit", report]
    devices = {"CUDA_VISIBLE_DEVICES": ",".join(gpu.uuid for gpu in gpus) or "-1"}
    subprocess.run([*map(str, command), *selection], env=os.environ | cell.contents.environment | devices, check=True)
    cases = ElementTree.parse(report).iter("testcase")
    return Counter((case.attrib["name"].startswith("gpu."), case.attrib["status"]) for case in cases)


def run(cell: Cell, builds: bool) -> Outcome:
    directory = ROOT / "build-matrix" / cell.name
    gpus = visible_gpus()
    if builds:
        if lack := machine.why_not_built(cell):
            return Outcome("skipped", lack)
        build(cell, directory, gpus)
    elif not (directory / RECEIPT).exists() or (directory / RECEIPT).read_text(encoding="utf-8") != cell.suite:
        return Outcome("skipped", f"its suite {cell.suite} has not been built")

    lack = machine.why_not_run(cell, built_architectures(directory), gpus)
    counts = test(cell, directory, [] if lack else gpus[: cell.gpus])
    others = f"{counts[False, 'run']} others passed"
    if lack:
        return Outcome("compiled", f"{lack}: {counts[True, 'notrun']} GPU tests skipped, {others}")
    if counts[True, "run"] == 0:
        return Outcome("FAILED", "nvidia-smi shows a GPU, but every GPU test skipped itself")
    return Outcome("run", f"{counts[True, 'run']} GPU tests passed, {counts[True, 'notrun']} skipped, {others}")


def run_or_fail(cell: Cell, builds: bool) -> Outcome:
    try:
        return run(cell, builds)
    except subprocess.CalledProcessError as error:
        return Outcome("FAILED", failure_of(error))
    except (OSError, ValueError) as error:
        return Outcome("FAILED", str(error))


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/matrix", description=__doc__)
    parser.add_argument(
        "cells", nargs="*", metavar="CELL[:SUITE]", help="by default, all. One that is named may not be skipped."
    )
    parser.add_argument("--list", action="store_true", help="describe the cells, and run none")
    parser.add_argument("--json", action="store_true", help="print the cells as jobs for the GitHub workflow")
    parser.add_argument("--no-build", action="store_true", help="test a build-matrix/ made at this path elsewhere")
    parser.add_argument("--must-run", action="store_true", help="fail if a cell is skipped or only compiled")
    arguments = parser.parse_args()
    try:
        cells = [cell_named(request) for request in arguments.cells] or all_cells()
    except ValueError as error:
        parser.error(str(error))

    width = max(len(cell.name) for cell in cells)
    if arguments.list:
        print("\n".join(f"{cell.name:{width}}  {cell.describe()}" for cell in cells))
        return 0
    if arguments.json:
        print(json.dumps([{"cell": cell.name, "labels": cell.labels} for cell in cells]))
        return 0

    summary, verdicts = [], set()
    for cell in cells:
        print(f"\n== {cell.name}: {cell.describe()}", flush=True)
        start = time.monotonic()
        outcome = run_or_fail(cell, not arguments.no_build)
        verdicts.add(outcome.verdict)
        summary.append(f"{cell.name:{width}}  {outcome.verdict:8}  {time.monotonic() - start:4.0f} s  {outcome.reason}")
    print("", *summary, sep="\n")
    accepted = {"run"} if arguments.must_run else {"run", "compiled", *([] if arguments.cells else ["skipped"])}
    return int(not verdicts <= accepted)


if __name__ == "__main__":
    sys.exit(main())
