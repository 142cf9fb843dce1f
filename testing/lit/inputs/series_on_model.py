"""Writes headers that put a checkout of the series on the model of the CUDA runtime: series_on_model.py DIRECTORY"""

import re
import sys
from pathlib import Path

model = (Path(__file__).resolve().parents[2] / "host/fake/fake_runtime.h").read_text(encoding="utf-8")
calls = sorted(set(re.findall(r"^\w.* (\w+)\(", model, re.MULTILINE)))
headers = {
    "cuda/__cccl_async/config.h": ["#define CCCL_ASYNC_DETAIL_ABI model"],
    "cuda/__stream_order/cuda_calls.h": [
        '#include "fake/fake_runtime.h"',
        "namespace cuda::__cudart {",
        "using __context = ::fake::context*;",
        *(f"inline constexpr auto& __{call} = ::cccl_async::model::runtime::{call};" for call in calls),
        "}",
    ],
}
for name, lines in headers.items():
    file = Path(sys.argv[1], name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(["#pragma once", *lines, ""]), encoding="utf-8")
