#!/usr/bin/env python3
"""Builds and runs test programs of yours against stock CCCL and against cccl-async, and lists the differences."""

import argparse
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gpus import visible_gpus
from project import JOBS, ROOT, assemble, exit_on_failure

NOT_BUILT = "does not build"
BUILT = "builds"
PASSES = "passes"


@dataclass(frozen=True)
class Side:
    """One of the two trees, and what is built against it."""

    name: str
    directory: Path
    compiler: list[str]

    def output(self, source: Path, suffix: str = ".out") -> Path:
        return self.directory / source.relative_to(source.anchor).with_name(f"{source.name}{suffix}")

    def log(self, source: Path) -> Path:
        return self.output(source, ".log")

    def compile(self, source: Path, suffix: str, *arguments: str | Path) -> bool:
        output = self.output(source, suffix)
        output.parent.mkdir(parents=True, exist_ok=True)
        output.unlink(missing_ok=True)
        with self.log(source).open("w") as log:
            command = [*self.compiler, source, *arguments, "-o", output]
            return subprocess.run(list(map(str, command)), stdout=log, stderr=log, check=False).returncode == 0

    def outcome(self, test: Path, runs: bool, timeout: float) -> str:
        if not self.output(test).exists():
            return NOT_BUILT
        if not runs:
            return BUILT
        with self.log(test).open("a") as log:
            try:
                status = subprocess.run(
                    self.output(test), stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=timeout, check=False
                )
            except subprocess.TimeoutExpired:
                return "times out"
        return PASSES if status.returncode == 0 else f"exits with {status.returncode}"


def absolute(text: str) -> Path:
    return Path(text).expanduser().resolve()


def existing(text: str) -> Path:
    if not absolute(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return absolute(text)


def sources_in(paths: list[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        found += (sorted(path.glob("*.cu")) if path.is_dir() else [path]) or sys.exit(f"{path} has no .cu files.")
    return list(dict.fromkeys(found))


def include_flags(base: Path | None, build: Path) -> dict[str, list[str]]:
    ours = assemble(base, build)
    stock = (build / "base-includes.txt").read_text(encoding="utf-8").split(";")
    return {"stock": [f"-I{path}" for path in stock], "ours": [f"-I{ours}"]}


def build_all(side: Side, harness: list[Path], tests: list[Path]) -> None:
    print(f"Building {len(tests)} programs on {side.name}", flush=True)
    with ThreadPoolExecutor(JOBS) as pool:
        for source, built in zip(
            harness, pool.map(lambda source: side.compile(source, ".o", "-c"), harness), strict=True
        ):
            if not built:
                sys.exit(f"The harness does not build on {side.name}: see {side.log(source)}")
        objects = [side.output(source, ".o") for source in harness]
        list(pool.map(lambda test: side.compile(test, ".out", *objects), tests))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tests", nargs="+", type=existing, metavar="TEST", help="a program's source, or a directory of such .cu files")
    add("--base", type=existing, help="the stock CCCL: a prefix, an include directory or a checkout (default: nvcc's)")
    add("--harness", type=existing, help="a directory of headers, and of .cu files that every test is linked with")
    add("--flags", default="", help="more for nvcc, as in --flags='-DA -rdc=true'")
    add("--timeout", type=float, default=600, help="seconds for each program (default: %(default)s)")
    add("--build", type=absolute, default=ROOT / "build-drop-in", help="where programs and logs go")
    add("--no-build", action="store_true", help="run the programs that are there")
    add("--no-gpu", action="store_true", help="the programs need none, so run them without one too")
    return parser.parse_args()


@exit_on_failure()
def main() -> int:
    arguments = parse_arguments()
    build, gpus = arguments.build, visible_gpus()
    tests = sources_in(arguments.tests)
    harness = sorted(arguments.harness.rglob("*.cu")) if arguments.harness else []
    flags = ["-std=c++17", "--extended-lambda", *shlex.split(arguments.flags)]
    flags += [f"-I{arguments.harness.parent}"] if arguments.harness else []
    flags += [f"-arch=sm_{gpus[0].architecture}"] if gpus and "-arch" not in arguments.flags else []
    includes = {"stock": [], "ours": []} if arguments.no_build else include_flags(arguments.base, build / "assembly")
    sides = [
        Side(name, build / name, [os.environ.get("CUDACXX", "nvcc"), *includes[name], *flags]) for name in includes
    ]
    if not arguments.no_build:
        for side in sides:
            build_all(side, harness, tests)

    runs = bool(gpus) or arguments.no_gpu
    good = differences = 0
    for test in tests:
        stock, ours = (side.outcome(test, runs, arguments.timeout) for side in sides)
        if stock != ours:
            differences += 1
            print(f"DIFFERS  {test}: {stock} on stock, {ours} on ours. See {sides[1].log(test)}", flush=True)
        elif stock in (BUILT, PASSES):
            good += 1
        else:
            print(f"on both  {test}: {stock}. See {sides[0].log(test)}", flush=True)
    verb = "pass on both" if runs else "build on both, and were not run for lack of a GPU"
    print(f"{differences} of {len(tests)} programs differ. {good} {verb}.")
    return int(differences != 0 or good == 0)


if __name__ == "__main__":
    sys.exit(main())
