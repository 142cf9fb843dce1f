"""Fills a commit's message with figures from the page that measure.py writes, so that each is written down once."""

import re

from project import ROOT

RESULTS = ROOT / "docs/upstream-results.md"


def with_figures(message: str) -> str:
    """`{before WORK}` is a figure of the row above the commit's own, `{after WORK}` of its own, and so on."""
    page = RESULTS.read_text(encoding="utf-8")
    titles, _, *rows = [[cell.strip() for cell in row.split("|")] for row in re.findall(r"^\|(.*)\|$", page, re.M)]
    names = [row[0] for row in rows]
    subject = message.strip().partition("\n")[0]

    def figure(match: re.Match[str]) -> str:
        if subject not in names:
            raise ValueError(f'{RESULTS.name} has no row "{subject}". Run upstream/measure.py again.')
        own = names.index(subject)
        row = {"before": own - 1, "after": own, "tuned": names.index("tuned stock")}[match[1]]
        return str(rows[row][titles.index(match[2])])

    machine = page.split("\n\n")[1].partition(". Written")[0]
    return re.sub(r"\{(\w+) (.*?)\}", figure, message).replace("{machine}", machine)
