// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_gpu.h"

#include <sys/mman.h>

#include <utility>

namespace fake
{
namespace
{

using lock = std::scoped_lock<std::mutex>;

// Allocations are real memory, so that tests can write to them. They start this far into a page: the driver promises
// no more.
constexpr std::size_t promised_alignment = 256;

} // namespace

gpu& gpu::instance()
{
  static auto* const model = new gpu;
  return *model;
}

device& gpu::add_device(std::size_t total_bytes, bool has_pools)
{
  const lock held{mutex};
  device& added = devices.emplace_back(device{static_cast<int>(devices.size()), has_pools, total_bytes});
  added.primary = &contexts_.emplace_back(context{&added, next_id_++});
  return added;
}

context& gpu::add_context(device& owner)
{
  const lock held{mutex};
  return contexts_.emplace_back(context{&owner, next_id_++});
}

cudaStream_t gpu::add_stream(context& owner)
{
  const lock held{mutex};
  stream& added = streams_.emplace_back();
  added.owner   = &owner;
  added.id      = next_id_++;
  return reinterpret_cast<cudaStream_t>(&added);
}

void gpu::destroy_stream(cudaStream_t handle)
{
  resolve(handle).destroyed = true;
}

void gpu::use(cudaStream_t handle, const void* address, std::size_t bytes)
{
  const lock held{mutex};
  stream& user           = resolve(handle);
  allocation* const used = containing(address, bytes);
  fault_unless(used != nullptr && used->queued_free.on == nullptr, "work uses memory that is not allocated");
  if (used != nullptr && !user.capturing)
  {
    fault_unless(used->last_use.on == &user || used->last_use.passed(), "two streams use one block at once");
    used->last_use = {&user, ++user.queued};
  }
}

void gpu::finish(cudaStream_t handle)
{
  const lock held{mutex};
  stream& target  = resolve(handle);
  target.finished = target.queued;
  complete_frees();
}

void gpu::finish(device& target)
{
  const lock held{mutex};
  drain(target);
}

void gpu::reset(device& target)
{
  const lock held{mutex};
  drain(target);
  for (auto next = allocations.begin(); next != allocations.end();)
  {
    const auto& [address, record] = *next++;
    if (record.owner == &target && record.from == source::cuda_malloc)
    {
      release(const_cast<void*>(address));
    }
  }
  for (auto next = events.begin(); next != events.end();)
  {
    const event* const candidate = *next++;
    if (candidate->owner == target.primary)
    {
      events.erase(candidate);
      delete candidate;
    }
  }
  for (stream& candidate : streams_)
  {
    candidate.destroyed = candidate.destroyed || candidate.owner == target.primary;
  }
  target.primary->id = next_id_++;
}

void gpu::begin_capture(cudaStream_t handle)
{
  const lock held{mutex};
  resolve(handle).capturing = true;
  ++open_captures;
}

void gpu::end_capture(cudaStream_t handle)
{
  const lock held{mutex};
  resolve(handle).capturing = false;
  --open_captures;
}

void gpu::destroy_graph(cudaStream_t captured_on)
{
  const lock held{mutex};
  for (const auto& [notify, argument] : std::exchange(resolve(captured_on).graph_callbacks, {}))
  {
    notify(argument);
  }
}

allocation gpu::describe(const void* address)
{
  const lock held{mutex};
  const allocation* const found = containing(address, 1);
  return found != nullptr ? *found : allocation{};
}

std::vector<std::string> gpu::take_faults()
{
  const lock held{mutex};
  return std::exchange(faults_, {});
}

void gpu::fail_after(long successes, cudaError_t status)
{
  failure_             = status;
  calls_until_failure_ = successes;
}

bool gpu::stop_failing()
{
  return calls_until_failure_.exchange(-1) < 0;
}

cudaError_t gpu::injected()
{
  const bool due = calls_until_failure_.load(std::memory_order_relaxed) >= 0 && calls_until_failure_.fetch_sub(1) == 0;
  return due ? failure_.load() : cudaSuccess;
}

stream& gpu::resolve(cudaStream_t handle)
{
  return *reinterpret_cast<stream*>(handle);
}

void* gpu::allocate(device& owner, std::size_t bytes, source from)
{
  if (bytes > owner.total_bytes - owner.used_bytes)
  {
    return nullptr;
  }
  owner.used_bytes += bytes;
  void* const pages    = mmap(nullptr, bytes + promised_alignment, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  void* const address  = static_cast<char*>(pages) + promised_alignment;
  allocations[address] = {&owner, bytes, from, {}, {}};
  return address;
}

void gpu::release(void* address)
{
  const allocation& record = allocations.at(address);
  record.owner->used_bytes -= record.bytes;
  munmap(static_cast<char*>(address) - promised_alignment, record.bytes + promised_alignment);
  allocations.erase(address);
}

void gpu::drain(device& target)
{
  for (stream& candidate : streams_)
  {
    if (candidate.owner->owner == &target)
    {
      candidate.finished = candidate.queued;
    }
  }
  complete_frees();
}

void gpu::fault_unless(bool holds, const char* otherwise)
{
  if (!holds)
  {
    faults_.emplace_back(otherwise);
  }
}

void gpu::complete_frees()
{
  for (auto next = allocations.begin(); next != allocations.end();)
  {
    const auto& [address, record] = *next++;
    if (record.queued_free.on != nullptr && record.queued_free.passed())
    {
      release(const_cast<void*>(address));
    }
  }
}

allocation* gpu::containing(const void* address, std::size_t bytes)
{
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin())
  {
    return nullptr;
  }
  auto& [start, record] = *--after;
  return static_cast<const char*>(address) + bytes <= static_cast<const char*>(start) + record.bytes ? &record
                                                                                                     : nullptr;
}

} // namespace fake
