"""Measures how long a file that calls sort takes to compile."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

SOURCE = Path(__file__).parent.parent / "host/thrust/sort_file.cu"
ROUNDS = 12


def processor_seconds(nvcc: str, includes: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-std=c++17", "-O3", "-arch=sm_90", *(f"-I{path}" for path in dict.fromkeys(includes))]
        command = [nvcc, *flags, "-c", str(SOURCE), "-o", f"{scratch}/sort.o"]
        _, status, usage = os.wait4(os.posix_spawn(nvcc, command, os.environ), 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return usage.ru_utime + usage.ru_stime


def measure(nvcc: str, trees: dict[str, list[str]]) -> dict[str, float]:
    """The median for each tree. They compile side by side, so that each meets the same load."""
    names = list(trees) * ROUNDS
    workers = len(trees) * max(1, len(os.sched_getaffinity(0)) // (2 * len(trees)))
    with ThreadPoolExecutor(workers) as pool:
        seconds = list(pool.map(lambda name: processor_seconds(nvcc, trees[name]), names))
    return {name: median(seconds[index :: len(trees)]) for index, name in enumerate(trees)}
