"""Installs what a script needs and this machine lacks, under .tools/ and without root. tools.sh puts it on PATH."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from project import ROOT, exit_on_failure, failure_of, output_of

TOOLS = ROOT / ".tools"
RECEIPT = "packages.txt"
OLDEST_CMAKE = (3, 22)


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def pip_install(*arguments: str | Path) -> None:
    pip = TOOLS / "python/bin/pip"
    if not pip.exists():
        output_of(sys.executable, "-m", "venv", "--system-site-packages", TOOLS / "python")
    output_of(pip, "install", *arguments)


def requirements(name: str) -> list[str]:
    lines = (ROOT / f"ci/requirements/{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def install_python(name: str) -> None:
    pip_install("--requirement", ROOT / f"ci/requirements/{name}.txt")


def unpack_wheels(directory: Path, packages: list[str]) -> None:
    pip_install("--no-deps", "--no-compile", "--retries=1", f"--target={directory}", *packages)


def install_conda(prefix: Path, packages: list[str]) -> None:
    verb = "install" if (prefix / "conda-meta").exists() else "create"
    output_of("micromamba", verb, "--yes", f"--prefix={prefix}", "--override-channels", "-c", "conda-forge", *packages)


def unpack_debian(prefix: Path, packages: list[str]) -> None:
    apt = TOOLS / "apt"
    for directory in (apt / "lists/partial", apt / "cache", prefix):
        directory.mkdir(parents=True, exist_ok=True)
    apt_get = ["apt-get", "-o", f"Dir::State::Lists={apt}/lists", "-o", f"Dir::Cache={apt}/cache"]
    output_of(*apt_get, "update")
    output_of(*apt_get, "download", *packages, directory=apt)
    for archive in apt.glob("*.deb"):
        output_of("dpkg", "--extract", archive, prefix)


def install_system(debian: list[str], conda: list[str]) -> None:
    if shutil.which("apt-get"):
        unpack_debian(TOOLS / "system", debian)
    elif shutil.which("micromamba"):
        install_conda(TOOLS / "system", conda)
    else:
        sys.exit(f"Install {' and '.join(conda)} with your package manager. Neither apt-get nor micromamba is here.")


def is_installed(name: str, packages: list[str]) -> bool:
    """Not if the packages have changed, or the last try was cut short."""
    receipt = TOOLS / name / RECEIPT
    return receipt.exists() and receipt.read_text(encoding="utf-8").split() == packages


def installed(name: str, packages: list[str], installer: Callable[[Path, list[str]], None]) -> Path:
    """A directory with these packages and no others."""
    directory = TOOLS / name
    if not is_installed(name, packages):
        shutil.rmtree(directory, ignore_errors=True)
        installer(directory, packages)
        (directory / RECEIPT).write_text("\n".join(packages), encoding="utf-8")
    return directory


def cmake_version() -> tuple[int, ...]:
    text = output_of("cmake", "--version") if shutil.which("cmake") else ""
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def cmake_finds(package: str, target: str) -> bool:
    with tempfile.TemporaryDirectory() as probe:
        Path(probe, "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(probe CXX)\n"
            f"find_package({package} CONFIG REQUIRED)\nget_target_property(type {target} TYPE)\n",
            encoding="utf-8",
        )
        return succeeds("cmake", "-G", "Ninja", "-S", probe, "-B", Path(probe, "build"))


def for_building(generators: tuple[str, ...] = ("ninja", "make")) -> None:
    if not shutil.which("nvcc"):
        sys.exit("nvcc was not found. Install the CUDA Toolkit, or put its bin directory on PATH.")
    if not any(map(shutil.which, generators)) or cmake_version() < OLDEST_CMAKE:
        install_python("build")


def for_testing() -> None:
    for_building(("ninja",))  # The lit tests ask it what it would rebuild.
    if not cmake_finds("GTest", "GTest::gmock"):
        install_system(["libgtest-dev", "libgmock-dev"], ["gtest", "gmock"])
    if not cmake_finds("TBB", "TBB::tbb"):
        install_system(["libtbb-dev", "libtbb12", "libtbbmalloc2", "libtbbbind-2-5"], ["tbb-devel"])
    install_python("test")
    for name in ("rmm", "rmm-cmake"):
        installed(name, requirements(name), unpack_wheels)


def for_linting() -> None:
    install_python("test")
    if not shutil.which("shellcheck"):
        install_system(["shellcheck"], ["shellcheck"])
    if not shutil.which("actionlint") and shutil.which("micromamba"):
        installed("actionlint", ["actionlint"], install_conda)


def for_benchmarking() -> None:
    for_building()
    try:
        installed("rmm", requirements("rmm"), unpack_wheels)
    except subprocess.CalledProcessError as error:
        print(f"RMM is left out, unless CMAKE_PREFIX_PATH has it: {failure_of(error)}.", file=sys.stderr)
    # The one on PATH, which is the virtual environment's if that has just been made.
    if not succeeds("python3", "-c", "import matplotlib"):
        install_python("plot")


@exit_on_failure()
def main() -> None:
    needs: dict[str, Callable[[], None]] = {
        "build": for_building,
        "test": for_testing,
        "lint": for_linting,
        "benchmark": for_benchmarking,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=needs)
    needs[parser.parse_args().work]()


if __name__ == "__main__":
    main()
