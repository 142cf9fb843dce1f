// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What every resource promises. A test is one resource, since a process is slow to start on a GPU.

#include "subjects.h"
#include "support/refusal.h"
#include "support/sizes.h"
#include "support/threads.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace test
{
namespace
{

using ::testing::HasSubstr;

void call(platform& on, const subject& resource, cudaStream_t stream, std::size_t bytes, unsigned char value)
{
  void* const block = resource.allocate(stream, bytes, 256);
  on.fill(stream, block, bytes, value);
  on.expect(stream, block, std::min(bytes, kib), value);
  resource.deallocate(stream, block, bytes, 256);
}

void zero_bytes_give_null_which_can_be_freed(platform& on, const subject& resource)
{
  cudaStream_t stream = on.new_stream();
  EXPECT_EQ(resource.allocate(stream, 0, 256), nullptr);
  resource.deallocate(stream, nullptr, 0, 256);
}

void live_blocks_are_aligned_and_keep_their_contents(platform& on, const subject& resource)
{
  cudaStream_t stream = on.new_stream();
  const auto bytes_of = [](unsigned index) { return 1 + (std::size_t{index} * index * 97); };
  std::vector<void*> blocks;
  for (unsigned char index = 0; index <= 20; ++index)
  {
    blocks.push_back(resource.allocate(stream, bytes_of(index), std::size_t{1} << index));
    EXPECT_TRUE(is_aligned(blocks.back(), std::size_t{1} << index));
    on.fill(stream, blocks.back(), bytes_of(index), index);
  }
  EXPECT_GE(resource.bytes_in_use(), bytes_of(20));
  for (unsigned char index = 0; index <= 20; ++index)
  {
    on.expect(stream, blocks[index], bytes_of(index), index);
    resource.deallocate(stream, blocks[index], bytes_of(index), std::size_t{1} << index);
  }
}

void bad_requests_are_refused_and_harm_nothing(platform& on, const subject& resource)
{
  cudaStream_t stream = on.new_stream();
  call(on, resource, stream, kib, 1);
  EXPECT_THAT(refusal_of([&] { return resource.allocate(stream, kib, 48); }), HasSubstr("not a power of two"));
  EXPECT_THAT(refusal_of([&] { return resource.allocate(stream, SIZE_MAX - 100, 4096); }), HasSubstr("overflows"));
  EXPECT_THAT(refusal_of([&] { return resource.allocate(stream, 4096 * gib, 256); }),
              HasSubstr("cannot allocate 4.0 TiB"));
  call(on, resource, stream, kib, 2);
}

// Leaves a block freed, with work queued that needs its contents.
void free_while_busy(platform& on, const subject& resource, cudaStream_t allocating, cudaStream_t freeing)
{
  void* const block = resource.allocate(allocating, kib, 256);
  on.fill(allocating, block, kib, 1);
  on.order(allocating, freeing);
  on.delay(freeing);
  on.expect(freeing, block, kib, 1);
  resource.deallocate(freeing, block, kib, 256);
}

void busy_block_is_not_overwritten_from_another_stream(platform& on, const subject& resource)
{
  cudaStream_t first  = on.new_stream();
  cudaStream_t second = on.new_stream();
  free_while_busy(on, resource, first, first);
  call(on, resource, second, kib, 2);
  on.finish();
  free_while_busy(on, resource, first, second);
  call(on, resource, first, kib, 2);
}

void synchronous_block_is_ready_for_any_stream(platform& on, const subject& resource)
{
  if (!resource.has_synchronous_pair)
  {
    return;
  }
  cudaStream_t busy  = on.new_stream();
  cudaStream_t other = on.new_stream();
  free_while_busy(on, resource, busy, busy);
  for (const std::size_t bytes : {kib, kib + 1})
  {
    void* const block = resource.allocate({}, bytes, 512);
    EXPECT_TRUE(is_aligned(block, 512));
    on.fill(other, block, bytes, 2);
    on.expect(other, block, bytes, 2);
    on.finish();
    resource.deallocate({}, block, bytes, 512);
  }
}

void freed_memory_serves_again(platform& on, const subject& resource)
{
  cudaStream_t stream = on.new_stream();
  for (int turn = 0; turn < 100; ++turn)
  {
    void* const all = resource.allocate(stream, subject_kind::least_capacity, 256);
    on.fill(stream, all, kib, 1);
    resource.deallocate(stream, all, subject_kind::least_capacity, 256);
  }
}

void threads_get_blocks_of_their_own(platform& on, const subject& resource)
{
  const std::vector<cudaStream_t> streams{on.new_stream(), on.new_stream()};
  on_threads(4, [&](int thread) {
    for (std::size_t turn = 0; turn < 100; ++turn)
    {
      call(on, resource, streams[turn % 2], kib << (turn % 5), static_cast<unsigned char>(thread));
    }
  });
}

class Conformance : public ::testing::TestWithParam<subject_kind>
{};

TEST_P(Conformance, KeepsEveryPromise)
{
  const std::unique_ptr<platform> on = platform::open();
  if (on == nullptr)
  {
    GTEST_SKIP() << "no GPU";
  }
  bool ran = false;
  for (const auto promise :
       {zero_bytes_give_null_which_can_be_freed, live_blocks_are_aligned_and_keep_their_contents,
        bad_requests_are_refused_and_harm_nothing, busy_block_is_not_overwritten_from_another_stream,
        synchronous_block_is_ready_for_any_stream, freed_memory_serves_again, threads_get_blocks_of_their_own})
  {
    GetParam().with(*on, [&](const subject& resource) {
      const std::size_t before = resource.bytes_in_use();
      promise(*on, resource);
      on->finish();
      EXPECT_EQ(resource.bytes_in_use(), before);
      ran = true;
    });
  }
  if (!ran)
  {
    GTEST_SKIP() << "no memory pools";
  }
}

INSTANTIATE_TEST_SUITE_P(, Conformance, ::testing::ValuesIn(every_subject()),
                         [](const auto& kind) { return kind.param.name; });

} // namespace
} // namespace test
