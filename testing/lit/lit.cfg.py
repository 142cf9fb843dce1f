"""What must compile, what must not, and what the diagnostics say."""

import importlib.util
import os
import shlex
import sys
from pathlib import Path

import lit.formats

paths = config.paths
libcudacxx, cub, thrust = (shlex.quote(path) for path in paths["base_includes"])
cmake, cxx, nvcc, toolkit, source, tree, base = (
    shlex.quote(paths[name]) for name in ("cmake", "cxx", "nvcc", "toolkit", "source", "tree", "base")
)
host_compiler = f"{cxx} -std=c++17 -Wall -Wextra -Werror -isystem {toolkit}"

config.name = "cccl-async"
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.suffixes = [".cpp", ".cu", ".test"]
config.excludes = ["inputs"]
config.environment |= {"CUDACXX": paths["nvcc"], "CXX": paths["cxx"], "CUDAARCHS": "75-virtual"}
config.environment |= {name: os.environ[name] for name in ["CUDA_VISIBLE_DEVICES"] if name in os.environ}
config.environment |= {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
config.substitutions += [
    ("%{cxx}", f"{host_compiler} -I{tree}"),
    ("%{bare-cxx}", host_compiler),
    ("%{nvcc}", f"{nvcc} -std=c++17 -arch=compute_75 -Werror=all-warnings -I{tree}"),
    ("%{bare-nvcc}", nvcc),
    ("%{cmake}", cmake),
    ("%{example}", """sh -c '"$0" || test $? = 77'"""),  # The status of an example that finds no GPU.
    ("%{git}", "git -c commit.gpgSign=false"),
    ("%{python}", shlex.quote(sys.executable)),
    ("%{source}", source),
    ("%{tree}", tree),
    ("%{base}", base),
    ("%{toolkit}", toolkit),
    ("%{nvrtc}", shlex.join([paths["nvrtc"], f"-Wl,-rpath,{os.path.dirname(paths['nvrtc'])}"])),
    ("%{stock-libcudacxx}", libcudacxx),
    ("%{stock-cub}", cub),
    ("%{stock-thrust}", thrust),
]

tbb = [f"-isystem{paths['tbb_include']}", paths["tbb"], f"-Wl,-rpath,{os.path.dirname(paths['tbb'])}"]
config.substitutions.append(("%{tbb}", shlex.join(tbb)))
if os.path.exists(paths["tbb_include"]) and os.path.exists(paths["tbb"]):
    config.available_features.add("tbb")

rmm, rmm_logger = (os.path.dirname(paths[name]) for name in ("rmm_include", "rmm_logger_include"))
config.substitutions += [("%{rmm}", shlex.quote(rmm)), ("%{rmm-logger}", shlex.quote(rmm_logger))]
config.substitutions.append(("%{rmm-cmake}", shlex.quote(paths["rmm_cmake"])))
if rmm and rmm_logger and paths["rmm_cmake"] and os.path.exists(f"{rmm}/lib64/rapids/cmake/cccl"):
    config.available_features.add("rmm-with-cccl")

if paths["rmm_cmake"] and all(map(importlib.util.find_spec, ["hatchling", "platformdirs"])):
    config.substitutions.append(("%{cmake-wheel}", shlex.quote(str(Path(paths["rmm_cmake"]).parents[3]))))
    config.available_features.add("wheel-tools")

# Some container images strip it from the toolkit.
if paths["base_license"]:
    config.available_features.add("base-license")
