// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes a call with our kernels and with stock's, on the same random input, and compares every byte.

#pragma once

#include "gpu/support/gpu_test.h"
#include "gpu/support/runtime_spy.h"
#include "gpu/support/sample_types.cuh"

#include <thrust/execution_policy.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

namespace test
{

// `in` has runs of any length, `more` has none, and the outputs start with a pattern.
template <class In, class Out = In>
struct ranges
{
  In* in;
  In* end;
  In* more;
  Out* out;
  Out* other_out;
};

struct expectation
{
  values kind       = values::any_bits;
  int least_in_one  = 1;
  int most_in_one   = 20'000; // On any device, and for any type.
  int most_elements = 3'000'000;
};

class OneLaunch : public GpuTest
{
protected:
  // `call(policy, ranges)` returns something whose bytes are compared too.
  template <class In, class Out = In, class Call>
  void expect_as_stock(Call call, expectation expected = {})
  {
    for (const int count : sizes(under_a_tool() ? 12'000 : expected.most_elements))
    {
      SCOPED_TRACE(testing::Message{} << count << " elements of " << sizeof(In) << " bytes");
      const std::size_t column =
        ((static_cast<std::size_t>(count) + 8) * std::max(sizeof(In), sizeof(Out)) + 255) & ~255U;
      const std::size_t skew        = random_() % 2 * (random_() % 4);
      const std::vector<char> input = make_input<In>(count, column, skew, expected.kind);

      void* address = nullptr;
      check(cudaMalloc(&address, input.size()));
      const std::unique_ptr<char, decltype(&cudaFree)> memory{static_cast<char*>(address), &cudaFree};
      const auto at = [&](std::size_t index) { return memory.get() + (index * column); };
      In* const in  = reinterpret_cast<In*>(at(0)) + skew;
      const ranges<In, Out> on_device{in, in + count, reinterpret_cast<In*>(at(1)),
                                      reinterpret_cast<Out*>(at(2)) + skew, reinterpret_cast<Out*>(at(3))};

      int launches       = 0;
      const auto outcome = [&](auto policy) {
        check(cudaMemcpyAsync(memory.get(), input.data(), input.size(), cudaMemcpyHostToDevice, stream));
        const runtime_spy spy;
        const std::array result{call(policy, on_device)};
        launches = spy.launches;
        std::vector<char> all(input.size() + sizeof(result));
        std::memcpy(&all[input.size()], static_cast<const void*>(result.data()), sizeof(result));
        check(cudaMemcpyAsync(all.data(), memory.get(), input.size(), cudaMemcpyDeviceToHost, stream));
        check(cudaStreamSynchronize(stream));
        return all;
      };
      const std::vector<char> stock = outcome(thrust::cuda::par.on(stream));
      const std::vector<char> ours  = outcome(thrust::cuda::par_nosync.on(stream));
      const auto differs_at =
        static_cast<std::size_t>(std::mismatch(stock.begin(), stock.end(), ours.begin()).first - stock.begin());
      ASSERT_EQ(differs_at, stock.size()) << "column " << differs_at / column << ", byte " << differs_at % column;
      if (count >= expected.least_in_one && count <= expected.most_in_one)
      {
        ASSERT_EQ(launches, 1);
      }
    }
  }

private:
  std::vector<int> sizes(int most)
  {
    std::vector<int> chosen{0, 1, 2, 31, 32, 33, 127, 129, 2304, 2305, 4096, 4097, 8192, 9001, 65'536, 67'585, 400'000};
    for (int more = 0; more < 12; ++more)
    {
      chosen.push_back(static_cast<int>(std::exp2(std::uniform_real_distribution<>{8, 20}(random_))));
    }
    chosen.insert(chosen.end(), {600'000, 1'000'001, 2'100'000, 2'650'000, 8'000'001});
    chosen.erase(std::remove_if(chosen.begin(), chosen.end(), [&](int size) { return size > most; }), chosen.end());
    return chosen;
  }

  template <class In>
  std::vector<char> make_input(int count, std::size_t column, std::size_t skew, values kind)
  {
    // Whole bytes that never vary let a sort leave out passes. The top bit alone gives both zeroes.
    constexpr std::array masks{~0ULL, ~0ULL, ~0ULL, 0xFFULL, 0xFF00'0000'00FF'FF07ULL, 0x8000'0000'8000'8000ULL, 0ULL};
    const unsigned long long varying_bits = masks.at(random_() % masks.size());
    const unsigned long long usual_run    = 1ULL << (random_() % 2 * (random_() % 15));

    std::vector<char> input(4 * column, 0x5A);
    In value = random_value<In>(random_, kind, varying_bits);
    for (std::size_t index = 0; index < static_cast<std::size_t>(count); ++index)
    {
      value         = random_() % usual_run == 0 ? random_value<In>(random_, kind, varying_bits) : value;
      const In more = random_value<In>(random_, kind, ~0ULL);
      std::memcpy(&input[(skew + index) * sizeof(In)], &value, sizeof(In));
      std::memcpy(&input[column + (index * sizeof(In))], &more, sizeof(In));
    }
    return input;
  }

  // Fixed, unless --gtest_random_seed says otherwise.
  std::mt19937_64 random_{static_cast<unsigned>(::testing::GTEST_FLAG(random_seed))};
};

} // namespace test
