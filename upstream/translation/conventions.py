"""Learns from a checkout how its headers are framed and which macros it has. Both change between releases."""

import re
from functools import cached_property
from pathlib import Path

LIBRARIES = {"cuda": "libcudacxx/include", "nv": "libcudacxx/include", "cub": "cub", "thrust": "thrust"}
MODEL = "cuda/__cmath/ceil_div.h"
POISON = "libcudacxx/test/support/nasty_macros.h"
MACRO_DIRECTORIES = ("cuda/std/__cccl", "cuda/std/__internal", "cuda/std/__exception")


def in_checkout(header: str) -> str:
    return f"{LIBRARIES[header.partition('/')[0]]}/{header}"


class Conventions:
    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout

    def has(self, header: str) -> bool:
        return (self.checkout / in_checkout(header)).exists()

    def text_of(self, header: str) -> str:
        return (self.checkout / in_checkout(header)).read_text(encoding="utf-8")

    @cached_property
    def poisoned_names(self) -> set[str]:
        """Those that libcu++'s tests define as macros, since some system's headers do."""
        poison = self.checkout / POISON
        return set(re.findall(r"#\s*define (\w+)", poison.read_text(encoding="utf-8") if poison.exists() else ""))

    @cached_property
    def macros(self) -> dict[str, str]:
        """The header that defines each."""
        top = self.checkout / LIBRARIES["cuda"]
        found = {
            macro: file.relative_to(top).as_posix()
            for directory in MACRO_DIRECTORIES
            for file in sorted((top / directory).glob("*.h"))
            for macro in re.findall(r"#\s*define (\w+)", file.read_text(encoding="utf-8"))
        }
        if "_CCCL_THROW" in found and "throw ::" in self.text_of(found["_CCCL_THROW"]):
            del found["_CCCL_THROW"]  # An early form qualifies the type itself, and so cannot take ours.
        return found

    def first_spelling(self, spellings: list[str]) -> str:
        """The first whose macros the checkout has."""
        usable = (each for each in spellings if self.macros.keys() >= set(re.findall(r"\b_[A-Z_]+\b", each)))
        return next(usable, spellings[-1])

    @cached_property
    def banner(self) -> str:
        """Without the copyright, which is for whoever submits the series to state."""
        return re.sub(r".*CopyrightText.*\n", "", self.text_of(MODEL).partition("\n\n")[0])

    @cached_property
    def system_pragmas(self) -> str:
        return next(block for block in self.text_of(MODEL).split("\n\n") if "system_header" in block)

    def header_of(self, name: str) -> str | None:
        """libcu++'s own header for a trait or a utility of the standard library, if it has one of that name."""
        stem = re.sub(r"_[tv]$", "", name)
        candidates = (f"cuda/std/{part}/{each}.h" for part in ("__type_traits", "__utility") for each in (name, stem))
        return next(filter(self.has, candidates), None)
