"""Checks what a GPU is taken to run, and that each base has a cell and is in the docs: check_matrix.py SOURCE"""

import sys
from pathlib import Path

from cells import MATRIX, all_cells, cell_named
from gpus import Gpu
from machine import why_not_run

hopper, one, two = Gpu("a", 90), cell_named("toolkit"), cell_named("two-gpus")
for architectures in ("75-virtual", "90-real", "80", "all", "80-real;90-real"):
    assert why_not_run(one, architectures, [hopper]) is None, architectures
for architectures in ("80-real", "100-virtual", "121-real"):
    assert why_not_run(one, architectures, [hopper]) == f"sm_90 cannot run {architectures}"
assert why_not_run(one, "90-real", []) == "no GPU"
assert why_not_run(two, "90-real", [hopper]) == "needs 2 GPUs"
assert why_not_run(two, "90-real", [hopper, Gpu("b", 75)]) == "sm_75 cannot run 90-real"

assert {cell.base for cell in all_cells()} == {"toolkit", *MATRIX["bases"]}
page = Path(sys.argv[1], "docs/support.md").read_text(encoding="utf-8")
for cell in all_cells():
    assert f"| `{cell.name}` | {cell.base} |" in page, cell.name
