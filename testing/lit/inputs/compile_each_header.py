"""Usage: compile_each_header.py SOURCE_DIRECTORY [--kernels] COMPILER...

Headers with kernels need nvcc, and are compiled only with the option. All others are compiled only without it.
"""

import subprocess
import sys
from pathlib import Path

source, *compiler = sys.argv[1:]
roots = [Path(source, root) for root in ("libcudacxx/include", "cub", "thrust")]
headers = [path.relative_to(root) for root in roots for path in root.rglob("*") if path.is_file()]
kernels = compiler[0] == "--kernels"
headers = [header for header in headers if any(name in str(header) for name in ("one_launch", "deferred")) == kernels]
command = [*compiler[1:], "-x", "cu", "-"] if kernels else [*compiler, "-fsyntax-only", "-x", "c++", "-"]
assert headers
for header in headers:
    print(header, flush=True)
    subprocess.run(command, input=f"#include <{header}>\n".encode(), check=True)
