"""Writes a header as CCCL lays its own out: licence, guard, pragmas, precise includes and namespace macros."""

import re
from itertools import groupby, takewhile

from .declarations import INCLUDE, Declaration, Header, Kind
from .library import Place, Space, space_of
from .spelling import NAMESPACES, Speller
from .tokens import text_of, tokenize

LICENCE = "// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception"
CONFIGURATIONS = {"cuda": "cuda/std/detail/__config", "thrust": "thrust/detail/config.h"}
TOOLKIT = "cuda_runtime_api.h"


class Writer:
    """Writes only the declarations that a commit needs."""

    def __init__(self, speller: Speller, needed: set[Declaration]) -> None:
        self.speller = speller
        self.library = speller.library
        self.conventions = speller.conventions
        self.rules = speller.rules
        self.needed = needed
        self.headers = {self.library.places[each].header for each in needed}

    def path_of(self, path: str) -> str:
        for old, new in self.rules["paths"].items():
            path = path.replace(old, new)
        return path

    def header(self, header: Header) -> str:
        library = header.path.partition("/")[0]
        body = with_long_remarks_above(self.macros_respelled(self.body(header)))
        includes = "\n".join(f"#include <{each}>" for each in sorted(self.includes(header, re.sub("//.*", "", body))))
        if library == "cuda" and body and self.conventions.has("cuda/std/__cccl/prologue.h"):
            body = f"#include <cuda/std/__cccl/prologue.h>\n\n{body}\n\n#include <cuda/std/__cccl/epilogue.h>"
        condition = self.conventions.first_spelling(self.rules["marks"]["hosted"])
        if library == "cuda" and any(TOOLKIT in each.includes for each in self.library.reached_from(header)):
            condition = f"_CCCL_HAS_CTK() && {condition}"
        summary = re.sub("^//", "//!", self.speller.comments(header.summary, Place(header, Space.GLOBAL)), flags=re.M)
        parts = [
            f"#include <{CONFIGURATIONS[library]}>",
            self.conventions.system_pragmas,
            f"#if {condition}",
            includes,
            body,
            f"#endif // {condition}",
        ]
        guard = "_" + re.sub(r"\W", "_", self.path_of(header.path)).upper()
        if library == "cuda":
            parts = [f"#ifndef {guard}\n#define {guard}", *parts, f"#endif // {guard}"]
        else:
            parts = ["#pragma once", *parts]
        return "\n\n".join(filter(None, [self.licence(header), f"//! @file\n{summary.strip()}", *parts])) + "\n"

    def licence(self, header: Header) -> str:
        if self.conventions.has(header.path):
            return self.conventions.text_of(header.path).partition("#pragma once")[0].strip()
        return self.conventions.banner if header.path.startswith("cuda/") else LICENCE

    def user(self, header: Header, text: str) -> str:
        """A test, which uses our names but declares none."""
        return self.includes_respelled(text_of(self.speller.tokens(tokenize(text), Place(header, Space.THRUST))))

    def includes_respelled(self, text: str) -> str:
        def respell(match: re.Match[str]) -> str:
            if match[1] not in self.library.headers:
                return match[0]
            return "".join(f"#include <{each}>\n" for each in self.standing_for(match[1]))

        return INCLUDE.sub(respell, text)

    def standing_for(self, path: str) -> list[str]:
        """An internal header that declares nothing gives way to what it includes."""
        header = self.library.headers.get(path)
        if header is None or not path.endswith(".h") or header in self.headers:
            return [self.path_of(path)]
        includes = [] if header.declarations else [each for each in header.includes if not each.endswith("/config.h")]
        return [each for included in includes for each in self.standing_for(included)]

    def includes(self, header: Header, body: str) -> set[str]:
        ours = self.library.headers
        inherited = [p for p in header.includes if "/" in p and (p not in ours or not ours[p].declarations or not body)]
        found = {each for path in inherited for each in self.standing_for(path)} - set(self.rules["included_for"])
        for declaration in (each for top in header.declarations for each in top.with_members() if each in self.needed):
            for used in self.library.mentions(declaration.tokens, self.library.places[declaration]):
                place = self.library.places[used]
                is_declared_here = any(each.names == used.names for each in header.declarations)
                if not place.classes and not is_declared_here and used in self.needed:
                    found.add(self.path_of(place.header.path))
        found.update(self.standard_header(*match) for match in re.findall(r"(::cuda)?::std::(\w+)", body))
        found.update(self.conventions.macros[macro] for macro in re.findall(r"_CCCL_(?:THROW|TRY)\b", body))
        for path, pattern in self.rules["included_for"].items():
            if re.search(pattern, body) and ("/" not in path or self.conventions.has(path)):
                found.add(path)
        return found - {"", *CONFIGURATIONS.values()}

    def standard_header(self, of_libcudacxx: str, name: str) -> str:
        """Empty for a name of libcu++'s whose header the source names itself."""
        if of_libcudacxx:
            return self.speller.libcudacxx_header_of(name) or ""
        for header, names in self.rules["host_library"].items():
            if name in names:
                return str(header)
        raise ValueError(f"upstream/spelling.toml does not say which header has std::{name}.")

    def body(self, header: Header) -> str:
        kept = [each for each in header.declarations if each in self.needed]
        parts: list[str] = []
        opened: list[tuple[str, str]] = []
        for brackets, group in groupby(kept, lambda each: self.brackets(each.scope)):
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(opened, brackets, strict=False))))
            parts += [closer for _, closer in reversed(opened[shared:])] + [opener for opener, _ in brackets[shared:]]
            parts.append("".join(map(self.declaration, group)).strip("\n"))
            opened = brackets
        return "\n\n".join(parts + [closer for _, closer in reversed(opened)])

    def brackets(self, scope: tuple[str, ...]) -> list[tuple[str, str]]:
        """What opens and closes each namespace."""

        def macros(name: str) -> tuple[str, str]:
            opener = self.conventions.first_spelling([f"{p}_BEGIN_NAMESPACE_{name}" for p in ("_CCCL", "_LIBCUDACXX")])
            return opener, opener.replace("BEGIN", "END")

        def plain(name: str) -> tuple[str, str]:
            return f"namespace {name}\n{{", f"}} // namespace {name}"

        space = space_of(scope)
        if space is Space.THRUST:
            inner = [plain("::".join(scope[1:]))] if scope[1:] else []
            return [("THRUST_NAMESPACE_BEGIN", "THRUST_NAMESPACE_END"), *inner]
        if space in NAMESPACES:
            return [macros("CUDA"), plain(NAMESPACES[space])]
        return [macros("CUDA_MR")] if space is Space.PUBLIC else []

    def declaration(self, declaration: Declaration) -> str:
        text = self.speller.declaration(declaration)
        if declaration.kind is Kind.CLASS:
            members = [each for each in declaration.members if each in self.needed]
            followers = [*(each.kind for each in members[1:]), Kind.LABEL]
            pairs = zip(members, followers, strict=False)
            text += "".join(self.declaration(m) for m, after in pairs if (m.kind, after) != (Kind.LABEL, Kind.LABEL))
            text += "\n};"
        return text + self.speller.comments(declaration.remark, self.library.places[declaration])

    def macros_respelled(self, text: str) -> str:
        for pattern, spellings in self.rules["macros"].items():
            text = re.sub(pattern, self.conventions.first_spelling(spellings), text, flags=re.DOTALL)
        return re.sub(r"CCCL_ASYNC_DETAIL_", "_CCCL_", text)


def with_long_remarks_above(text: str) -> str:
    """Longer names leave less room at the end of a line, where the formatter would fold a comment into a column."""
    line = r"(?<=[;{}:.\n]\n)(?=.{100})( *)([^/\n].*;) (// .*)"
    return re.sub(line, r"\1\3\n\1\2", text)
