"""Splits C++ into tokens, losing nothing."""

import re
from dataclasses import dataclass

TOKEN = re.compile(
    r"""
    (?P<gap> (?: \s | //[^\n]* | /\*.*?\*/ )* )
    (?P<text> \#(?:\\\n|[^\n])* | R"\(.*?\)" | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
            | \d[\w.]* | \w+ | :: | -> | \.\.\. | \[\[ | . | \Z )
    """,
    re.VERBOSE | re.DOTALL,
)
CLOSERS = {"(": ")", "{": "}", "<": ">", "[[": "]"}


@dataclass(frozen=True)
class Token:
    gap: str  # The spaces and comments before it.
    text: str  # A directive is one token.

    @property
    def is_name(self) -> bool:
        return self.text.isidentifier()


def tokenize(text: str) -> list[Token]:
    """The last token has no text, and holds what follows the code."""
    tokens: list[Token] = []
    for match in TOKEN.finditer(text):
        tokens.append(Token(match["gap"], match["text"]))
        if not match["text"]:
            break
    return tokens


def text_of(tokens: list[Token]) -> str:
    return "".join(token.gap + token.text for token in tokens)


def text_at(tokens: list[Token], index: int) -> str:
    return tokens[index].text if 0 <= index < len(tokens) else ""


def after_brackets(tokens: list[Token], start: int) -> int:
    """The index after what closes the bracket at `start`."""
    opener, index = tokens[start].text, start + 1
    while tokens[index].text != CLOSERS[opener]:
        is_nested = tokens[index].text in (opener, "(")
        index = after_brackets(tokens, index) if is_nested else index + 1
    return index + (2 if opener == "[[" else 1)
