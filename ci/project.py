"""What the project's scripts share: where it is, how they run a command, and how they assemble its tree."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JOBS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def output_of(*command: str | Path, environment: dict[str, str] | None = None, directory: Path | None = None) -> str:
    return subprocess.run(command, env=environment, cwd=directory, capture_output=True, text=True, check=True).stdout


def failure_of(error: subprocess.CalledProcessError) -> str:
    """Shows what the command said, and returns a line about it."""
    print(error.stdout or "", error.stderr or "", sep="", end="", file=sys.stderr, flush=True)
    return f"{' '.join(map(str, error.cmd[:2]))} exited with status {error.returncode}"


@contextmanager
def exit_on_failure() -> Iterator[None]:
    """Ends a script with the message of a command that fails or is missing, in place of a traceback."""
    try:
        yield
    except subprocess.CalledProcessError as error:
        sys.exit(failure_of(error))
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} was not found.")


def assemble(base: Path | None, build: Path, *options: str) -> Path:
    """Returns the include directory. With no base, takes the toolkit's. A warning of a skipped seam is shown."""
    settings = ["-DBUILD_TESTING=OFF", "-DCCCL_ASYNC_INSTALL=OFF", f"-DCCCL_ASYNC_BASE={base or ''}", *options]
    subprocess.run(["cmake", "-S", ROOT, "-B", build, *settings], stdout=subprocess.DEVNULL, check=True)
    return build / "tree/include"
