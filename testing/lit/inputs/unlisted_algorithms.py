"""Prints the algorithms of a Thrust that a page does not name: unlisted_algorithms.py INCLUDE_DIRECTORY PAGE"""

import re
import sys
from pathlib import Path

NOT_ALGORITHMS = {"free", "get_per_device_resource", "get_temporary_buffer", "malloc", "return_temporary_buffer"}

include, page = map(Path, sys.argv[1:])
source = "".join(header.read_text(encoding="utf-8") for header in include.glob("thrust/*.h"))
algorithms = set(re.findall(r"(\w+)\(\s*const (?:thrust::)?detail::execution_policy_base", source)) - NOT_ALGORITHMS
assert len(algorithms) > 80
unlisted = algorithms - set(re.findall(r"`(\w+)`", page.read_text(encoding="utf-8")))
sys.exit(" ".join(sorted(unlisted)) or 0)
