"""Joins the stages: from an assembled tree to the headers and tests of one commit."""

import re
import tomllib
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from project import ROOT

from .adaptation import edited, edits_in, put_stand_ins, with_conditions_settled, with_macro_expanded
from .conventions import Conventions, in_checkout
from .declarations import INCLUDE, Declaration, Header, read_header
from .layout import Writer
from .library import Library, Place, Space
from .spelling import Speller
from .tokens import tokenize

HERE = ROOT / "upstream"
TESTS = "thrust/testing/cuda"
FEATURES = "cuda/__cccl_async/base_features.h"


def settings(name: str) -> dict[str, Any]:
    return tomllib.loads((HERE / f"{name}.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Stage:
    """What the series holds after some of its commits."""

    commits: list[dict[str, Any]]
    seams: dict[str, str]  # The base's files that they change, as they are assembled.

    def all(self, key: str) -> list[str]:
        return [item for commit in self.commits for item in commit.get(key, [])]

    def has(self, name: str | None) -> bool:
        return any(commit["name"] == name for commit in self.commits)


class Translator:
    def __init__(self, conventions: Conventions, tree: Path, whole: Stage) -> None:
        self.conventions = conventions
        self.adaptation = settings("adaptation")
        self.rules = settings("spelling")
        features = re.findall(r"#define (\w+) (\d)", (tree / FEATURES).read_text(encoding="utf-8"))
        known = {name: value == "1" for name, value in features}
        known["CCCL_ASYNC_DETAIL_HAS_RESOURCE_PROPERTIES"] = not known["CCCL_ASYNC_DETAIL_HAS_EXPERIMENTAL_RESOURCES"]
        known["CCCL_ASYNC_DETAIL_HAS_ENVIRONMENTS"] = known["CCCL_ASYNC_DETAIL_HAS_RESOURCE_QUERY"]
        self.known: dict[str, bool] = known | self.adaptation["conditions"]
        last = self.library(whole)
        self.in_the_end = {(last.places[each].header.path, each.name) for each in self.needed(last, whole, set())}

    def library(self, stage: Stage) -> Library:
        texts = {
            path: with_conditions_settled((ROOT / in_checkout(path)).read_text(encoding="utf-8"), self.known)
            for directory, names in self.adaptation["headers"].items()
            for path in (f"{directory}/{name}" for name in names)
        }
        texts = with_macro_expanded(texts, self.adaptation["expanded_macro"])
        edits = [edit for edit in edits_in(self.adaptation["edits"]) if not stage.has(edit.until)]
        texts = edited(texts, [edit for edit in edits if edit.given is None or self.conventions.has(edit.given)])
        headers = {path: read_header(path, text) for path, text in texts.items()}
        for header in headers.values():
            header.includes = [
                path for path in header.includes if path in headers or "/" not in path or self.conventions.has(path)
            ]
        if not stage.has(self.adaptation["stand_ins"]["until"]):
            put_stand_ins(headers, HERE / self.adaptation["stand_ins"]["file"])
        return Library(headers)

    def needed(self, library: Library, stage: Stage, ahead: set[tuple[str, str]]) -> set[Declaration]:
        """`ahead` has the headers and names of declarations that only a later commit uses."""
        roots = [each for each, place in library.places.items() if (place.header.path, each.name) in ahead]
        reached: set[Header] = set()
        for path, text in (self.tests(stage) | self.insertions(stage)).items():
            user = user_of(path, text)
            roots += library.mentions(tokenize(text), Place(user, Space.THRUST))
            reached |= library.reached_from(user)
        offered = set(stage.all("offers"))
        roots += [each for each, at in library.places.items() if at.header in reached and offered & set(each.names)]
        return library.needed_by(roots, set(self.rules["implicit_members"]))

    def tests(self, stage: Stage) -> dict[str, str]:
        return {f"{TESTS}/{name}": (HERE / "tests" / name).read_text(encoding="utf-8") for name in stage.all("tests")}

    def insertions(self, stage: Stage) -> dict[str, str]:
        """The lines that are not the base's own. A replaced file stands for its include."""
        inserted = {}
        for path, text in stage.seams.items():
            lines = [f"#include <{path}>"] if is_ours(path) else new_lines(self.conventions.text_of(path), text)
            inserted[path] = "\n".join(lines) + "\n"
        return inserted

    def files(self, stage: Stage) -> dict[str, str]:
        """All that the stage adds or changes, by its path in the checkout."""
        library = self.library(stage)
        needed = self.needed(library, stage, {pair for pair in self.in_the_end if pair[0] in stage.all("ahead")})
        writer = Writer(Speller(library, self.conventions, self.rules), needed)

        tests = self.tests(stage)
        public = [path for text in tests.values() for path in INCLUDE.findall(text) if path in library.headers]
        headers = writer.headers | {library.headers[path] for path in public}
        seams = {path: text for path, text in stage.seams.items() if not is_ours(path)}
        seams = edited(seams, edits_in(self.adaptation["seam_edits"]), must_apply=False)
        return (
            {in_checkout(writer.path_of(header.path)): writer.header(header) for header in headers}
            | {in_checkout(path): writer.includes_respelled(text) for path, text in seams.items()}
            | {path: writer.user(user_of(path, text), text) for path, text in tests.items()}
        )


def new_lines(original: str, text: str) -> list[str]:
    lines = text.splitlines()
    changes = SequenceMatcher(None, original.splitlines(), lines, autojunk=False).get_opcodes()
    return [line for kind, _, _, first, last in changes if kind != "equal" for line in lines[first:last]]


def is_ours(path: str) -> bool:
    return (ROOT / in_checkout(path)).exists()


def user_of(path: str, text: str) -> Header:
    return Header(f"user of {path}", "", INCLUDE.findall(text), [])
