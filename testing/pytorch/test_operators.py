"""Runs the example's operator under PyTorch: test_operators.py TREE_INCLUDE. Exits with 77 without PyTorch or a GPU."""

import importlib.util
import sys
import unittest
from pathlib import Path

if importlib.util.find_spec("torch") is None:
    sys.exit(77)

import torch

if not torch.cuda.is_available():
    sys.exit(77)

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/pytorch"))
from top_p import build

operators = build("tested", [sys.argv.pop(1)])
SIZES = (0, 1, 1000, 100_000, 3_000_000)


def weights_of(count):
    """Whole numbers whose every partial sum is exact."""
    return torch.randint(0, 5, (count,), device="cuda").float()


class Operator(unittest.TestCase):
    def setUp(self):
        operators.release_memory()

    def expect_right(self, weights, result):
        values, order = torch.sort(weights, descending=True, stable=True)
        self.assertTrue(torch.equal(result[0], values.cumsum(0)))
        self.assertTrue(torch.equal(result[1], order.int()))

    def test_a_graph_replays_beside_eager_calls_even_if_it_holds_the_first_call(self):
        for count in SIZES[1:]:
            weights = weights_of(count)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                result = operators.sorted_sums(weights)
            for _ in range(3):
                weights.copy_(weights_of(count))
                other = weights_of(count)
                side = torch.cuda.Stream()
                side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(side):
                    graph.replay()
                self.expect_right(other, operators.sorted_sums(other))
                torch.cuda.synchronize()
                self.expect_right(weights, result)
                operators.release_memory()
                torch.cuda.empty_cache()

    def test_bad_input_is_refused_by_name(self):
        with self.assertRaisesRegex(RuntimeError, "float32 tensor on a GPU"):
            operators.sorted_sums(torch.ones(3))

    def test_lack_of_memory_is_pytorchs_own_error_and_passes(self):
        weights = torch.zeros(2**26, device="cuda")
        torch.cuda.empty_cache()
        room = torch.cuda.memory_reserved() + 3 * weights.nbytes  # For the outputs, and for half of the sort's storage.
        torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
        try:
            with self.assertRaises(torch.OutOfMemoryError):
                operators.sorted_sums(weights)
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
        self.expect_right(weights, operators.sorted_sums(weights))

    def test_memory_shows_in_pytorchs_statistics_and_is_nobody_elses(self):
        def beyond_pytorch():
            torch.cuda.synchronize()
            free, total = torch.cuda.mem_get_info()
            return total - free - torch.cuda.memory_reserved()

        weights = weights_of(3_000_000)
        operators.sorted_sums(weights)  # Loads the kernels.
        operators.release_memory()
        allocated, others = torch.cuda.memory_allocated(), beyond_pytorch()
        operators.sorted_sums(weights)
        self.assertGreater(torch.cuda.memory_allocated(), allocated + 2 * weights.nbytes)
        self.assertLess(beyond_pytorch(), others + weights.nbytes)
        operators.release_memory()
        self.assertEqual(torch.cuda.memory_allocated(), allocated)

    def test_side_streams_are_followed_and_never_waited_for(self):
        streams = [torch.cuda.default_stream(), *(torch.cuda.Stream() for _ in range(3))]
        for count in SIZES:
            for is_warm in (False, True, True):
                calls = []
                for stream in streams:
                    with torch.cuda.stream(stream):
                        torch.cuda._sleep(100_000_000)
                        weights = weights_of(count)
                        calls.append((weights, operators.sorted_sums(weights)))
                        self.assertFalse(is_warm and stream.query())
                torch.cuda.synchronize()
                for weights, result in calls:
                    self.expect_right(weights, result)


if __name__ == "__main__":
    unittest.main()
