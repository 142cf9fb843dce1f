"""Builds a PyTorch extension on cccl-async, and counts the tokens that top-p sampling would keep."""

from pathlib import Path
from typing import Any

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent


def build(name: str, includes: list[str], kernels: Path = HERE / "sorted_sums.cu") -> Any:  # noqa: ANN401
    """Returns the extension's namespace in torch.ops."""
    sources = [str(HERE / "operators.cpp"), str(kernels)]
    flags = ["-O3"]
    load(name, sources, flags, flags, extra_include_paths=includes, is_python_module=False)
    return getattr(torch.ops, name)


def main() -> None:
    import cccl_async  # Not at the top, so that `build` also serves a tree that CMake has made.

    operators = build("top_p", [cccl_async.get_include()])
    probabilities = torch.softmax(4 * torch.randn(128_000, device="cuda"), dim=0)
    sums, order = operators.sorted_sums(probabilities)
    print(f"{int((sums < 0.9).sum()) + 1} tokens hold 90% of the probability. The likeliest is {int(order[0])}.")


if __name__ == "__main__":
    main()
