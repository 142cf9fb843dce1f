"""Times the example's PyTorch operator, and prints JSON lines: operator_benchmark.py OUR_INCLUDE STOCK_INCLUDE..."""

import json
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import torch

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "examples/pytorch"))
from top_p import build  # noqa: E402

Call = Callable[[], object]
SIZES = (1_000, 32_000, 128_000, 1_280_000, 12_800_000)


def seconds_for(call: Call, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    torch.cuda.current_stream().synchronize()
    return (time.perf_counter() - start) / count


def step(call: Call) -> float:
    seconds_for(call, 1)
    return sum(seconds_for(call, 1) for _ in range(8)) / 8


def queue(call: Call) -> float:
    seconds_for(call, 1)
    return seconds_for(call, 32)


def cold(release: Call, call: Call) -> float:
    release()
    torch.cuda.empty_cache()
    return seconds_for(call, 1)


def print_row(name: str, loop: Callable[[Call], float], size: int, contenders: dict[str, Call]) -> None:
    samples: dict[str, list[float]] = {contender: [] for contender in contenders}
    rounds, deadline = 0, time.monotonic() + 0.5
    while rounds < 9 or time.monotonic() < deadline:
        rounds += 1
        for contender in random.sample(list(contenders), len(contenders)):
            samples[contender].append(loop(contenders[contender]))
    microseconds = {contender: 1e6 * median(seconds) for contender, seconds in samples.items()}
    row = {"loop": name, "call": "operator", "size": size, "rounds": rounds, "driver_allocations": 0}
    print(json.dumps(row | {"microseconds": microseconds}), flush=True)


def in_pytorch(weights: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    values, order = torch.sort(weights, descending=True, stable=True)
    return values.cumsum(0), order


def main() -> None:
    ours, *stock = sys.argv[1:]
    with ThreadPoolExecutor() as pool:
        builds = {
            "stock": pool.submit(build, "stock", stock),
            "stock, attached": pool.submit(build, "attached", stock, HERE / "attached_sums.cu"),
            "ours": pool.submit(build, "ours", [ours]),
        }
    extensions = {name: built.result() for name, built in builds.items()}
    with torch.cuda.stream(torch.cuda.Stream()):
        for size in SIZES:
            weights = torch.rand(size, device="cuda")
            calls: dict[str, Call] = {name: partial(each.sorted_sums, weights) for name, each in extensions.items()}
            for name, extension in extensions.items():
                if not torch.equal(extension.sorted_sums(weights)[1], in_pytorch(weights)[1].int()):
                    sys.exit(f"{name} gives another order than PyTorch.")
            calls["PyTorch"] = partial(in_pytorch, weights)
            print_row("cold", partial(cold, extensions["ours"].release_memory), size, calls)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                calls["stock, attached"]()
            for name, loop in (("step", step), ("queue", queue)):
                print_row(name, loop, size, calls | {"graph": graph.replay})


if __name__ == "__main__":
    main()
