"""Joins cccl-async's headers with the CCCL on this machine, for builds that Python drives."""

import filecmp
import hashlib
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import platformdirs

__all__ = ["get_cmake_dir", "get_include"]


def get_include(base: str | os.PathLike[str] | None = None) -> str:
    """Returns the one directory to give the compiler with -I.

    `base` is the CCCL to build on: an install prefix, an include directory or a source checkout. It defaults to the
    environment variable CCCL_ASYNC_BASE, and then to the CUDA Toolkit's. Raises RuntimeError if that will not do.
    """
    return str(_tree(base) / "include")


def get_cmake_dir(base: str | os.PathLike[str] | None = None) -> str:
    """Returns the value of CCCL_DIR with which CMake's find_package(CCCL) finds the headers of `get_include(base)`."""
    return str(_tree(base) / "lib/cmake/cccl")


def _tree(base: str | os.PathLike[str] | None) -> Path:
    """Named after its contents, so that an upgrade rebuilds its users, and never changes a tree that a build reads."""
    cache = platformdirs.user_cache_path("cccl-async", appauthor=False, ensure_exists=True)
    with tempfile.TemporaryDirectory(dir=cache) as build:
        fresh = _assemble(base, Path(build))
        files = sorted(path.relative_to(fresh) for path in fresh.rglob("*") if path.is_file())
        digest = hashlib.sha256()
        for file in files:
            digest.update(b"%b\0%b\0" % (bytes(file), (fresh / file).read_bytes()))
        kept = cache / digest.hexdigest()[:16]

        # One file at a time, so that processes may do this at once, and a tree that was damaged is mended.
        for file in files:
            if not (kept / file).exists() or not filecmp.cmp(fresh / file, kept / file, shallow=False):
                (kept / file).parent.mkdir(parents=True, exist_ok=True)
                (fresh / file).replace(kept / file)
    return kept


def _assemble(base: str | os.PathLike[str] | None, build: Path) -> Path:
    named = os.fspath(base or os.environ.get("CCCL_ASYNC_BASE", "")).strip()
    command = [
        *(sys.executable, "-m", "cmake", "-S", str(Path(__file__).with_name("source"))),
        *("-G", "Unix Makefiles", "-DCMAKE_MAKE_PROGRAM=unused"),  # Nothing is built.
        *("-DBUILD_TESTING=OFF", "-DCCCL_ASYNC_INSTALL=OFF"),
        f"-DCCCL_ASYNC_BASE={Path(named).expanduser().absolute() if named else ''}",
    ]
    toolkit = {"CUDAToolkit_ROOT": os.environ.get("CUDA_HOME", "")}  # PyTorch puts it before the nvcc on PATH.
    result = subprocess.run(command, cwd=build, env=toolkit | os.environ, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(
            f"cccl-async could not assemble its headers.\n\n{result.stderr.strip()}\n\n"
            "From Python, name the base with the argument `base` or the environment variable CCCL_ASYNC_BASE."
        )
    if result.stderr:
        warnings.warn(result.stderr.strip(), stacklevel=4)
    return build / "tree"
