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

void release_over_threshold(pool& waited_for)
{
  const std::size_t reserved = waited_for.reserved_bytes();
  waited_for.idle_bytes -= std::min(waited_for.idle_bytes, reserved - std::min(reserved, waited_for.release_threshold));
}

} // namespace

range_log& ranges()
{
  static thread_local range_log log;
  return log;
}

gpu& gpu::instance()
{
  static auto* const model = new gpu;
  return *model;
}

device& gpu::add_device(std::size_t total_bytes, bool has_pools)
{
  const lock held{mutex};
  device& added     = devices.emplace_back();
  added.number      = static_cast<int>(devices.size()) - 1;
  added.has_pools   = has_pools;
  added.total_bytes = total_bytes;
  added.primary     = &contexts_.emplace_back(context{&added, next_id_++});
  return added;
}

context& gpu::add_context(device& owner, context_kind kind)
{
  const lock held{mutex};
  return contexts_.emplace_back(context{&owner, next_id_++, kind});
}

void gpu::destroy_context(context& ended)
{
  const lock held{mutex};
  drain(ended);
  ended.destroyed = true;
}

cudaStream_t gpu::add_stream(context& owner)
{
  const lock held{mutex};
  return make_stream(owner);
}

cudaStream_t gpu::make_stream(context& owner)
{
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
  if (used == nullptr)
  {
    return;
  }
  const auto* const first = static_cast<const char*>(address);
  const work next{first, first + bytes, user.capture, {&user, ++user.queued}};
  fault_unless(next.capture != 0 || used->ready.precedes(user), "work overtakes the allocation of its memory");
  const auto is_settled = [&](const work& earlier) {
    const bool same_timeline = earlier.capture == next.capture;
    fault_unless(!same_timeline || earlier.last <= next.first || next.last <= earlier.first
                   || earlier.queued.precedes(user),
                 "two streams use one block at once");
    return earlier.queued.passed() || (same_timeline && next.first <= earlier.first && earlier.last <= next.last);
  };
  used->uses.erase(std::remove_if(used->uses.begin(), used->uses.end(), is_settled), used->uses.end());
  used->uses.push_back(next);
}

void gpu::order(cudaStream_t earlier, cudaStream_t later)
{
  const lock held{mutex};
  follow(resolve(later), now_on(resolve(earlier)));
}

void gpu::finish(cudaStream_t handle)
{
  const lock held{mutex};
  advance(now_on(resolve(handle)), true);
}

void gpu::progress(cudaStream_t handle)
{
  const lock held{mutex};
  advance(now_on(resolve(handle)), false);
}

void gpu::finish(device& target)
{
  const lock held{mutex};
  drain(*target.primary);
  for (pool& made : target.pools)
  {
    made.idle_bytes += std::exchange(made.unseen_bytes, 0);
    release_over_threshold(made);
  }
}

void gpu::reset(device& target)
{
  const lock held{mutex};
  drain(*target.primary);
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
  target.own_streams = 0;
  target.primary->id = next_id_++;
}

void gpu::begin_capture(cudaStream_t handle)
{
  const lock held{mutex};
  resolve(handle).capture = next_id_++;
  ++open_captures;
}

void gpu::fork_capture(cudaStream_t from, cudaStream_t to)
{
  order(from, to);
  resolve(to).capture = resolve(from).capture.load();
}

void gpu::end_capture(cudaStream_t handle)
{
  const lock held{mutex};
  const id_type ended = resolve(handle).capture;
  for (stream& candidate : streams_)
  {
    if (candidate.capture == ended)
    {
      candidate.capture = 0;
    }
  }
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

void gpu::destroy_graph_unannounced(cudaStream_t captured_on)
{
  const lock held{mutex};
  const auto callbacks = std::exchange(resolve(captured_on).graph_callbacks, {});
  late_callbacks.insert(late_callbacks.end(), callbacks.begin(), callbacks.end());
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
  owner.graph_bytes += from == source::graph ? bytes : 0;
  void* const pages    = mmap(nullptr, bytes + promised_alignment, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  void* const address  = static_cast<char*>(pages) + promised_alignment;
  allocations[address] = {&owner, bytes, from, nullptr, {}, {}, {}};
  return address;
}

void* gpu::allocate(pool& from, std::size_t bytes, stream& on)
{
  on.has_used_a_pool = true;
  // A free that is queued on the same stream serves at once.
  const auto reused = std::find_if(queued_frees_.begin(), queued_frees_.end(), [&](const void* address) {
    const allocation& freed = allocations.at(address);
    return freed.in == &from && freed.queued_free.on == &on && freed.bytes == bytes;
  });
  void* address     = nullptr;
  if (reused != queued_frees_.end())
  {
    address = queued_frees_.extract(reused).value();
    from.queued_bytes -= bytes;
  }
  else if (bytes <= from.max_bytes - from.used_bytes - from.queued_bytes)
  {
    from.idle_bytes += bytes > from.idle_bytes ? std::exchange(from.unseen_bytes, 0) : 0;
    address = allocate(*from.owner, bytes, source::pool);
    from.idle_bytes -= address != nullptr ? std::min(bytes, from.idle_bytes) : 0;
  }
  if (address != nullptr)
  {
    from.used_bytes += bytes;
    allocation& made = allocations.at(address);
    made.in          = &from;
    made.queued_free = {};
    made.ready       = {&on, from.owner->delays_allocations ? ++on.queued : on.queued};
  }
  return address;
}

void gpu::queue_free(void* address, stream& on)
{
  allocation& freed  = allocations.at(address);
  freed.queued_free  = {&on, ++on.queued};
  on.has_used_a_pool = true;
  queued_frees_.insert(address);
  if (freed.in != nullptr)
  {
    freed.in->used_bytes -= freed.bytes;
    freed.in->queued_bytes += freed.bytes;
  }
}

void gpu::follow(stream& later, const clock& earlier)
{
  ++later.queued;
  for (const auto& [other, position] : earlier)
  {
    if (other->finished < position)
    {
      later.follows[other] = std::max(later.follows[other], position);
    }
  }
}

clock gpu::now_on(stream& on)
{
  clock now = on.follows;
  now[&on]  = on.queued;
  return now;
}

void gpu::advance(const clock& reached, bool seen_by_host)
{
  for (const auto& [on, position] : reached)
  {
    on->finished = std::max(on->finished, position);
  }
  complete_frees(seen_by_host ? reached : clock{});
  if (seen_by_host)
  {
    std::list<pool>& pools = reached.begin()->first->owner->owner->pools;
    std::for_each(pools.begin(), pools.end(), release_over_threshold);
  }
}

void gpu::release(void* address)
{
  const allocation& record = allocations.at(address);
  record.owner->used_bytes -= record.bytes;
  if (record.in != nullptr && record.queued_free.on == nullptr)
  {
    record.in->used_bytes -= record.bytes;
    record.in->idle_bytes += record.bytes;
  }
  munmap(static_cast<char*>(address) - promised_alignment, record.bytes + promised_alignment);
  allocations.erase(address);
}

void gpu::drain(const context& target)
{
  const auto whole = [](const context& part) { return part.kind == context_kind::user ? &part : part.owner->primary; };
  for (auto next = streams_.begin(); next != streams_.end();)
  {
    const auto candidate = next++;
    if (whole(*candidate->owner) == whole(target))
    {
      candidate->finished = candidate->queued;
      if (candidate->destroyed)
      {
        ended_streams_.splice(ended_streams_.end(), streams_, candidate);
      }
    }
  }
  complete_frees({});
}

void gpu::fault_unless(bool holds, const char* otherwise)
{
  if (!holds)
  {
    faults_.emplace_back(otherwise);
  }
}

void gpu::complete_frees(const clock& seen)
{
  for (auto next = queued_frees_.begin(); next != queued_frees_.end();)
  {
    const allocation& record = allocations.at(*next);
    if (!record.queued_free.passed())
    {
      ++next;
      continue;
    }
    if (record.in != nullptr)
    {
      record.in->queued_bytes -= record.bytes;
      (seen.count(record.queued_free.on) != 0 ? record.in->idle_bytes : record.in->unseen_bytes) += record.bytes;
    }
    release(*next);
    next = queued_frees_.erase(next);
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
