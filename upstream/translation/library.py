"""Says which of our declarations a name means, and which declarations a commit needs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from .declarations import Declaration, Header, Kind
from .tokens import Token, text_at, text_of

FOREIGN_ROOTS = (["std"], ["cuda", "std"])


class Space(Enum):
    """Where a name is declared."""

    GLOBAL = auto()  # Macros too.
    CORE = auto()  # libcu++'s internals.
    RUNTIME = auto()  # The layer of CUDA calls.
    PUBLIC = auto()  # cuda::mr
    THRUST = auto()
    MEMBER = auto()  # In any class. Types are not followed, so members are known by name alone.


Symbol = tuple[Space, str]
SPACES_NAMED = {
    "runtime": [Space.RUNTIME],
    "cccl_async": [Space.CORE],
    "mr": [Space.PUBLIC, Space.THRUST],
    **{name: [Space.THRUST] for name in ("thrust", "cuda", "cuda_cub", "detail", "wait_probe")},
}


def space_of(scope: Iterable[str]) -> Space:
    marks = {"thrust": Space.THRUST, "runtime": Space.RUNTIME, "cccl_async": Space.CORE, "mr": Space.PUBLIC}
    return next((space for name, space in marks.items() if name in scope), Space.GLOBAL)


@dataclass(frozen=True)
class Place:
    """Where some code stands."""

    header: Header
    space: Space
    classes: tuple[Declaration, ...] = ()

    def member(self, name: str) -> Declaration | None:
        """Constructors and friends do not count, since their names are those of classes."""
        members = (each for owner in self.classes for each in owner.members if each.name == name != owner.name)
        return next((each for each in members if not is_friendship(each)), None)


def qualifiers_at(tokens: list[Token], index: int) -> list[str]:
    """The names before `::` that lead up to the token."""
    names: list[str] = []
    while text_at(tokens, index - 1) == "::" and tokens[index - 2].is_name and not tokens[index - 1].gap:
        index -= 2
        names.insert(0, tokens[index].text)
    return names


def is_foreign(qualifiers: list[str]) -> bool:
    return any(qualifiers[: len(root)] == root for root in FOREIGN_ROOTS)


def is_selected(tokens: list[Token], index: int) -> bool:
    """Whether the token follows an object, or a template's arguments."""
    before = text_at(tokens, index - 1)
    return before in (".", "->") or (before == "::" and text_at(tokens, index - 2) == ">" and not tokens[index - 1].gap)


def is_called(tokens: list[Token], index: int) -> bool:
    after = text_at(tokens, index + 1)
    return after == "(" or (after == "<" and not tokens[index + 1].gap)


def placed(header: Header, declarations: list[Declaration], outer: Place | None) -> Iterator[tuple[Declaration, Place]]:
    for declaration in declarations:
        place = outer or Place(header, space_of(declaration.scope))
        yield declaration, place
        yield from placed(header, declaration.members, Place(header, place.space, (*place.classes, declaration)))


class Library:
    def __init__(self, headers: dict[str, Header]) -> None:
        self.headers = headers
        self.places = dict(pair for header in headers.values() for pair in placed(header, header.declarations, None))
        self.declared: dict[Symbol, list[Declaration]] = defaultdict(list)
        for declaration, place in self.places.items():
            for name in declaration.names if not is_friendship(declaration) else []:
                space = Space.GLOBAL if declaration.kind is Kind.MACROS else place.space
                self.declared[Space.MEMBER if place.classes else space, name].append(declaration)
        self.reach: dict[Header, set[Header]] = {}

    @cached_property
    def libcudacxx_members(self) -> set[str]:
        """With the enumerators."""
        names: set[str] = set()
        for declaration, place in self.places.items():
            if place.space is not Space.THRUST:
                names.update(declaration.names if place.member(declaration.name) else [])
                body = text_of(declaration.tokens).partition("{")[2] if declaration.kind is Kind.ENUM else ""
                names.update(re.findall(r"^\s*(\w+)", body, re.MULTILINE))
        return names

    def reached_from(self, header: Header) -> set[Header]:
        if header not in self.reach:
            found, pending = {header}, [header]
            while pending:
                fresh = {self.headers[path] for path in pending.pop().includes if path in self.headers} - found
                found |= fresh
                pending += fresh
            self.reach[header] = found
        return self.reach[header]

    def visible(self, symbol: Symbol, header: Header) -> list[Declaration]:
        reached = self.reached_from(header)
        return [
            each
            for each in self.declared.get(symbol, [])
            if each.kind is Kind.MACROS or self.places[each].header in reached
        ]

    def meaning(self, tokens: list[Token], index: int, place: Place) -> Symbol | None:
        """None for what is not ours, and for a local variable."""
        name, qualifiers = tokens[index].text, qualifiers_at(tokens, index)
        if not tokens[index].is_name or is_foreign(qualifiers):
            return None
        if is_selected(tokens, index) or (not qualifiers and place.member(name)):
            return Space.MEMBER, name
        for space in self.spaces_to_search(qualifiers, place):
            found = self.visible((space, name), place.header)
            if place.space is Space.THRUST and space is Space.CORE and "cccl_async" not in qualifiers:
                # Thrust's headers, but not its tests, use that namespace.
                found = [each for each in found if "stream_order" in each.scope and place.header.declarations]
            if found:
                return space, name
        return (Space.MEMBER, name) if qualifiers or is_called(tokens, index) else None

    @staticmethod
    def spaces_to_search(qualifiers: list[str], place: Place) -> list[Space]:
        if not qualifiers or qualifiers[-1] == "stream_order":
            return [place.space, *([] if place.space is Space.PUBLIC else [Space.CORE]), Space.GLOBAL]
        return SPACES_NAMED.get(qualifiers[-1], [])

    def mentions(self, tokens: list[Token], place: Place, skipped: int = -1) -> Iterator[Declaration]:
        for index, token in enumerate(tokens):
            if token.text.startswith("#"):
                for macro in re.findall(r"\w+", token.text):
                    yield from self.visible((Space.GLOBAL, macro), place.header)
            elif index != skipped and (symbol := self.meaning(tokens, index, place)):
                if symbol[0] is not Space.MEMBER:
                    yield from self.visible(symbol, place.header)
                elif place.member(token.text) and not is_selected(tokens, index) and not qualifiers_at(tokens, index):
                    yield from (m for owner in place.classes for m in owner.members if m.name == token.text)
                else:
                    yield from self.declared.get(symbol, [])

    def needed_by(self, roots: Iterable[Declaration], implicit: set[str]) -> set[Declaration]:
        """A class that is needed keeps its data, its special members, and those with an `implicit` name."""
        wanted, needed = set(roots), set[Declaration]()
        while fresh := [each for each in wanted - needed if needed.issuperset(self.places[each].classes)]:
            needed.update(fresh)
            for declaration in fresh:
                wanted.update(self.mentions(declaration.tokens, self.places[declaration], declaration.name_at))
                wanted.update(
                    member
                    for member in declaration.members
                    if member.name in (declaration.name, *implicit) or is_always_kept(member)
                )
        dropped = {name for _, name in self.declared} - {each.name for each in needed}
        friends = (each for owner in needed for each in owner.members if is_friendship(each))
        return needed | {each for each in friends if each.name not in dropped}


def is_friendship(declaration: Declaration) -> bool:
    """It names a friend that is declared elsewhere."""
    return (declaration.tokens[0].text, declaration.tokens[-1].text) == ("friend", ";")


def is_always_kept(member: Declaration) -> bool:
    words = [token.text for token in member.tokens]
    if member.kind is Kind.DATA:
        return "static" not in words  # An aggregate is initialised by position.
    return member.kind is Kind.LABEL or member.name in ("operator", "static_assert") or "override" in words
