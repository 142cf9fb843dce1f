"""Takes out of our headers what only the fork needs, as adaptation.toml says."""

import re
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

from .declarations import Declaration, Header, read_header


@dataclass(frozen=True)
class Edit:
    files: str  # Globs, separated by spaces.
    old: str
    new: str
    until: str | None  # The first commit that goes without it.
    given: str | None  # A header that the checkout must have.

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Any spacing matches, as does a line break in a comment. An ellipsis stands for as little as it can."""
        parts = [r"(?:\s*(?:\n\s*//\s)?)".join(map(re.escape, part.split())) for part in self.old.split("…")]
        return re.compile((r"\b" if self.old[0].isalpha() else "") + "(.*?)".join(parts), re.DOTALL)

    def applies_to(self, path: str, text: str) -> bool:
        return any(fnmatch(path, glob) for glob in self.files.split()) and self.pattern.search(text) is not None

    def applied_to(self, text: str) -> str:
        """The space or the line that a cut leaves empty goes too."""
        gone = "\0"
        text = self.pattern.sub(lambda match: self.new.replace("…", "".join(match.groups())) or gone, text)
        return re.sub(rf"^ *{gone} *\n| {gone}(?=\s)|{gone}", "", text, flags=re.MULTILINE)


def edits_in(tables: list[dict[str, Any]]) -> list[Edit]:
    return [
        Edit(table["files"], old, new, table.get("until"), table.get("given"))
        for table in tables
        for old, new in [*table.get("replace", []), *((cut, "") for cut in table.get("cut", []))]
    ]


def edited(texts: dict[str, str], edits: list[Edit], *, must_apply: bool = True) -> dict[str, str]:
    texts = dict(texts)
    for edit in edits:
        paths = [path for path, text in texts.items() if edit.applies_to(path, text)]
        if must_apply and not paths:
            raise ValueError(f"upstream/adaptation.toml is out of date: {edit.files} does not hold `{edit.old}`.")
        texts |= {path: edit.applied_to(texts[path]) for path in paths}
    return texts


def with_conditions_settled(text: str, known: dict[str, bool]) -> str:
    """Keeps the one branch of each conditional that tests only a known macro."""
    kept: list[str] = []
    taken: list[bool | None] = []  # For each open conditional, or None if it stays.
    for line in text.splitlines(keepends=True):
        directive = re.match(r"#\s*(if|else|endif)(?:def)?(?: (\w+)$)?", line)
        if directive and directive[1] == "if":
            taken.append(known.get(directive[2]))
        is_settled = directive is not None and taken[-1] is not None
        if not is_settled and False not in taken:
            kept.append(line)
        if is_settled and directive and directive[1] == "else":
            taken[-1] = not taken[-1]
        if directive and directive[1] == "endif":
            taken.pop()
    return "".join(kept)


def with_macro_expanded(texts: dict[str, str], macro: str) -> dict[str, str]:
    definition = re.compile(rf"#define {macro}\(\)((?:.*\\\n)*.*)")
    body = next(match[1] for text in texts.values() if (match := definition.search(text)))
    body = re.sub(r" *\\\n", "\n", body).strip().replace("}\n", "}\n\n")
    return {path: definition.sub("", text).replace(f"{macro}()", body) for path, text in texts.items()}


def put_stand_ins(headers: dict[str, Header], file: Path) -> None:
    """Each declaration in the file takes the place of ours of the same name."""
    stand_ins: dict[tuple[str, ...], Declaration] = {
        (*each.scope, each.name): each for each in read_header(file.name, file.read_text(encoding="utf-8")).declarations
    }
    for header in headers.values():
        header.declarations = [stand_ins.get((*each.scope, each.name), each) for each in header.declarations]
