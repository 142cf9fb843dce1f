"""What this machine has for a cell, and the compiler and base that are installed for it."""

import os
import platform
import re
import shutil
from pathlib import Path

from cells import MATRIX, Cell
from gpus import Gpu, can_run, native_architectures
from install import install_conda, installed, is_installed, unpack_wheels
from project import output_of


def why_not_built(cell: Cell) -> str | None:
    if platform.system() != cell.system:
        return f"needs {cell.system}"
    if not shutil.which(cell.host_compiler):
        return f"needs {cell.host_compiler}"
    for name, packages in conda_compilers_of(cell).items():
        if not is_installed(name, packages) and not shutil.which("micromamba"):
            return f"needs micromamba, to install {name}"
    return None


def why_not_run(cell: Cell, architectures: str, gpus: list[Gpu]) -> str | None:
    if not gpus:
        return "no GPU"
    if len(gpus) < cell.gpus:
        return f"needs {cell.gpus} GPUs"
    for gpu in gpus[: cell.gpus]:
        if not any(can_run(built, gpu.architecture) for built in architectures.split(";")):
            return f"sm_{gpu.architecture} cannot run {architectures}"
    return None


def architectures_of(cell: Cell, nvcc: Path, gpus: list[Gpu]) -> str:
    """In CMake's spelling."""
    if cell.architectures == "native":
        chosen = native_architectures(gpus)
        if not re.fullmatch(r"all|(\d+(-real|-virtual)?(;|$))+", chosen):
            raise ValueError(f'CUDAARCHS is "{chosen}", but must be "all" or a list such as "80-virtual;90-real".')
        return chosen
    if cell.architectures == "newest":
        return f"{max(int(name.split('_')[1]) for name in output_of(nvcc, '--list-gpu-arch').split())}-real"
    return cell.architectures


def is_built_only_to_check(cell: Cell, gpus: list[Gpu]) -> bool:
    """Whether the cell is for this machine's GPU, and there is none. CUDAARCHS would name another machine's."""
    return cell.architectures == "native" and not gpus and not os.environ.get("CUDAARCHS")


def conda_compilers_of(cell: Cell) -> dict[str, list[str]]:
    """The packages of each, by the name of its directory."""
    nvcc = {} if cell.nvcc == "installed" else {f"cuda-{cell.nvcc}": MATRIX["compilers"][cell.nvcc]}
    return nvcc | ({} if cell.clang == "none" else {f"clang-{cell.clang}": MATRIX["clangs"][cell.clang]})


def programs_of(cell: Cell, name: str) -> Path:
    return installed(name, conda_compilers_of(cell)[name], install_conda) / "bin"


def nvcc_of(cell: Cell) -> Path:
    if cell.nvcc == "installed":
        return Path(shutil.which("nvcc") or "nvcc")
    return programs_of(cell, f"cuda-{cell.nvcc}") / "nvcc"


def clang_of(cell: Cell) -> Path | None:
    return None if cell.clang == "none" else programs_of(cell, f"clang-{cell.clang}") / f"clang++-{cell.clang}"


def base_of(cell: Cell) -> Path | None:
    """None for the toolkit's."""
    if cell.base == "toolkit":
        return None
    wheel = installed(f"cccl-{cell.base}", [MATRIX["bases"][cell.base]], unpack_wheels)
    return next(wheel.rglob("thrust/version.h")).parent.parent
