"""Checks the installed wheel against a tree that CMake assembled: check_wheel.py SOURCE TREE BASE SCRATCH"""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import cccl_async

source, tree, base, scratch = map(Path, sys.argv[1:])
os.chdir(scratch)


def contents(directory):
    return {path.relative_to(directory): path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


# It holds our files alone, and has the headers' version.
for file, text in contents(Path(cccl_async.__file__).with_name("source")).items():
    assert text == (source / file).read_bytes(), file
major, minor, patch = map(int, importlib.metadata.version("cccl-async").split("."))
version = f"CCCL_ASYNC_VERSION {major * 1_000_000 + minor * 1_000 + patch}\n"
assert version in (tree / "cuda/__cccl_async/version.h").read_text(encoding="utf-8")

# Processes that start together, as the ranks of a training job do, all get one whole tree.
os.environ["CCCL_ASYNC_BASE"] = str(base)
command = [sys.executable, "-Werror", "-c", "import cccl_async; print(end=cccl_async.get_include())"]
ranks = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
(include,) = {Path(rank.communicate(timeout=300)[0]) for rank in ranks}
assert contents(include) == contents(tree)

# A later call mends what is damaged, and touches nothing else, so nothing else is rebuilt.
written = (include / "thrust/sort.h").stat().st_mtime_ns
(include / "thrust/scan.h").write_text("")
shutil.rmtree(include / "nv")
assert Path(cccl_async.get_cmake_dir(), "cccl-config.cmake").is_file()
assert contents(include) == contents(tree)
assert (include / "thrust/sort.h").stat().st_mtime_ns == written

# The argument outranks the variable. Another base gets another tree, and CMake's warnings reach the caller.
shutil.copytree(base, "next")
Path("next/cuda/std/__cccl/version.h").write_text("#define CCCL_VERSION 3099000\n")
os.environ["HOME"] = str(scratch)
with warnings.catch_warnings(record=True) as caught:
    other = cccl_async.get_include(" ~/next/ ")
assert "3099000" in Path(other, "cuda/std/__cccl/version.h").read_text()
assert [warning.filename for warning in caught if "3.99" in str(warning.message)] == [__file__]
assert contents(include) == contents(tree)

# With no base it takes the toolkit's, and CUDA_HOME outranks the nvcc on PATH, as in PyTorch.
del os.environ["CCCL_ASYNC_BASE"], os.environ["CUDACXX"]
Path("cuda/bin").mkdir(parents=True)
Path("cuda/bin/nvcc").touch(mode=0o755)
Path("cuda/include").symlink_to(base)
os.environ["CUDA_HOME"] = str(scratch / "cuda")
assert Path(cccl_async.get_include()) == include

# A base that will not do is named, and leaves nothing behind.
try:
    cccl_async.get_include(Path("nowhere"))
except RuntimeError as error:
    assert f"No CCCL in {scratch.resolve()}/nowhere" in " ".join(str(error).split()), error
else:
    sys.exit("A base that does not exist was accepted.")
assert set(include.parents[1].iterdir()) == {include.parent, Path(other).parent}
