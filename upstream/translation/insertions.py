"""Moves the lines that seams insert to where an author would have put them."""

import re
from difflib import SequenceMatcher


def new_lines(original: str, text: str, kinds: tuple[str, ...] = ("insert", "replace")) -> list[str]:
    lines = text.splitlines()
    changes = SequenceMatcher(None, original.splitlines(), lines, autojunk=False).get_opcodes()
    return [line for kind, _, _, first, last in changes if kind in kinds for line in lines[first:last]]


def tidied(original: str, text: str) -> str:
    for line in dict.fromkeys(new_lines(original, text, ("insert",))):
        text = with_include_placed(text, line) if line.startswith("#include") else with_statement_placed(text, line)
    return text


def with_include_placed(text: str, line: str) -> str:
    """One that stands before the namespace joins the file's first includes. One at the end stays there, set apart."""
    before, _, after = text.partition(f"{line}\n")
    first = re.search(r"system header\n.*?^#\s*include <thrust/.*?\n", before, re.DOTALL | re.MULTILINE)
    if "NAMESPACE_BEGIN" in after and first:
        return f"{before[: first.end()]}{line}\n{before[first.end() :]}{after}"
    return f"{before}\n{line}\n{after}"


def with_statement_placed(text: str, line: str) -> str:
    """A declaration or a call does not come between a comment and the code that it describes."""
    return re.sub(rf"((?:^ *//.*\n\n?)+)({re.escape(line)}\n)", r"\2\n\1", text, flags=re.MULTILINE)
