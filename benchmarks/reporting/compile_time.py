"""Measures how long a file that calls sort takes to compile."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

SOURCE = Path(__file__).parent.parent / "host/thrust/sort_file.cu"
ROUNDS = 12


def processor_seconds(nvcc: str, flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        command = [nvcc, "-std=c++17", "-O3", "-arch=sm_90", *flags, "-c", str(SOURCE), "-o", f"{scratch}/sort.o"]
        _, status, usage = os.wait4(os.posix_spawn(nvcc, command, os.environ), 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return usage.ru_utime + usage.ru_stime


def measure(nvcc: str, builds: dict[str, list[str]]) -> dict[str, float]:
    """The median for each set of flags. They compile side by side, so that each meets the same load."""
    names = list(builds) * ROUNDS
    workers = len(builds) * max(1, len(os.sched_getaffinity(0)) // (2 * len(builds)))
    with ThreadPoolExecutor(workers) as pool:
        seconds = list(pool.map(lambda name: processor_seconds(nvcc, builds[name]), names))
    return {name: median(seconds[index :: len(builds)]) for index, name in enumerate(builds)}
