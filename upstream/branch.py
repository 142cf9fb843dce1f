#!/usr/bin/env python3
"""Adds a branch to a CCCL checkout, with cccl-async as a series of commits on its HEAD. Changes none of its files."""

import argparse
import os
import re
import shutil
import sys
import tempfile
import textwrap
from functools import cached_property
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "ci"))

from install import TOOLS, installed, pip_install, requirements, unpack_wheels
from message_figures import with_figures
from project import ROOT, assemble, exit_on_failure, output_of
from translation.commit_files import HERE, Stage, Translator, settings
from translation.conventions import LIBRARIES, Conventions, in_checkout

PAGE = "docs/thrust/memory_management/stream_order.rst"
INDEX = "docs/thrust/memory_management.rst"


class Checkout:
    """Commits through an index of its own."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self.scratch = scratch

    def git(self, *arguments: str, own_index: bool = False) -> str:
        environment = os.environ | ({"GIT_INDEX_FILE": str(self.scratch / "index")} if own_index else {})
        return output_of("git", *arguments, environment=environment, directory=self.path).strip()

    def commit(self, parent: str, files: dict[str, Path], message: str) -> str:
        """Its tree is HEAD's with these files."""
        self.git("read-tree", "HEAD", own_index=True)
        blobs = self.git("hash-object", "-w", *map(str, files.values())).split()
        entries = [f"--cacheinfo 100644,{blob},{name}".split() for name, blob in zip(files, blobs, strict=True)]
        self.git("update-index", "--add", *(word for entry in entries for word in entry), own_index=True)
        return self.git("commit-tree", self.git("write-tree", own_index=True), "-p", parent, "-m", message)

    def lines(self, commit: str) -> int:
        """Those that a commit adds and removes."""
        rows = self.git("diff", "--numstat", "--no-renames", f"{commit}^", commit).splitlines()
        return sum(int(count) for row in rows for count in row.split()[:2])

    @cached_property
    def formatter(self) -> Path:
        """The release of clang-format that the checkout's hooks name, or else ours. Releases format differently."""
        hooks = self.path / ".pre-commit-config.yaml"
        pin = re.search(r"clang-format\s+rev: v(\S+)", hooks.read_text(encoding="utf-8") if hooks.exists() else "")
        if pin is None:
            pip_install(*(each for each in requirements("test") if each.startswith("clang-format")))
            return TOOLS / "python/bin/clang-format"
        wheel = installed(f"clang-format-{pin[1]}", [f"clang-format=={pin[1]}"], unpack_wheels)
        return wheel / "clang_format/data/bin/clang-format"

    def formatted(self, texts: dict[str, str]) -> dict[str, Path]:
        """Writes the files out. A checkout without a style of its own keeps the look of the files that it has."""
        directory, style = self.scratch / "files", self.path / ".clang-format"
        shutil.rmtree(directory, ignore_errors=True)
        for name, text in texts.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text, encoding="utf-8")
        code = [n for n in texts if not n.startswith("docs/") and (style.exists() or not (self.path / n).exists())]
        shutil.copy(style if style.exists() else ROOT / style.name, directory)
        for _ in range(2):  # Braces that the first pass inserts can change what fits on a line.
            output_of(self.formatter, "-i", *code, directory=directory)
        return {name: directory / name for name in texts}


def changed_files(base: Path, tree: Path) -> dict[str, str]:
    paths = (file.relative_to(tree).as_posix() for file in tree.rglob("*") if file.is_file())
    return {
        path: (tree / path).read_text(encoding="utf-8")
        for path in paths
        if (original := base / in_checkout(path)).exists() and original.read_bytes() != (tree / path).read_bytes()
    }


def stages_of(checkout: Checkout, build: Path) -> list[Stage]:
    """A mend of a fault that the checkout does not have changes nothing, and is left out."""
    stages = [Stage([], {})]
    for commit in settings("series")["commits"]:
        stage = Stage([*stages[-1].commits, commit], stages[-1].seams)
        if "topics" in commit:
            tree = assemble(checkout.path, build, f"-DCCCL_ASYNC_DETAIL_TOPICS={';'.join(stage.all('topics'))}")
            stage = Stage(stage.commits, changed_files(checkout.path, tree))
        if not commit.get("is_mend") or stage.seams != stages[-1].seams:
            stages.append(stage)
    return stages[1:]


def documentation(checkout: Checkout, stage: Stage) -> dict[str, str]:
    files = {PAGE: "\n".join((HERE / "docs" / name).read_text(encoding="utf-8") for name in stage.all("docs"))}
    if (checkout.path / INDEX).exists():
        index = (checkout.path / INDEX).read_text(encoding="utf-8")
        files[INDEX] = re.sub(r"(?:( +memory_management/)\w+\n)+", rf"\g<0>\g<1>{Path(PAGE).stem}\n", index, count=1)
    return files


def message_of(commit: dict[str, Any]) -> str:
    subject, *paragraphs = with_figures(commit["message"]).strip().split("\n\n")
    return "\n\n".join([subject, *(textwrap.fill(each, 72, break_on_hyphens=False) for each in paragraphs)])


def make_series(checkout: Checkout) -> str:
    head, build = checkout.git("rev-parse", "HEAD"), checkout.scratch / "build"
    stages = stages_of(checkout, build)
    translator = Translator(Conventions(checkout.path), build / "tree/include", stages[-1])
    for stage in stages:
        texts = translator.files(stage) | documentation(checkout, stage)
        message = message_of(stage.commits[-1])
        for name, text in texts.items():
            if mention := re.search(r".*cccl.async.*", text, re.IGNORECASE):
                raise ValueError(f"{name} would name the fork: {mention[0].strip()}")
        head = checkout.commit(head, checkout.formatted(texts), message)
        print(f"{checkout.lines(head):5} lines: {message.splitlines()[0]}")
    return head


@exit_on_failure()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--branch", default="cccl-async", help="its name (default: %(default)s)")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        checkout = Checkout(arguments.checkout.expanduser().resolve(), Path(scratch))
        if not (checkout.path / "thrust/thrust/version.h").exists() or not (checkout.path / ".git").exists():
            sys.exit(f"{checkout.path} is not the top of a git checkout of CCCL.")
        if checkout.git("status", "--porcelain", "--", *LIBRARIES.values(), INDEX):
            sys.exit(f"{checkout.path} has uncommitted changes, which would enter the series. Commit or stash them.")
        branch = checkout.git("check-ref-format", "--branch", arguments.branch)
        if checkout.git("branch", "--list", branch):
            sys.exit(f"{checkout.path} already has a branch {branch}. Delete it, or name another with --branch.")
        try:
            checkout.git("branch", branch, make_series(checkout))
        except ValueError as error:
            sys.exit(str(error))
    print(f"Made the branch {branch} in {checkout.path}.")


if __name__ == "__main__":
    main()
