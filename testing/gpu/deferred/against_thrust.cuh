// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes a deferred call and Thrust's own on the host, on the same random input, and compares every byte.

#pragma once

#include "gpu/support/gpu_test.h"
#include "gpu/support/sample_types.cuh"

#include <thrust/system/cuda/deferred.h>

#include <cstring>
#include <optional>
#include <vector>

namespace test
{

namespace deferred = thrust::cuda::deferred;
using thrust::cuda::deferred_range;

// `in` has runs of any length, and `more` has none. The outputs start with a pattern.
template <class In, class Out>
struct on_device
{
  deferred_range<In*> in;
  deferred_range<In*> more;
  deferred_range<Out*> out;
  deferred_range<Out*> other_out;
  std::size_t* out_size;
  std::size_t* other_size;
};

template <class In, class Out>
struct on_host
{
  In* in;
  In* end;
  In* more;
  Out* out;
  Out* other_out;
  std::size_t& out_size;
  std::size_t& other_size;

  [[nodiscard]] std::size_t size() const
  {
    return static_cast<std::size_t>(end - in);
  }

  void ends_at(const Out* last) const
  {
    out_size = static_cast<std::size_t>(last - out);
  }
};

// Enough tiles that blocks draw tickets, and that the ring of their values turns, on a large device.
inline constexpr std::size_t very_many = 9'000'001;

class DeferredAlgorithm : public GpuTest
{
protected:
  // Each size is tried eagerly, in a replay of one graph, and eagerly with outputs that are too small.
  template <class In, class Out = In, class Call, class Reference>
  void expect_as_thrust(Call call, Reference reference, std::size_t most = 700'001, values kind = values::any_bits)
  {
    const std::size_t bound = under_a_tool() ? 12'000 : most;
    const auto memory       = allocate(bound, std::max(sizeof(In), sizeof(Out)));
    const auto operands     = [&](std::size_t out_bound) {
      auto* const sizes = memory->template at<std::size_t>(4);
      return on_device<In, Out>{{memory->template at<In>(0), bound, sizes},
                                {memory->template at<In>(1), bound, sizes},
                                {memory->template at<Out>(2), out_bound, sizes + 1},
                                {memory->template at<Out>(3), out_bound, sizes + 2},
                                sizes + 1,
                                sizes + 2};
    };
    cuda::mr::workspace storage{(3 * memory->column) + mib};
    const graph replayed{stream, [&] { call(thrust::cuda::par_nosync(storage).on(stream), operands(bound)); }};
    const auto eagerly = [&](std::size_t out_bound) {
      return [&, out_bound] { call(thrust::cuda::par_nosync.on(stream), operands(out_bound)); };
    };

    for (const std::size_t size : sizes_up_to(bound))
    {
      SCOPED_TRACE(testing::Message{} << size << " elements of " << sizeof(In) << " bytes");
      const std::size_t count = std::min(size, bound);
      const image before      = random_input<In>(size, count, std::max(sizeof(In), sizeof(Out)), kind);
      image expected          = before;
      In* const in            = expected.template at<In>(0);
      reference(on_host<In, Out>{in, in + count, expected.template at<In>(1), expected.template at<Out>(2),
                                 expected.template at<Out>(3), expected.sizes[1], expected.sizes[2]});
      ASSERT_EQ(difference(*memory, before, expected, eagerly(bound)), "") << "eagerly";
      ASSERT_EQ(difference(*memory, before, expected, [&] { replayed.launch(stream); }), "") << "in a replay";
      const std::size_t room = (count / 3) + 1;
      for (std::size_t column = 2; column < 4; ++column)
      {
        std::fill(expected.columns.at(column).begin() + static_cast<std::ptrdiff_t>(room * sizeof(Out)),
                  expected.columns.at(column).end(), pattern);
      }
      ASSERT_EQ(difference(*memory, before, expected, eagerly(room)), "") << "with room for " << room;
    }
  }

private:
  static constexpr char pattern       = 0x5A;
  static constexpr std::size_t margin = 300; // Of elements, which show an overrun.

  struct image
  {
    std::array<std::vector<char>, 4> columns;
    std::array<std::size_t, 3> sizes;

    template <class T>
    T* at(std::size_t index)
    {
      return reinterpret_cast<T*>(columns.at(index).data());
    }
  };

  // The four columns, and then the sizes.
  struct device_memory
  {
    std::size_t column;
    thrust::cuda::stream_vector<char> bytes;

    template <class T>
    T* at(std::size_t index)
    {
      return reinterpret_cast<T*>(bytes.data().get() + (index * column));
    }
  };

  std::unique_ptr<device_memory> allocate(std::size_t bound, std::size_t element)
  {
    const std::size_t column = cuda::round_up((bound + margin) * element, std::size_t{256});
    return std::make_unique<device_memory>(device_memory{column, {(4 * column) + 256, thrust::cuda::no_init, stream}});
  }

  // The last is above the bound. Small ones follow large ones, to find what those have left behind.
  std::vector<std::size_t> sizes_up_to(std::size_t bound)
  {
    std::vector<std::size_t> chosen{bound + 5, 0, 1, 33, 257};
    for (int more = 0; more < (under_a_tool() ? 1 : 8); ++more)
    {
      const double most = std::log2(static_cast<double>(std::min<std::size_t>(bound, 1'200'000)));
      chosen.push_back(static_cast<std::size_t>(std::exp2(std::uniform_real_distribution<>{8, most}(random_))));
    }
    chosen.insert(chosen.end(), {3840, 3841, 8192, 2});
    return chosen;
  }

  template <class In>
  image random_input(std::size_t size, std::size_t count, std::size_t element, values kind)
  {
    constexpr std::array masks{~0ULL, ~0ULL, ~0ULL, 0xFFULL, 0xFF00'0000'00FF'FF07ULL, 0ULL};
    const unsigned long long varying_bits = size > count ? ~0ULL : masks.at(random_() % masks.size());
    const unsigned long long usual_run    = 1ULL << (random_() % 2 * (random_() % (size > count ? 4 : 15)));
    image made{{}, {size, 77, 77}};
    made.columns.fill(std::vector<char>((count + margin) * element, pattern));
    In value = random_value<In>(random_, kind, varying_bits);
    for (std::size_t index = 0; index < count; ++index)
    {
      value                 = random_() % usual_run == 0 ? random_value<In>(random_, kind, varying_bits) : value;
      made.at<In>(0)[index] = value;
      made.at<In>(1)[index] = random_value<In>(random_, kind, ~0ULL);
    }
    return made;
  }

  // Empty if there is none.
  std::string difference(device_memory& memory, const image& before, const image& expected,
                         const std::function<void()>& run)
  {
    const auto copy = [&](void* to, const void* from, std::size_t bytes) {
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
      check(cudaStreamSynchronize(stream));
    };
    for (std::size_t index = 0; index < 4; ++index)
    {
      copy(memory.at<char>(index), before.columns.at(index).data(), before.columns.at(index).size());
    }
    copy(memory.at<char>(4), before.sizes.data(), sizeof(before.sizes));
    run();
    std::array<std::size_t, 3> sizes{};
    copy(sizes.data(), memory.at<char>(4), sizeof(sizes));
    if (sizes != expected.sizes)
    {
      return "sizes " + testing::PrintToString(sizes) + " for " + testing::PrintToString(expected.sizes);
    }
    std::vector<char> found(before.columns[0].size());
    for (std::size_t index = 0; index < 4; ++index)
    {
      copy(found.data(), memory.at<char>(index), found.size());
      if (found != expected.columns.at(index))
      {
        const auto at = std::mismatch(found.begin(), found.end(), expected.columns.at(index).begin()).first;
        return "column " + std::to_string(index) + ", byte " + std::to_string(at - found.begin());
      }
    }
    return "";
  }

  // Fixed, unless --gtest_random_seed says otherwise.
  std::mt19937_64 random_{static_cast<unsigned>(::testing::GTEST_FLAG(random_seed))};
};

} // namespace test
