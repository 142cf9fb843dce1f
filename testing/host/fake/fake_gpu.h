// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A model of CUDA devices that knows stream order, and records every use that would be a fault on a real one.

#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace fake
{

using id_type = unsigned long long;

inline constexpr std::size_t mapping_offset = 4096; // From mapped memory's address on the host to that on the device.

// Like the driver's, it trims only memory whose free the host has seen complete.
struct pool
{
  struct device* owner          = nullptr;
  std::size_t release_threshold = 0;
  std::size_t max_bytes         = SIZE_MAX;
  std::size_t used_bytes        = 0;
  std::size_t queued_bytes      = 0; // Freed on a stream that has not got there.
  std::size_t unseen_bytes      = 0; // Freed on a stream that has, but that nobody waited for.
  std::size_t idle_bytes        = 0;
  bool destroyed                = false;

  [[nodiscard]] std::size_t reserved_bytes() const
  {
    return used_bytes + queued_bytes + unseen_bytes + idle_bytes;
  }

  [[nodiscard]] cudaMemPool_t handle()
  {
    return reinterpret_cast<cudaMemPool_t>(this);
  }
};

struct device
{
  int number                  = 0;
  bool has_pools              = true;
  std::size_t total_bytes     = 0;
  std::size_t used_bytes      = 0; // Without what is idle in pools, which the driver gives to whoever needs it.
  std::size_t graph_bytes     = 0; // Kept for allocation nodes until it is trimmed.
  int waits                   = 0; // How often the host has waited for it.
  int own_streams             = 0; // Made through the runtime layer, and not destroyed.
  bool delays_allocations     = false; // As when memory is short: a pool's allocation is not ready until its stream is.
  bool maps_host_memory       = true;
  int registrations           = 0; // Of host memory.
  int mapping_attempts        = 0;
  std::size_t mapping_granule = std::size_t{1} << 21; // 0 if it cannot map to reserved addresses.
  struct context* primary     = nullptr;
  std::list<std::vector<char>> mapped;
  std::list<pool> pools;

  [[nodiscard]] long live_pools() const
  {
    return std::count_if(pools.begin(), pools.end(), [](const pool& made) { return !made.destroyed; });
  }
};

enum class context_kind : unsigned char
{
  primary,
  green, // A part of the primary one.
  user // From cuCtxCreate: only a wait in it covers its work.
};

struct context
{
  device* owner     = nullptr;
  id_type id        = 0;
  context_kind kind = context_kind::primary;
  bool destroyed    = false;
};

// How far each of some streams must get first.
using clock = std::map<struct stream*, id_type>;

// Work stays pending until a test or a wait finishes it. The atomics are read without the model's mutex, which would
// otherwise order the fast paths of different threads and hide their races from ThreadSanitizer.
struct stream
{
  context* owner = nullptr;
  id_type id     = 0;
  std::atomic<id_type> capture{0}; // 0 if it is not capturing.
  std::atomic<bool> destroyed{false};
  id_type queued       = 0;
  id_type finished     = 0;
  bool has_used_a_pool = false;
  clock follows;
  std::vector<std::pair<cudaHostFn_t, void*>> graph_callbacks;
};

// A point in a stream's work.
struct mark
{
  stream* on       = nullptr;
  id_type position = 0;

  [[nodiscard]] bool passed() const
  {
    return on == nullptr || on->finished >= position;
  }

  // Whether the next work on `later` comes after it.
  [[nodiscard]] bool precedes(const stream& later) const
  {
    const auto followed = later.follows.find(on);
    return passed() || on == &later || (followed != later.follows.end() && followed->second >= position);
  }
};

struct event
{
  context* owner  = nullptr;
  id_type capture = 0;
  clock recorded;
};

struct work
{
  const char* first = nullptr;
  const char* last  = nullptr;
  id_type capture   = 0;
  mark queued;
};

enum class source : unsigned char
{
  pool,
  graph,
  cuda_malloc
};

struct allocation
{
  device* owner     = nullptr;
  std::size_t bytes = 0;
  source from       = source::pool;
  pool* in          = nullptr;
  mark ready;
  std::vector<work> uses;
  mark queued_free;
  const context* made_in = nullptr; // Of memory from cudaMalloc, whose free waits for it.

  // Whether all work on it has passed, or comes before the next on `stream`. What graphs do is not known.
  [[nodiscard]] bool is_free_for(const stream* later) const
  {
    return std::all_of(uses.begin(), uses.end(), [&](const work& use) {
      return use.capture != 0 || (later != nullptr ? use.queued.precedes(*later) : use.queued.passed());
    });
  }
};

// Public data, guarded by `mutex`: the runtime layer in fake_runtime.cpp is the other half of the model.
class gpu
{
public:
  // Never destroyed, like the driver.
  static gpu& instance();

  // What tests do. Each takes the mutex.
  device& add_device(std::size_t total_bytes, bool has_pools);
  context& add_context(device& owner, context_kind kind = context_kind::green);
  void destroy_context(context& ended);
  cudaStream_t add_stream(context& owner);
  static void destroy_stream(cudaStream_t handle); // Its work goes on.
  void use(cudaStream_t handle, const void* address, std::size_t bytes = 1); // Queues work on the memory.
  void order(cudaStream_t earlier, cudaStream_t later);
  void finish(cudaStream_t handle); // As cudaStreamSynchronize does.
  void progress(cudaStream_t handle); // The same, but the host does not see it.
  void finish(device& target);
  void reset(device& target);
  void begin_capture(cudaStream_t handle); // In global mode.
  void fork_capture(cudaStream_t from, cudaStream_t to);
  void end_capture(cudaStream_t handle);
  void destroy_graph(cudaStream_t captured_on);
  void destroy_graph_unannounced(cudaStream_t captured_on); // Its callbacks wait for the next one that is queued.
  [[nodiscard]] allocation describe(const void* address); // With no owner if the address is not allocated.
  [[nodiscard]] std::vector<std::string> take_faults();

  // Makes the call after the next `successes` fail, once.
  void fail_after(long successes, cudaError_t status);
  // Cancels that, and says whether the call was reached.
  bool stop_failing();

  // What the runtime layer does. Only `injected` and `resolve` may be called without the mutex.
  [[nodiscard]] cudaError_t injected();
  [[nodiscard]] static stream& resolve(cudaStream_t handle);
  [[nodiscard]] cudaStream_t make_stream(context& owner);
  [[nodiscard]] void* allocate(device& owner, std::size_t bytes, source from); // Null if the device is full.
  [[nodiscard]] void* allocate(pool& from, std::size_t bytes, stream& on);
  void queue_free(void* address, stream& on);
  static void follow(stream& later, const clock& earlier);
  [[nodiscard]] static clock now_on(stream& on);
  void advance(const clock& reached, bool seen_by_host);
  void release(void* address);
  void drain(const context& target);
  void fault_unless(bool holds, const char* otherwise);

  std::mutex mutex;
  std::list<device> devices;
  std::map<const void*, allocation> allocations;
  std::map<const void*, std::pair<std::size_t*, std::size_t>> mappings; // Its tally, and its size.
  std::set<const event*> events;
  int reservations          = 0;
  int open_captures         = 0;
  std::size_t event_records = 0;
  std::vector<std::pair<cudaHostFn_t, void*>> late_callbacks;
  // Before an event's query or record, and a wait through cudaFree. They run without the mutex.
  std::function<void()> before_query;
  std::function<void()> before_record;
  std::function<void()> before_free;

private:
  void complete_frees(const clock& seen);
  [[nodiscard]] allocation* containing(const void* address, std::size_t bytes);

  std::list<context> contexts_;
  std::list<stream> streams_;
  std::list<stream> ended_streams_; // Marks still point to them, but waits need not visit them.
  std::set<void*> queued_frees_;
  std::vector<std::string> faults_;
  id_type next_id_ = 1;
  std::atomic<long> calls_until_failure_{-1};
  std::atomic<cudaError_t> failure_{cudaSuccess};
};

// This thread's NVTX ranges.
struct range_log
{
  std::vector<std::string> names;
  int open = 0;
};

range_log& ranges();

} // namespace fake
