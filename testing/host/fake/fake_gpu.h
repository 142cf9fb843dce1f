// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A model of CUDA devices that knows stream order, and records every use that would be a fault on a real one.

#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace fake
{

using id_type = unsigned long long;

struct device
{
  int number                    = 0;
  bool has_pools                = true;
  std::size_t total_bytes       = 0;
  std::size_t used_bytes        = 0;
  std::size_t release_threshold = 0;
  int pools                     = 0;
  int waits                     = 0; // How often the host has waited for it.
  struct context* primary       = nullptr;
};

struct context
{
  device* owner = nullptr;
  id_type id    = 0;
};

// Work stays pending until a test or a wait finishes it. The atomics are read without the model's mutex, which would
// otherwise order the fast paths of different threads and hide their races from ThreadSanitizer.
struct stream
{
  context* owner = nullptr;
  id_type id     = 0;
  std::atomic<bool> capturing{false};
  std::atomic<bool> destroyed{false};
  id_type queued   = 0;
  id_type finished = 0;
  std::vector<std::pair<cudaHostFn_t, void*>> graph_callbacks;
};

// A point in a stream's work.
struct mark
{
  const stream* on = nullptr;
  id_type position = 0;

  [[nodiscard]] bool passed() const
  {
    return on == nullptr || on->finished >= position;
  }
};

struct event
{
  context* owner = nullptr;
  mark recorded;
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
  mark last_use;
  mark queued_free;
};

// Public data, guarded by `mutex`: the runtime layer in fake_runtime.cpp is the other half of the model.
class gpu
{
public:
  // Never destroyed, like the driver.
  static gpu& instance();

  // What tests do. Each takes the mutex.
  device& add_device(std::size_t total_bytes, bool has_pools);
  context& add_context(device& owner);
  cudaStream_t add_stream(context& owner);
  static void destroy_stream(cudaStream_t handle); // Its work goes on.
  void use(cudaStream_t handle, const void* address, std::size_t bytes = 1); // Queues work on the memory.
  void finish(cudaStream_t handle);
  void finish(device& target);
  void reset(device& target);
  void begin_capture(cudaStream_t handle); // In global mode.
  void end_capture(cudaStream_t handle);
  void destroy_graph(cudaStream_t captured_on);
  [[nodiscard]] allocation describe(const void* address); // With no owner if the address is not allocated.
  [[nodiscard]] std::vector<std::string> take_faults();

  // Makes the call after the next `successes` fail, once.
  void fail_after(long successes, cudaError_t status);
  // Cancels that, and says whether the call was reached.
  bool stop_failing();

  // What the runtime layer does. Only `injected` and `resolve` may be called without the mutex.
  [[nodiscard]] cudaError_t injected();
  [[nodiscard]] static stream& resolve(cudaStream_t handle);
  [[nodiscard]] void* allocate(device& owner, std::size_t bytes, source from); // Null if the device is full.
  void release(void* address);
  void drain(device& target);
  void fault_unless(bool holds, const char* otherwise);

  std::mutex mutex;
  std::list<device> devices;
  std::map<const void*, allocation> allocations;
  std::set<const event*> events;
  int open_captures = 0;

private:
  void complete_frees();
  [[nodiscard]] allocation* containing(const void* address, std::size_t bytes);

  std::list<context> contexts_;
  std::list<stream> streams_;
  std::vector<std::string> faults_;
  id_type next_id_ = 1;
  std::atomic<long> calls_until_failure_{-1};
  std::atomic<cudaError_t> failure_{cudaSuccess};
};

} // namespace fake
