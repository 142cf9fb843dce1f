#!/usr/bin/env python3
"""Adds a branch to a CCCL checkout, with cccl-async as a series of commits on its HEAD. Changes none of its files."""

import argparse
import os
import re
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "ci"))

from project import ROOT, assemble, exit_on_failure, output_of

HERE = ROOT / "upstream"
LIBRARIES = {"cuda": "libcudacxx/include", "nv": "libcudacxx/include", "cub": "cub", "thrust": "thrust"}
TESTS = "thrust/testing/cuda"


class Checkout:
    """Commits through an index of its own."""

    def __init__(self, path: Path, index: Path) -> None:
        self.path = path
        self.index = index

    def git(self, *arguments: str, own_index: bool = False) -> str:
        environment = os.environ | ({"GIT_INDEX_FILE": str(self.index)} if own_index else {})
        return output_of("git", *arguments, environment=environment, directory=self.path).strip()

    def commit(self, parent: str, files: dict[str, Path], message: str) -> str:
        self.git("read-tree", parent, own_index=True)
        blobs = self.git("hash-object", "-w", *map(str, files.values())).split()
        for name, blob in zip(files, blobs, strict=True):
            self.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}", own_index=True)
        return self.git("commit-tree", self.git("write-tree", own_index=True), "-p", parent, "-m", message)

    def lines(self, commit: str, *selection: str) -> int:
        """Those that a commit adds and removes."""
        rows = self.git("diff", "--numstat", "--no-renames", f"{commit}^", commit, *selection).splitlines()
        return sum(int(count) for row in rows for count in row.split()[:2])


def in_checkout(header: str) -> str:
    return f"{LIBRARIES[header.partition('/')[0]]}/{header}"


def changed_headers(base: Path, tree: Path, public: list[str]) -> set[str]:
    """The base's files that differ in the tree, the public headers, and all new headers that those include."""
    new, wanted = set(), list(public)
    for file in filter(Path.is_file, tree.rglob("*")):
        header = file.relative_to(tree).as_posix()
        original = base / in_checkout(header)
        if not original.exists():
            new.add(header)
        elif original.read_bytes() != file.read_bytes():
            wanted.append(header)
    found: set[str] = set()
    while wanted:
        found.add(header := wanted.pop())
        included = re.findall(r"#\s*include <(.*?)>", (tree / header).read_text(encoding="utf-8"))
        wanted += new.intersection(included) - found
    return found


def make_series(checkout: Checkout, series: list[dict[str, Any]], scratch: Path) -> str:
    head, topics = checkout.git("rev-parse", "HEAD"), []
    for step in series:
        topics.append(step["topic"])
        tree = assemble(checkout.path, scratch / "build", f"-DCCCL_ASYNC_DETAIL_TOPICS={';'.join(topics)}")
        files = {in_checkout(name): tree / name for name in changed_headers(checkout.path, tree, step["headers"])}
        head = checkout.commit(
            head, files | {f"{TESTS}/{step['test']}": HERE / "tests" / step["test"]}, step["message"]
        )

        ours = [f":!{name}" for name in files if (ROOT / name).exists()]
        edited, added = checkout.lines(head, "--diff-filter=M", "--", *ours), checkout.lines(head, "--diff-filter=A")
        print(f"{step['message'].splitlines()[0]}: {edited} lines changed in CCCL's files, {added} in new ones")
    return head


@exit_on_failure()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--branch", default="cccl-async", help="its name (default: %(default)s)")
    arguments = parser.parse_args()
    series = tomllib.loads((HERE / "series.toml").read_text(encoding="utf-8"))["commits"]

    with tempfile.TemporaryDirectory() as scratch:
        checkout = Checkout(arguments.checkout.expanduser().resolve(), Path(scratch, "index"))
        if not (checkout.path / "thrust/thrust/version.h").exists() or not (checkout.path / ".git").exists():
            sys.exit(f"{checkout.path} is not the top of a git checkout of CCCL.")
        if checkout.git("status", "--porcelain", "--", *LIBRARIES.values()):
            sys.exit(f"{checkout.path} has uncommitted changes, which would enter the series. Commit or stash them.")
        branch = checkout.git("check-ref-format", "--branch", arguments.branch)
        if checkout.git("branch", "--list", branch):
            sys.exit(f"{checkout.path} already has a branch {branch}. Delete it, or name another with --branch.")
        checkout.git("branch", branch, make_series(checkout, series, Path(scratch)))
    print(f"Made the branch {branch} in {checkout.path}.")


if __name__ == "__main__":
    main()
