// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/blocks.h"

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <cuda/arena>
#include <cuda/heap>
#include <cuda/kernel_vector>

#include <list>

namespace test
{
namespace
{

template <class T>
using heap_vector = cuda::kernel_vector<T, cuda::mr::heap_ref>;

class KernelVector : public FakeDeviceTest
{
protected:
  void TearDown() override
  {
    const auto now = memory.statistics();
    EXPECT_EQ(now.live_blocks + now.bad_frees, 0U);
    FakeDeviceTest::TearDown();
  }

  cuda::mr::heap memory{mib};
};

// Some arguments are elements of the vector itself.
template <class Vector>
void change(Vector& elements, std::uint64_t random)
{
  using element      = typename Vector::value_type;
  const auto fresh   = [&] { return std::make_shared<std::uint64_t>(random); };
  const auto size    = static_cast<std::ptrdiff_t>(elements.size());
  const auto place   = elements.begin() + static_cast<std::ptrdiff_t>(random >> 40) % (size + 1);
  const auto count   = static_cast<std::size_t>(random >> 20) % 5;
  const element seed = fresh();
  const element& own = elements.empty() ? seed : elements[(random >> 8) % elements.size()];
  const std::array<element, 2> range{own, seed};
  switch (random % 9)
  {
    case 0:
      elements.push_back(own);
      break;
    case 1:
      elements.empty() ? elements.push_back(fresh()) : elements.pop_back();
      break;
    case 2:
      *elements.insert(place, own) = fresh();
      break;
    case 3:
      elements.insert(place, count, own);
      break;
    case 4:
      elements.insert(place, range.begin(), range.end());
      break;
    case 5:
      elements.erase(place, std::min(place + static_cast<std::ptrdiff_t>(count), elements.end()));
      break;
    case 6:
      elements.resize(elements.size() * count / 3, own);
      break;
    case 7:
      elements = Vector(elements);
      break;
    default:
      elements.resize(elements.size() + count);
  }
}

TEST_F(KernelVector, BehavesAsTheStandardOneAndDestroysEveryElement)
{
  using element = std::shared_ptr<std::uint64_t>;
  heap_vector<element> ours{memory.ref()};
  std::vector<element> model;
  const auto same = [](const element& left, const element& right) {
    return left && right ? *left == *right : left == right;
  };
  std::vector<std::weak_ptr<std::uint64_t>> seen;
  for (std::uint64_t step = 0; step < 3000; ++step)
  {
    change(ours, hashed(step));
    change(model, hashed(step));
    ASSERT_TRUE(std::equal(ours.rbegin(), ours.rend(), model.rbegin(), model.rend(), same)) << step;
    seen.insert(seen.end(), ours.begin(), ours.end());
  }
  ours.clear();
  EXPECT_TRUE(std::all_of(seen.begin(), seen.end(), [](const auto& each) { return each.expired(); }));
}

TEST_F(KernelVector, TryMembersChangeNothingWhenThereIsNoRoom)
{
  const cuda::mr::arena small{256};
  cuda::kernel_vector<std::unique_ptr<int>, cuda::mr::arena_ref> pointers{small.ref()};
  auto next = std::make_unique<int>(0);
  while (pointers.try_push_back(std::move(next)))
  {
    next = std::make_unique<int>(static_cast<int>(pointers.size()));
  }
  EXPECT_NE(next, nullptr); // NOLINT(bugprone-use-after-move): a refusal must not take it.
  EXPECT_FALSE(pointers.try_reserve(SIZE_MAX / 8 + 2));
  EXPECT_EQ(pointers.size(), 16U);
  EXPECT_EQ(*pointers.back(), 15);
  EXPECT_DEATH(pointers.resize(SIZE_MAX), "cannot allocate 18446744073709551615 bytes");
}

TEST_F(KernelVector, NestsCopiesAndLeavesItsElementsToTheCaller)
{
  heap_vector<heap_vector<int>> rows{memory.ref(), 3, heap_vector<int>{memory.ref(), {1, 2}}};
  rows[1].insert(rows[1].begin() + 1, {7, 8});
  rows[2] = rows[1];
  rows.erase(rows.begin());
  EXPECT_TRUE(rows[0] == rows[1]);

  const auto kept = rows[0].release();
  rows.clear();
  EXPECT_THAT(std::vector<int>(kept.begin(), kept.end()), ::testing::ElementsAre(1, 7, 8, 2));
  memory.ref().deallocate(kept.data(), kept.size_bytes());
}

TEST_F(KernelVector, AllocatorServesStandardContainers)
{
  std::list<int, cuda::mr::kernel_allocator<int, cuda::mr::heap_ref>> nodes{{1, 2, 3}, memory.ref()};
  EXPECT_EQ(memory.statistics().live_blocks, 3U);
  EXPECT_TRUE(nodes.get_allocator() == heap_vector<char>{memory.ref()}.get_allocator());
}

TEST_F(KernelVector, SequentialSortTakesItsStorageFromTheRef)
{
  const cuda::mr::arena scratch{64 * kib};
  heap_vector<int> keys{memory.ref(), 1000};
  const auto sort_with = [&](auto source) {
    std::generate(keys.begin(), keys.end(), [next = 0U]() mutable { return static_cast<int>(hashed(next++) % 999); });
    thrust::stable_sort(thrust::seq(source), keys.begin(), keys.end());
    EXPECT_TRUE(std::is_sorted(keys.begin(), keys.end()));
  };
  sort_with(scratch.ref());
  EXPECT_GE(scratch.statistics().used_bytes, 4000U);
  sort_with(memory.ref());
  EXPECT_EQ(memory.statistics().live_blocks, 1U);
  const cuda::mr::heap empty{0};
  EXPECT_DEATH(sort_with(empty.ref()), "from a heap of 0 bytes");
}

} // namespace
} // namespace test
