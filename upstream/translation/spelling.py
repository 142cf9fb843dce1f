"""Spells our names as CCCL's style guide asks: reserved in libcu++, qualified in calls, and marked as host API."""

import re
from itertools import pairwise
from typing import Any

from .conventions import Conventions
from .declarations import Declaration, Kind
from .library import Library, Place, Space, is_called, is_friendship, is_selected, qualifiers_at
from .tokens import Token, after_brackets, text_at, text_of

NAMESPACES = {Space.CORE: "__stream_order", Space.RUNTIME: "__cudart"}
OF_CUDA = re.compile(r"cuda[A-Z]\w*|CU[a-z]\w*")
KEYWORDS = re.compile(
    "alignas|alignof|auto|bool|break|case|catch|char|class|const|const_cast|constexpr|continue|decltype|default|delete"
    "|double|else|enum|explicit|false|final|for|friend|if|inline|int|long|mutable|new|noexcept|nullptr|operator"
    "|override|private|protected|public|reinterpret_cast|return|sizeof|static|static_assert|static_cast|struct|switch"
    "|template|this|thread_local|throw|true|try|typename|union|unsigned|using|virtual|void|while"
    "|maybe_unused|nodiscard|noreturn|stderr|va_start|va_end|std|cuda|mr"
)


class Speller:
    def __init__(self, library: Library, conventions: Conventions, rules: dict[str, Any]) -> None:
        self.library = library
        self.conventions = conventions
        self.rules = rules
        self.thrust_members = {
            each.name for each, place in library.places.items() if place.space is Space.THRUST and place.classes
        }

    def reserved(self, name: str) -> str:
        name = self.rules["renamed"].get(name, name)
        spelled = (f"_{name}p" if len(name) == 1 else f"_{name}") if name[0].isupper() else f"__{name}"
        if spelled in self.conventions.poisoned_names:
            raise ValueError(f"libcu++'s tests make {spelled} a macro. Rename it in upstream/spelling.toml.")
        return spelled

    def declaration(self, declaration: Declaration) -> str:
        """A class comes without its members."""
        place = self.library.places[declaration]
        tokens = self.tokens(declaration.tokens, place, declaration.name_at)
        is_implicit = text_at(tokens, len(tokens) - 2) in ("default", "delete")
        if declaration.kind is Kind.FUNCTION and not is_implicit and not is_friendship(declaration):
            tokens = self.with_execution_space(tokens)
        if declaration.kind in (Kind.CLASS, Kind.FUNCTION) or not place.classes:
            tokens[0] = Token(as_doxygen(tokens[0].gap), tokens[0].text)
        return text_of(tokens)

    def tokens(self, tokens: list[Token], place: Place, declared: int = -1) -> list[Token]:
        spelled: list[Token] = []
        for index, token in enumerate(tokens):
            text = self.name(tokens, index, place, index == declared) if token.is_name else token.text
            spelled.append(Token(self.comments(token.gap, place), text))
            if text.startswith("::") and token.is_name:
                first = index - 2 * len(qualifiers_at(tokens, index))
                first -= text_at(tokens, first - 1) == "::"
                spelled[first:] = [Token(spelled[first].gap, text), *[Token("", "")] * (index - first)]
        return spelled

    def name(self, tokens: list[Token], index: int, place: Place, is_declared: bool) -> str:
        """One that begins with `::` takes the place of its qualifiers too."""
        name, qualifiers = tokens[index].text, qualifiers_at(tokens, index)
        in_libcudacxx = place.header.path.startswith("cuda/")
        if qualifiers[:1] == ["std"] and place.header.path in self.library.headers:
            return "::".join(["", *(["cuda"] if self.libcudacxx_header_of(name) else []), *qualifiers, name])
        if OF_CUDA.fullmatch(name):
            return f"::{name}" if in_libcudacxx and not is_declared and name not in self.rules["cuda_macros"] else name
        if KEYWORDS.fullmatch(name) or re.fullmatch(r"_\w+|[A-Z][A-Z_\d]+", name):
            return name

        symbol = self.library.meaning(tokens, index, place)
        if symbol and symbol[0] in NAMESPACES:
            is_function = self.library.declared[symbol][0].kind is Kind.FUNCTION
            is_qualified = symbol[0] is not place.space or (is_function and is_called(tokens, index))
            prefix = f"::cuda::{NAMESPACES[symbol[0]]}::" if is_qualified and not is_declared else ""
            return prefix + self.reserved(name)
        if (symbol and symbol[0] is not Space.MEMBER) or self.is_fixed(tokens, index, place):
            return name
        if qualifiers or is_selected(tokens, index):
            is_ours = symbol is not None and name in self.library.libcudacxx_members
            is_ours = is_ours and (in_libcudacxx or name not in self.thrust_members)
            return self.reserved(name) if is_ours and not is_field_of_cuda(tokens, index) else name
        return self.reserved(name) if in_libcudacxx else name

    def is_fixed(self, tokens: list[Token], index: int, place: Place) -> bool:
        """Whether users or the standard library know a member by this name."""
        name, member = tokens[index].text, place.member(tokens[index].text)
        is_initialised = member is not None and member.kind is Kind.DATA and not is_selected(tokens, index)
        if is_called(tokens, index) and not is_initialised:
            return name in self.rules["fixed_functions"]
        return name in self.rules["fixed_names"] and text_at(tokens, index - 3) != "&"

    def libcudacxx_header_of(self, name: str) -> str | None:
        listed = (header for header, names in self.rules["libcudacxx"].items() if name in names)
        return next(listed, None) or self.conventions.header_of(name)

    def comments(self, gap: str, place: Place) -> str:
        def spell(match: re.Match[str]) -> str:
            is_fixed = match[1] in self.rules["fixed_functions"] + self.rules["fixed_names"]
            return match[0] if is_fixed else f"`{self.reserved(match[1])}`"

        gap = re.sub(r"\s*// NOLINT.*", "", gap)
        return re.sub(r"`(\w+)`", spell, gap) if place.header.path.startswith("cuda/") else gap

    def with_execution_space(self, tokens: list[Token]) -> list[Token]:
        """The marks of API hide a symbol, which would give each library its own copy of process-wide state."""
        texts = [token.text for token in tokens]
        marks = {name: self.conventions.first_spelling(each) for name, each in self.rules["marks"].items()}
        if "_CCCL_HOST_DEVICE" in texts:
            return [Token(t.gap, marks["host_device"]) if t.text == "_CCCL_HOST_DEVICE" else t for t in tokens]
        index = 0
        while texts[index] in ("template", "[["):
            index = after_brackets(tokens, index + (texts[index] == "template"))
        mark = marks["process_wide" if "CCCL_ASYNC_DETAIL_PROCESS_WIDE" in texts else "host"]
        return [*tokens[:index], Token(tokens[index].gap, mark), Token(" ", texts[index]), *tokens[index + 1 :]]


def is_field_of_cuda(tokens: list[Token], index: int) -> bool:
    while text_at(tokens, index - 1) == ".":
        index -= 2
    pairs = pairwise(token.text for token in tokens)
    return tokens[index].is_name and any(OF_CUDA.fullmatch(kind) and name == tokens[index].text for kind, name in pairs)


def as_doxygen(gap: str) -> str:
    """Changes the comment that touches a declaration."""
    attached = re.search(r"(?:^ *//.*\n)+ *\Z", gap, re.MULTILINE)
    if attached is None:
        return gap
    comment = re.sub(r"^( *)//", r"\1//!", attached[0], flags=re.MULTILINE)
    return gap[: attached.start()] + comment.replace("//!", "//! @brief", 1)
