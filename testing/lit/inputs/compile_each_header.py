"""Usage: compile_each_header.py SOURCE_DIRECTORY COMPILER..."""

import subprocess
import sys
from pathlib import Path

source, *compiler = sys.argv[1:]
roots = [Path(source, root) for root in ("libcudacxx/include", "cub", "thrust")]
headers = [path.relative_to(root) for root in roots for path in root.rglob("*") if path.is_file()]
assert headers
for header in headers:
    print(header, flush=True)
    subprocess.run([*compiler, "-fsyntax-only", "-x", "c++", "-"], input=f"#include <{header}>\n".encode(), check=True)
