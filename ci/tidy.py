"""Runs clang-tidy on sources, with the flags that a build gives them: tidy.py BUILD_DIRECTORY SOURCE..."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from project import JOBS, ROOT

LIBRARIES = [ROOT / "libcudacxx/include", ROOT / "cub", ROOT / "thrust"]
OURS = f"^{re.escape(str(ROOT))}/(benchmarks|cub|examples|libcudacxx|testing|thrust|upstream)/"


def toolkit() -> Path:
    return Path(shutil.which("nvcc") or sys.exit("nvcc was not found.")).resolve().parent.parent


def built_flags(build: Path) -> dict[Path, list[str]]:
    """The macros and include directories of each source. Clang reads none of nvcc's other flags."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        words = shlex.split(re.sub(r"-isystem[ =]", "-isystem", entry["command"]))
        flags[Path(entry["file"])] = [word for word in words if word.startswith(("-D", "-I", "-isystem"))]
    return flags


def merged_files(build: Path, built: Iterable[Path]) -> dict[Path, Path]:
    """For each test that the build compiles as part of a larger file, that file."""
    return {
        Path(included).resolve(): merged
        for merged in built
        if merged.is_relative_to(build)
        for included in re.findall(r'#include "(.*)"', merged.read_text(encoding="utf-8"))
    }


def command(source: Path, flags: list[str]) -> list[str]:
    language = ["-x", "c++"]
    if source.suffix == ".cu":
        language = ["-x", "cuda", "--cuda-host-only", f"--cuda-path={toolkit()}", "-Wno-unknown-cuda-version"]
    system = [f"-isystem{toolkit()}/include", f"-isystem{toolkit()}/include/cccl"]
    options = ["--quiet", f"--config-file={ROOT}/.clang-tidy", f"--header-filter={OURS}"]
    return ["clang-tidy", *options, str(source), "--", *language, "-std=c++17", "-Wall", "-Wextra", *flags, *system]


def library_command(build: Path) -> list[str]:
    """Checks the library's headers once, where they are edited. Every other command skips them as system headers."""
    headers = sorted(path.relative_to(root) for root in LIBRARIES for path in root.rglob("*") if path.is_file())
    source = build / "all_headers.cu"
    source.write_text("".join(f"#include <{header}>\n" for header in headers), encoding="utf-8")
    return command(source, [f"-I{path}" for path in (*LIBRARIES, build / "tree/include")])


def passes(arguments: list[str]) -> bool:
    finished = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        print(finished.stdout or finished.stderr, flush=True)
    return finished.returncode == 0


def main() -> int:
    build, *sources = (Path(argument).resolve() for argument in sys.argv[1:])
    tree = f"-I{build}/tree/include"
    known = built_flags(build)
    commands = [library_command(build)]
    merged = merged_files(build, known)
    for source in dict.fromkeys(merged.get(source, source) for source in sources):
        flags = known.get(source, [tree])
        if source.name.startswith("rmm_") and source not in known:
            print(f"{source.relative_to(ROOT)} is not checked: RMM is not installed.")
            continue
        if "#include <c10/" in source.read_text(encoding="utf-8"):
            print(f"{source.relative_to(ROOT)} is not checked: it needs PyTorch.")
            continue
        is_base = re.compile(f"^-I(?!{OURS[1:-1]})").match
        commands.append(command(source, [f"-isystem{flag[2:]}" if is_base(flag) else flag for flag in flags]))
    with ThreadPoolExecutor(JOBS) as pool:
        results = list(pool.map(passes, commands))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
