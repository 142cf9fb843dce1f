"""This machine's GPUs, and what they can run. As a script, prints the architectures to build for."""

import os
import subprocess
import sys
from dataclasses import dataclass

from project import output_of


@dataclass(frozen=True)
class Gpu:
    uuid: str
    architecture: int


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


def can_run(built: str, gpu: int) -> bool:
    """PTX runs on any later GPU, and machine code only within its generation."""
    if built == "all":
        return True
    number, _, kind = built.partition("-")
    return int(number) <= gpu and (kind != "real" or int(number) // 10 == gpu // 10)


def native_architectures(gpus: list[Gpu]) -> str:
    """In CMake's spelling. CUDAARCHS comes first, and with no GPU they are the PTX that runs on all."""
    own = ";".join(sorted({f"{gpu.architecture}-real" for gpu in gpus}))
    return os.environ.get("CUDAARCHS") or own or "75-virtual"


if __name__ == "__main__":
    print(native_architectures(visible_gpus()))
