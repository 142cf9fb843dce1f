"""Fills a commit's message with figures from the pages of results, so that each is written down once."""

import re

from project import ROOT

RESULTS = ROOT / "docs/results.md"


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip("|").split("|")]


def figure(page: str, query: str) -> str:
    """The query is the first cells of a row and then a column's title, separated by `|`."""
    *row, column = cells_of(query)
    for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE):
        titles, *rows = map(cells_of, table.splitlines())
        for cells in rows:
            if column in titles and cells[: len(row)] == row:
                return cells[titles.index(column)].split()[0]
    raise ValueError(f"{RESULTS.name} has no figure for {{{query}}}.")


def with_figures(message: str) -> str:
    page = RESULTS.read_text(encoding="utf-8")
    machine = page.split("\n\n")[1].partition(". Written")[0] + ", before this code was ported"
    return re.sub(r"\{(.*?)\}", lambda match: machine if match[1] == "machine" else figure(page, match[1]), message)
