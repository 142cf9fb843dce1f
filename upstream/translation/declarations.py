"""Reads a header of ours as a list of declarations. It knows only as much C++ as those headers use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from .tokens import CLOSERS, Token, after_brackets, text_at, text_of, tokenize

INCLUDE = re.compile(r"^#\s*include <(.*?)>.*\n", re.MULTILINE)
OPENING = re.compile(r"// SPDX[^\n]*\n\n(?P<summary>(?://[^\n]*\n)+)\n#pragma once\n")
TAKES_PARENTHESES = ("alignas", "decltype")


class Kind(Enum):
    CLASS = auto()
    ENUM = auto()
    FUNCTION = auto()
    DATA = auto()
    MACROS = auto()  # A definition, or a whole conditional.
    LABEL = auto()  # Of access.
    OTHER = auto()  # An alias, a friend class, a declaration ahead or an assertion.


@dataclass(eq=False)
class Declaration:
    kind: Kind
    tokens: list[Token]  # A class has those up to its opening brace.
    name_at: int = -1
    scope: tuple[str, ...] = ()  # Its namespaces.
    members: list["Declaration"] = field(default_factory=list)
    remark: str = ""  # The comment at the end of its last line.

    @property
    def name(self) -> str:
        return text_at(self.tokens, self.name_at)

    @property
    def names(self) -> list[str]:
        if self.kind is Kind.MACROS:
            return re.findall(r"#\s*define (\w+)", text_of(self.tokens))
        return [self.name]

    def with_members(self) -> Iterator["Declaration"]:
        yield self
        for member in self.members:
            yield from member.with_members()


@dataclass(eq=False)
class Header:
    path: str
    summary: str
    includes: list[str]
    declarations: list[Declaration]


def read_header(path: str, text: str) -> Header:
    opening = OPENING.match(text)
    if opening is None:
        raise ValueError(f"{path} does not open with its licence, a summary and #pragma once.")
    body = re.sub(r"// namespace .*", "", text[opening.end() :])
    declarations, _ = read_scope(tokenize(INCLUDE.sub("", body)), 0, ())
    return Header(path, opening["summary"], INCLUDE.findall(body), declarations)


def read_scope(tokens: list[Token], index: int, scope: tuple[str, ...]) -> tuple[list[Declaration], int]:
    """Reads through the end of a class or namespace. The declarations of inner namespaces join the list."""
    found: list[Declaration] = []
    while tokens[index].text not in ("", "}", "THRUST_NAMESPACE_END"):
        if tokens[index].text == "THRUST_NAMESPACE_BEGIN":
            inner, index = read_scope(tokens, index + 1, (*scope, "thrust"))
            found += inner
        elif tokens[index].text == "namespace":
            brace = find(tokens, index, "{")
            names = [token.text for token in tokens[index + 1 : brace] if token.is_name]
            inner, index = read_scope(tokens, brace + 1, (*scope, *names))
            found += inner
        else:
            declaration, index = read_declaration(tokens, index)
            declaration.scope = scope
            declaration.remark, newline, rest = tokens[index].gap.partition("\n")
            tokens[index] = Token(newline + rest, tokens[index].text)
            found.append(declaration)
    return found, index + 1


def read_declaration(tokens: list[Token], start: int) -> tuple[Declaration, int]:
    if tokens[start].text.startswith("#"):
        end = after_directives(tokens, start)
        return Declaration(Kind.MACROS, tokens[start:end]), end
    if tokens[start].text in ("public", "protected", "private"):
        return Declaration(Kind.LABEL, tokens[start : start + 2]), start + 2

    words, stop = read_head(tokens, start)
    head = [tokens[index].text for index in words]
    name_at = next(index for index in reversed(words) if tokens[index].text != "final") - start
    is_type = any(keyword in head for keyword in ("class", "struct", "union", "enum"))
    if is_type and tokens[stop].text != ";" and not {"enum", "union"}.intersection(head):
        body = find(tokens, stop, "{") + 1
        members, end = read_scope(tokens, body, ())
        return Declaration(Kind.CLASS, tokens[start:body], name_at, members=members), end + 1

    if "enum" in head:
        kind = Kind.ENUM
    elif "union" in head:
        kind, name_at = Kind.DATA, find(tokens, stop, ";") - 1 - start
    elif is_type or head[0] in ("using", "static_assert") or (head[0] == "friend" and tokens[stop].text == ";"):
        kind = Kind.OTHER
    else:
        kind = Kind.FUNCTION if tokens[stop].text == "(" else Kind.DATA
    end = stop
    while tokens[end].text != ";" and not (kind is Kind.FUNCTION and tokens[end].text == "{"):
        end = after_brackets(tokens, end) if tokens[end].text in ("(", "{") else end + 1
    end = after_brackets(tokens, end) if tokens[end].text == "{" else end + 1
    return Declaration(kind, tokens[start:end], name_at), end


def read_head(tokens: list[Token], index: int) -> tuple[list[int], int]:
    """Where the words outside brackets are, of which the last is the name, and where they stop."""
    words: list[int] = []
    while tokens[index].text not in ("(", "{", "=", ";", ":") or text_at(tokens, index - 1) in TAKES_PARENTHESES:
        if tokens[index].text == "operator":
            return [*words, index], find(tokens, index + 2, "(")
        if tokens[index].is_name and tokens[index].text != "template":
            words.append(index)
        index = after_brackets(tokens, index) if tokens[index].text in CLOSERS else index + 1
    return words, index


def after_directives(tokens: list[Token], index: int) -> int:
    depth = 0
    while True:
        depth += bool(re.match(r"#\s*if", tokens[index].text)) - bool(re.match(r"#\s*endif", tokens[index].text))
        index += 1
        if depth == 0:
            return index


def find(tokens: list[Token], start: int, text: str) -> int:
    return next(index for index in range(start, len(tokens)) if tokens[index].text == text)
