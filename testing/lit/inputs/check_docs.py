"""Prints public names that the reference lacks, messages that no header has, and dead links: check_docs.py SOURCE"""

import re
import sys
from pathlib import Path

source = Path(sys.argv[1])
headers = {
    path.relative_to(source / root).as_posix(): path.read_text(encoding="utf-8")
    for root in ("libcudacxx/include", "cub", "thrust")
    for path in (source / root).rglob("*")
    if path.is_file()
}
code = "".join(headers.values())

names = {f"<{header}>" for header in headers if "__" not in header and "detail" not in header}
names |= set(re.findall(r"\bCCCL_ASYNC_(?!DETAIL)\w+", code))
names |= set(re.findall(r"(?:option|set)\((CCCL_ASYNC_\w+) \"[^$]", (source / "CMakeLists.txt").read_text("utf-8")))
for namespace, body in re.findall(r"^namespace (cuda(?:::\w+)?)\n\{$(.*?)^\} // namespace \1$", code, re.M | re.S):
    names |= {f"{namespace}::{name}" for name in re.findall(r"^using (?:[\w:]+::)?(\w+)", body, re.M)}
assert len(names) > 50
reference = (source / "docs/reference.md").read_text(encoding="utf-8")
faults = [name for name in sorted(names) if not re.search(re.escape(name) + "[`(]", reference)]

joined = re.sub(r'"\s+"', "", code)
for quoted in re.findall(r"^\| (`.*?) \|", (source / "docs/errors.md").read_text(encoding="utf-8"), re.M):
    faults += [f"errors.md: {words}" for words in re.findall(r"`(.*?)`", quoted) if words not in joined]

for page in [*source.glob("*.md"), *source.glob("docs/*.md")]:
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, section in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        titles = (
            re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if section and target.exists() else []
        )
        anchors = ["", *(re.sub(r"[^\w -]", "", title).replace(" ", "-").lower() for title in titles)]
        if not target.exists() or section not in anchors:
            faults.append(f"{page.name}: {path}#{section}")
sys.exit("\n".join(faults) or 0)
