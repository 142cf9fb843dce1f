// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Drives a pool at random. The model reports any use of memory out of stream order, and `claims` any byte that two
// live users share. CCCL_ASYNC_TEST_SEEDS sets how many seeds are tried.

#include "fake_device_test.h"
#include "support/threads.h"

#include <random>

namespace test
{
namespace
{

struct held_block
{
  char* address;
  std::size_t bytes;
  cudaStream_t stream;
};

class claims
{
public:
  // False if a byte is already claimed.
  bool claim(const held_block& block)
  {
    const std::scoped_lock lock{mutex_};
    const auto next      = ends_.lower_bound(block.address);
    const bool free      = (next == ends_.end() || next->first >= block.address + block.bytes)
                           && (next == ends_.begin() || std::prev(next)->second <= block.address);
    ends_[block.address] = block.address + block.bytes;
    return free;
  }

  void give_up(const held_block& block)
  {
    const std::scoped_lock lock{mutex_};
    ends_.erase(block.address);
  }

private:
  std::mutex mutex_;
  std::map<char*, char*> ends_;
};

// One thread's part. Its first streams are shared with all other threads, and its last is its own.
class driver
{
public:
  driver(cuda::mr::stream_pool_ref pool, fake::device& device, std::vector<cudaStream_t> shared, claims& live,
         unsigned seed)
      : pool_(pool)
      , device_(device)
      , streams_(std::move(shared))
      , live_(live)
      , random_(seed)
  {
    streams_.push_back(gpu_.add_stream(*device_.primary));
  }

  void run(int steps)
  {
    const std::vector<void (driver::*)()> actions{
      &driver::allocate, &driver::free_one, &driver::call_repeatedly, &driver::let_work_run,  &driver::replace_stream,
      &driver::capture,  &driver::trim,     &driver::change_setting,  &driver::inject_failure};
    std::discrete_distribution<std::size_t> weights{300, 300, 30, 100, 60, 10, 4, 6, 20};
    for (int step = 0; step < steps; ++step)
    {
      (this->*actions[weights(random_)])();
    }
    while (!held_.empty())
    {
      free_one();
    }
  }

private:
  std::size_t below(std::size_t bound)
  {
    return random_() % bound;
  }

  cudaStream_t any_stream()
  {
    return streams_[below(streams_.size())];
  }

  // Few distinct sizes, so that blocks are often used again. Rarely most of the device.
  std::size_t any_size()
  {
    return below(50) == 0 ? (device_bytes / 4) + (below(4) * mib) : (std::size_t{300} << below(14)) + below(2);
  }

  bool try_allocate(cudaStream_t on, std::size_t bytes)
  {
    const std::size_t alignment = below(8) == 0 ? 4096 : 256;
    void* address               = nullptr;
    const bool sync             = on != streams_.back() && below(20) == 0;
    refusal_of([&] { address = sync ? pool_.allocate_sync(bytes, alignment) : pool_.allocate(on, bytes, alignment); });
    if (address == nullptr)
    {
      return false;
    }
    held_.push_back({static_cast<char*>(address), bytes, on});
    EXPECT_TRUE(live_.claim(held_.back())) << "two live users share a byte";
    EXPECT_TRUE(is_aligned(address, alignment));
    gpu_.use(on, address, bytes);
    return true;
  }

  void free_last()
  {
    const held_block block = held_.back();
    held_.pop_back();
    gpu_.use(block.stream, block.address, block.bytes);
    live_.give_up(block);
    pool_.deallocate(block.stream, block.address, block.bytes);
  }

  void hand_over(held_block& block, cudaStream_t to)
  {
    gpu_.order(block.stream, to);
    block.stream = to;
  }

  void allocate()
  {
    try_allocate(any_stream(), any_size());
  }

  void free_one()
  {
    if (!held_.empty())
    {
      std::swap(held_[below(held_.size())], held_.back());
      if (below(5) == 0)
      {
        hand_over(held_.back(), any_stream());
      }
      free_last();
    }
  }

  // Sometimes often enough to make the block resident.
  void call_repeatedly()
  {
    cudaStream_t on         = any_stream();
    const std::size_t bytes = any_size();
    for (std::size_t calls = below(8) == 0 ? 300 : 3; calls > 0 && try_allocate(on, bytes); --calls)
    {
      free_last();
    }
  }

  void let_work_run()
  {
    below(2) == 0 ? gpu_.finish(any_stream()) : gpu_.progress(any_stream());
  }

  void replace_stream()
  {
    cudaStream_t next = gpu_.add_stream(below(10) == 0 ? gpu_.add_context(device_) : *device_.primary);
    for (held_block& block : held_)
    {
      if (block.stream == streams_.back())
      {
        hand_over(block, next);
      }
    }
    fake::gpu::destroy_stream(std::exchange(streams_.back(), next));
  }

  void capture()
  {
    gpu_.begin_capture(streams_.back());
    if (try_allocate(streams_.back(), kib))
    {
      free_last();
    }
    gpu_.end_capture(streams_.back());
  }

  void trim()
  {
    pool_.trim();
    const auto seen = pool_.statistics();
    EXPECT_LE(seen.in_use_bytes + seen.cached_bytes, seen.peak_bytes);
  }

  void change_setting()
  {
    const bool unusual = below(4) == 0;
    refusal_of<std::runtime_error>([&] {
      switch (below(5))
      {
        case 0:
          pool_.set_retention(below(64) * mib);
          break;
        case 1:
          pool_.set_caching(!unusual);
          break;
        case 2:
          pool_.set_fallback(unusual);
          break;
        case 3:
          pool_.set_strict(unusual && device_.has_pools);
          break;
        default:
          const std::scoped_lock lock{gpu_.mutex};
          device_.delays_allocations = unusual;
      }
    });
  }

  void inject_failure()
  {
    gpu_.fail_after(static_cast<long>(below(40)), below(2) == 0 ? cudaErrorUnknown : cudaErrorMemoryAllocation);
  }

  fake::gpu& gpu_ = fake::gpu::instance();
  cuda::mr::stream_pool_ref pool_;
  fake::device& device_;
  std::vector<cudaStream_t> streams_;
  claims& live_;
  std::mt19937 random_;
  std::vector<held_block> held_;
};

class Property : public EitherDeviceTest
{
protected:
  void run_seeds(int threads, int steps)
  {
    const char* const asked = std::getenv("CCCL_ASYNC_TEST_SEEDS");
    const unsigned seeds    = asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : 6;
    for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed)
    {
      SCOPED_TRACE("seed " + std::to_string(seed));
      run(seed, threads, steps);
    }
  }

  void run(unsigned seed, int threads, int steps)
  {
    cuda::mr::stream_pool subject{device.number};
    const std::vector<cudaStream_t> shared{new_stream(), new_stream(), new_stream()};
    claims live;
    on_threads(threads, [&](int thread) {
      driver{subject, device, shared, live, (seed * 100) + static_cast<unsigned>(thread)}.run(steps);
    });
    gpu.stop_failing();
    EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
    EXPECT_GT(subject.statistics().hits, 0);
    EXPECT_EQ(subject.statistics().in_use_bytes, 0);
    subject.trim();
    EXPECT_EQ(subject.reserved_bytes(), 0);
  }
};
TEST_ON_EITHER_DEVICE(Property);

TEST_P(Property, OneThreadSharesNoByteAndLosesNone)
{
  run_seeds(1, 4000);
}

TEST_P(Property, FourThreadsShareNoByteAndLoseNone)
{
  run_seeds(4, 1000);
}

} // namespace
} // namespace test
