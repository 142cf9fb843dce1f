"""What this machine has for a cell, and what can be installed for it under .tools/."""

import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from cells import MATRIX, Cell

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
RECEIPT = "packages.txt"
JOBS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Gpu:
    uuid: str
    architecture: int


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def visible_gpus() -> list[Gpu]:
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen == "":
        return []
    query = ["--query-gpu=uuid,compute_cap", "--format=csv,noheader", *([f"--id={chosen}"] if chosen else [])]
    try:
        rows = [line.split(", ") for line in output_of("nvidia-smi", *query).splitlines()]
        return [Gpu(uuid, int(capability.replace(".", ""))) for uuid, capability in rows]
    except FileNotFoundError:
        return []
    except (ValueError, subprocess.CalledProcessError) as error:
        print(f"nvidia-smi failed, so no GPU is used: {getattr(error, 'stdout', error)}", file=sys.stderr)
        return []


def why_not_built(cell: Cell) -> str | None:
    if platform.system() != cell.system:
        return f"needs {cell.system}"
    if not shutil.which(cell.host_compiler):
        return f"needs {cell.host_compiler}"
    if cell.nvcc != "installed" and not is_installed(*compiler_of(cell)) and not shutil.which("micromamba"):
        return f"needs micromamba, to install nvcc {cell.nvcc}"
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


def can_run(built: str, gpu: int) -> bool:
    """PTX runs on any later GPU, and machine code only within its generation."""
    if built == "all":
        return True
    number, _, kind = built.partition("-")
    return int(number) <= gpu and (kind != "real" or int(number) // 10 == gpu // 10)


def architectures_of(cell: Cell, nvcc: Path, gpus: list[Gpu]) -> str:
    """In CMake's spelling."""
    if cell.architectures == "native":
        native = ";".join(sorted({f"{gpu.architecture}-real" for gpu in gpus}))
        chosen = os.environ.get("CUDAARCHS") or native or "75-virtual"
        if not re.fullmatch(r"all|(\d+(-real|-virtual)?(;|$))+", chosen):
            raise ValueError(f'CUDAARCHS is "{chosen}", but must be "all" or a list such as "80-virtual;90-real".')
        return chosen
    if cell.architectures == "newest":
        return f"{max(int(name.split('_')[1]) for name in output_of(nvcc, '--list-gpu-arch').split())}-real"
    return cell.architectures


def is_built_only_to_check(cell: Cell, gpus: list[Gpu]) -> bool:
    """Whether the cell is for this machine's GPU, and there is none. CUDAARCHS would name another machine's."""
    return cell.architectures == "native" and not gpus and not os.environ.get("CUDAARCHS")


def is_installed(directory: Path, packages: list[str]) -> bool:
    """Not if the packages have changed, or the last try was cut short."""
    receipt = directory / RECEIPT
    return receipt.exists() and receipt.read_text(encoding="utf-8").split() == packages


def installed(directory: Path, packages: list[str], installer: list[str]) -> Path:
    if not is_installed(directory, packages):
        shutil.rmtree(directory, ignore_errors=True)
        output_of(*installer, *packages)
        (directory / RECEIPT).write_text("\n".join(packages), encoding="utf-8")
    return directory


def compiler_of(cell: Cell) -> tuple[Path, list[str]]:
    return TOOLS / f"cuda-{cell.nvcc}", MATRIX["compilers"][cell.nvcc]


def nvcc_of(cell: Cell) -> Path:
    if cell.nvcc == "installed":
        return Path(shutil.which("nvcc") or "nvcc")
    prefix, packages = compiler_of(cell)
    create = ["micromamba", "create", "--yes", "--override-channels", "--channel=conda-forge", f"--prefix={prefix}"]
    return installed(prefix, packages, create) / "bin/nvcc"


def base_of(cell: Cell) -> Path | None:
    """None for the toolkit's."""
    if cell.base == "toolkit":
        return None
    target, wheel = TOOLS / f"cccl-{cell.base}", MATRIX["bases"][cell.base]
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", f"--target={target}"]
    return next(installed(target, [wheel], install).rglob("thrust/version.h")).parent.parent
