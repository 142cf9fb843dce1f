"""Reads the cells of matrix.toml."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MATRIX: dict[str, Any] = tomllib.loads(Path(__file__).with_name("matrix.toml").read_text(encoding="utf-8"))

# The value of CCCL_ASYNC_MODE for each, which is also in the names of the GPU tests.
MODES = {"pools": "auto", "fallback": "sync"}


@dataclass(frozen=True)
class Suite:
    targets: list[str]
    tests: str
    options: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cell:
    name: str
    system: str
    base: str
    nvcc: str
    clang: str
    host_compiler: str
    standard: int
    architectures: str
    modes: list[str]
    default_stream: str
    gpus: int
    suite: str
    runner: str
    options: list[str]

    def __post_init__(self) -> None:
        require_one_of("base", self.base, ["toolkit", *MATRIX["bases"]])
        require_one_of("nvcc", self.nvcc, ["installed", *MATRIX["compilers"]])
        require_one_of("clang", self.clang, ["none", *MATRIX["clangs"]])
        require_one_of("default stream", self.default_stream, ["legacy", "per-thread"])
        require_one_of("suite", self.suite, list(MATRIX["suites"]))
        require_one_of("runner", self.runner, list(MATRIX["runners"]))
        for mode in self.modes:
            require_one_of("mode", mode, list(MODES))

    @property
    def contents(self) -> Suite:
        return Suite(**MATRIX["suites"][self.suite])

    @property
    def labels(self) -> list[str]:
        return list(MATRIX["runners"][self.runner])

    def describe(self) -> str:
        cuda_compiler = f"nvcc {self.nvcc}" if self.clang == "none" else f"Clang {self.clang} for CUDA"
        return (
            f"{self.system}, CCCL {self.base}, {cuda_compiler}, {self.host_compiler}, C++{self.standard}, "
            f"{self.architectures}, {' and '.join(self.modes)}, {self.default_stream} stream, "
            f"{self.gpus} GPU{'s' if self.gpus > 1 else ''}, suite {self.suite}"
        )


def require_one_of(what: str, value: str, known: list[str]) -> None:
    if value not in known:
        raise ValueError(f'There is no {what} "{value}". There are: {", ".join(known)}.')


def cell_named(request: str) -> Cell:
    """Takes CELL or CELL:SUITE."""
    name, _, suite = request.strip().lower().partition(":")
    require_one_of("cell", name, list(MATRIX["cells"]))
    return Cell(name=name, **(MATRIX["defaults"] | MATRIX["cells"][name] | ({"suite": suite} if suite else {})))


def all_cells() -> list[Cell]:
    return [cell_named(name) for name in MATRIX["cells"]]
