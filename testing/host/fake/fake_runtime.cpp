// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_runtime.h"

#include "fake_gpu.h"

#include <sys/mman.h>

#include <cstring>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
{
namespace
{

using fake::gpu;

thread_local std::vector<context> context_stack;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

// Runs `body` under the model's mutex, unless this is the call that a test wants to fail.
template <class Body>
cudaError_t call(Body body)
{
  gpu& model = gpu::instance();
  const std::scoped_lock held{model.mutex};
  const cudaError_t failure = model.injected();
  return failure != cudaSuccess ? failure : body(model);
}

// For the calls that a global-mode capture forbids to every thread that is not in relaxed mode.
void forbid_in_capture(gpu& model)
{
  model.fault_unless(model.open_captures == 0 || capture_mode == cudaStreamCaptureModeRelaxed,
                     "a call invalidates a capture");
}

template <class Body>
cudaError_t call_unsafe_in_capture(Body body)
{
  return call([&](gpu& model) {
    forbid_in_capture(model);
    return body(model);
  });
}

template <class Body>
cudaError_t call_on_pool(cudaMemPool_t handle, Body body)
{
  return call_unsafe_in_capture([&](gpu& model) {
    auto& pool = *reinterpret_cast<fake::pool*>(handle);
    model.fault_unless(!pool.destroyed, "a destroyed pool is used");
    body(pool);
    return cudaSuccess;
  });
}

template <class Body>
cudaError_t call_on_device(int number, Body body)
{
  return call([&](gpu& model) {
    for (fake::device& candidate : model.devices)
    {
      if (candidate.number == number)
      {
        body(candidate);
        return cudaSuccess;
      }
    }
    return cudaErrorInvalidDevice;
  });
}

template <class Body>
cudaError_t call_on_event(cudaEvent_t handle, Body body)
{
  return call([&](gpu& model) {
    auto* const event = reinterpret_cast<fake::event*>(handle);
    const bool alive  = model.events.count(event) != 0;
    model.fault_unless(alive, "a destroyed event is used");
    return alive ? body(model, *event) : cudaErrorInvalidResourceHandle;
  });
}

fake::stream& live_stream(cudaStream_t handle)
{
  fake::stream& stream = gpu::resolve(handle);
  gpu::instance().fault_unless(!stream.destroyed.load(std::memory_order_relaxed), "a destroyed stream is used");
  return stream;
}

fake::allocation* allocation_at(gpu& model, void* address)
{
  const auto found = model.allocations.find(address);
  const bool live  = found != model.allocations.end() && found->second.queued_free.on == nullptr;
  model.fault_unless(live, "memory that is not allocated is freed");
  return live ? &found->second : nullptr;
}

} // namespace

const char* error_text(cudaError_t status) noexcept
{
  return cudaGetErrorString(status);
}

void forget_error() noexcept {}

bool has_unreported_error() noexcept
{
  return gpu::instance().injected() != cudaSuccess;
}

void mark_range(const char* name) noexcept
{
  fake::range_log& log = fake::ranges();
  log.open += name != nullptr ? 1 : -1;
  if (name != nullptr)
  {
    log.names.emplace_back(name);
  }
}

cudaError_t supports_pools(int device, int& supported) noexcept
{
  return call_on_device(device, [&](fake::device& found) { supported = found.has_pools ? 1 : 0; });
}

cudaError_t total_memory(int device, std::size_t& bytes) noexcept
{
  return call_on_device(device, [&](fake::device& found) { bytes = found.total_bytes; });
}

// Always the newest.
cudaError_t selected_device(int& device) noexcept
{
  return call([&](gpu& model) {
    device = model.devices.back().number;
    return cudaSuccess;
  });
}

cudaError_t free_memory(std::size_t& bytes) noexcept
{
  return call([&](gpu& /*model*/) {
    const fake::device& current = *context_stack.back()->owner;
    bytes                       = current.total_bytes - current.used_bytes;
    return cudaSuccess;
  });
}

cudaError_t start_primary_context(int device) noexcept
{
  return call_on_device(device, [](fake::device& /*found*/) {});
}

cudaError_t primary_context(int device, context& primary) noexcept
{
  return call_on_device(device, [&](fake::device& found) { primary = found.primary; });
}

cudaError_t context_id(context of, unsigned long long& id) noexcept
{
  return call([&](gpu& /*model*/) {
    id = of->id;
    return of->destroyed ? cudaErrorContextIsDestroyed : cudaSuccess;
  });
}

cudaError_t push_context(context pushed) noexcept
{
  return call([&](gpu& model) {
    model.fault_unless(pushed == nullptr || !pushed->destroyed, "a destroyed context is used");
    context_stack.push_back(pushed);
    return cudaSuccess;
  });
}

cudaError_t pop_context() noexcept
{
  context_stack.pop_back();
  return cudaSuccess;
}

cudaError_t current_context(context& current) noexcept
{
  current = context_stack.empty() ? nullptr : context_stack.back();
  return cudaSuccess;
}

cudaError_t current_device(int& device) noexcept
{
  return call([&](gpu& /*model*/) {
    device = context_stack.back()->owner->number;
    return cudaSuccess;
  });
}

cudaError_t capture_status(cudaStream_t stream, cudaStreamCaptureStatus& status) noexcept
{
  // The model has no default streams, but tests pass their handles to allocators.
  const bool capturing = stream != cudaStreamLegacy && live_stream(stream).capture.load(std::memory_order_relaxed) != 0;
  status               = capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return gpu::instance().injected();
}

cudaError_t stream_id(cudaStream_t stream, unsigned long long& id) noexcept
{
  const fake::stream& found = live_stream(stream);
  gpu::instance().fault_unless(found.capture.load(std::memory_order_relaxed) == 0,
                               "a capturing stream is asked its id");
  id = found.id;
  return gpu::instance().injected();
}

cudaError_t stream_flags(cudaStream_t stream, unsigned& flags) noexcept
{
  flags                 = cudaStreamNonBlocking;
  unsigned long long id = 0;
  return stream_id(stream, id); // A capture takes either query as badly.
}

cudaError_t stream_context(cudaStream_t stream, context& owner) noexcept
{
  return call([&](gpu& /*model*/) {
    owner = live_stream(stream).owner;
    return cudaSuccess;
  });
}

bool is_green(cudaStream_t stream) noexcept
{
  return live_stream(stream).owner->kind == fake::context_kind::green;
}

cudaError_t capture_id(cudaStream_t stream, unsigned long long& id) noexcept
{
  id = live_stream(stream).capture;
  return gpu::instance().injected();
}

// The model has no nodes, so callers must assume the worst.
cudaGraphNode_t last_captured_node(cudaStream_t /*stream*/) noexcept
{
  return nullptr;
}

cudaGraphNode_t node_before(cudaGraphNode_t /*node*/) noexcept
{
  return nullptr;
}

cudaError_t exchange_capture_mode(cudaStreamCaptureMode& mode) noexcept
{
  std::swap(mode, capture_mode);
  return cudaSuccess;
}

cudaError_t notify_after_graph(cudaStream_t stream, cudaHostFn_t notify, void* argument) noexcept
{
  return call([&](gpu& /*model*/) {
    live_stream(stream).graph_callbacks.emplace_back(notify, argument);
    return cudaSuccess;
  });
}

cudaError_t create_stream(cudaStream_t& stream) noexcept
{
  return call([&](gpu& model) {
    stream = model.make_stream(*context_stack.back());
    ++context_stack.back()->owner->own_streams;
    return cudaSuccess;
  });
}

cudaError_t destroy_stream(cudaStream_t stream) noexcept
{
  return call([&](gpu& /*model*/) {
    --live_stream(stream).owner->owner->own_streams;
    gpu::destroy_stream(stream);
    return cudaSuccess;
  });
}

cudaError_t query_stream(cudaStream_t stream) noexcept
{
  return call_unsafe_in_capture([&](gpu& /*model*/) {
    const fake::stream& asked = live_stream(stream);
    return asked.finished == asked.queued ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t wait_for_stream(cudaStream_t stream) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    ++live_stream(stream).owner->owner->waits;
    model.advance(gpu::now_on(live_stream(stream)), true);
    return cudaSuccess;
  });
}

// Callbacks run in turn, so the late ones run first.
cudaError_t queue_empty_callback(cudaStream_t stream) noexcept
{
  return call([&](gpu& model) {
    ++live_stream(stream).queued;
    for (const auto& [notify, argument] : std::exchange(model.late_callbacks, {}))
    {
      notify(argument);
    }
    return cudaSuccess;
  });
}

cudaError_t start_callback_thread() noexcept
{
  return call([](gpu& /*model*/) { return cudaSuccess; });
}

cudaError_t create_event(cudaEvent_t& event) noexcept
{
  return call([&](gpu& model) {
    auto* const created = new (std::nothrow) fake::event{context_stack.back(), 0, {}};
    model.events.insert(created);
    event = reinterpret_cast<cudaEvent_t>(created);
    return cudaSuccess;
  });
}

cudaError_t record_event(cudaEvent_t event, cudaStream_t stream) noexcept
{
  if (const auto& hook = gpu::instance().before_record)
  {
    hook();
  }
  return call_on_event(event, [&](gpu& model, fake::event& found) {
    fake::stream& on = live_stream(stream);
    model.fault_unless(on.owner == found.owner, "an event is recorded on a stream of another context");
    ++model.event_records;
    found.capture  = on.capture;
    found.recorded = gpu::now_on(on);
    return cudaSuccess;
  });
}

cudaError_t query_event(cudaEvent_t event) noexcept
{
  if (const auto& hook = gpu::instance().before_query)
  {
    hook();
  }
  return call_on_event(event, [](gpu& model, fake::event& found) {
    forbid_in_capture(model);
    model.fault_unless(found.capture == 0, "a captured event is queried");
    const auto passed = [](const auto& point) { return fake::mark{point.first, point.second}.passed(); };
    return std::all_of(found.recorded.begin(), found.recorded.end(), passed) ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t wait_for_event(cudaStream_t stream, cudaEvent_t event) noexcept
{
  return call_on_event(event, [&](gpu& model, fake::event& found) {
    model.fault_unless(found.capture == live_stream(stream).capture, "a wait crosses the edge of a capture");
    gpu::follow(live_stream(stream), found.recorded);
    return cudaSuccess;
  });
}

cudaError_t destroy_event(cudaEvent_t event) noexcept
{
  return call_on_event(event, [](gpu& model, fake::event& found) {
    model.events.erase(&found);
    delete &found;
    return cudaSuccess;
  });
}

cudaError_t create_pool(int device, cudaMemPool_t& pool) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    fake::device& found = *std::next(model.devices.begin(), device);
    model.fault_unless(found.has_pools, "a pool is made on a device without pools");
    pool = found.pools.emplace_back(fake::pool{&found}).handle();
    return cudaSuccess;
  });
}

cudaError_t set_release_threshold(cudaMemPool_t pool, std::uint64_t bytes) noexcept
{
  return call_on_pool(pool, [&](fake::pool& found) { found.release_threshold = bytes; });
}

cudaError_t reserved_memory(cudaMemPool_t pool, std::uint64_t& bytes) noexcept
{
  return call_on_pool(pool, [&](fake::pool& found) { bytes = found.reserved_bytes(); });
}

cudaError_t pool_is_writable_from(cudaMemPool_t pool, int device, bool& writable) noexcept
{
  return call_on_pool(pool, [&](fake::pool& found) { writable = found.owner->number == device; });
}

cudaError_t trim_pool(cudaMemPool_t pool) noexcept
{
  return call_on_pool(pool, [](fake::pool& found) { found.idle_bytes = 0; });
}

cudaError_t graph_memory(int device, std::uint64_t& bytes) noexcept
{
  return call_on_device(device, [&](fake::device& found) { bytes = found.graph_bytes; });
}

cudaError_t trim_graph_memory(int device) noexcept
{
  return call_on_device(device, [](fake::device& found) {
    forbid_in_capture(gpu::instance());
    found.graph_bytes = 0;
    for (const auto& [address, record] : gpu::instance().allocations)
    {
      found.graph_bytes += record.owner == &found && record.from == fake::source::graph ? record.bytes : 0;
    }
  });
}

cudaError_t destroy_pool(cudaMemPool_t pool) noexcept
{
  return call_on_pool(pool, [](fake::pool& found) { found.destroyed = true; });
}

cudaError_t allocate_async(void*& address, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) noexcept
{
  const cudaError_t status = call_on_pool(pool, [&](fake::pool& found) {
    gpu& model       = gpu::instance();
    fake::stream& on = live_stream(stream);
    model.fault_unless(on.owner->owner == found.owner, "a stream allocates from another device's pool");
    address =
      on.capture != 0 ? model.allocate(*found.owner, bytes, fake::source::graph) : model.allocate(found, bytes, on);
  });
  return status == cudaSuccess && address == nullptr ? cudaErrorMemoryAllocation : status;
}

cudaError_t free_async(void* address, cudaStream_t stream) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    fake::stream& on              = live_stream(stream);
    fake::allocation* const freed = allocation_at(model, address);
    if (freed == nullptr || (on.capture != 0 && freed->from != fake::source::graph))
    {
      return cudaErrorInvalidValue;
    }
    model.fault_unless(freed->from != fake::source::cuda_malloc, "cudaMalloc memory is freed to a pool");
    model.fault_unless(freed->is_free_for(&on), "a free overtakes another stream's work");
    model.queue_free(address, on);
    return cudaSuccess;
  });
}

// The bytes change at once, and the stream has that much more to do.
cudaError_t copy_async(void* to, const void* from, std::size_t bytes, cudaStream_t stream) noexcept
{
  return call([&](gpu& /*model*/) {
    ++live_stream(stream).queued;
    std::memcpy(to, from, bytes);
    return cudaSuccess;
  });
}

cudaError_t fill_async(void* to, int byte, std::size_t bytes, cudaStream_t stream) noexcept
{
  const cudaError_t status = call([&](gpu& /*model*/) {
    std::memset(to, byte, bytes);
    return cudaSuccess;
  });
  if (status == cudaSuccess && gpu::instance().describe(to).owner != nullptr)
  {
    gpu::instance().use(stream, to, bytes);
  }
  else if (status == cudaSuccess)
  {
    const std::scoped_lock held{gpu::instance().mutex};
    ++live_stream(stream).queued;
  }
  return status;
}

cudaError_t allocate_sync(void*& address, std::size_t bytes) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    address = model.allocate(*context_stack.back()->owner, bytes, fake::source::cuda_malloc);
    if (address == nullptr)
    {
      return cudaErrorMemoryAllocation;
    }
    model.allocations.at(address).made_in = context_stack.back();
    return cudaSuccess;
  });
}

cudaError_t free_sync(void* address) noexcept
{
  if (const auto& hook = gpu::instance().before_free)
  {
    hook();
  }
  return call_unsafe_in_capture([&](gpu& model) {
    const fake::allocation* const freed = allocation_at(model, address);
    if (freed == nullptr)
    {
      return cudaErrorInvalidValue;
    }
    if (freed->from == fake::source::cuda_malloc)
    {
      ++freed->owner->waits;
      model.drain(freed->made_in != nullptr ? *freed->made_in : *freed->owner->primary);
    }
    model.fault_unless(freed->is_free_for(nullptr), "busy memory is freed at once");
    model.release(address);
    return cudaSuccess;
  });
}

cudaError_t check_may_allocate() noexcept
{
  return call_unsafe_in_capture([](gpu& /*model*/) { return cudaSuccess; });
}

cudaError_t free_a_token() noexcept
{
  return call_unsafe_in_capture([](gpu& model) {
    ++context_stack.back()->owner->waits;
    model.drain(*context_stack.back());
    return cudaSuccess;
  });
}

std::size_t whole_allocation_at(const void* address, context made_in) noexcept
{
  std::size_t bytes = 0;
  call([&](gpu& model) {
    const auto found = model.allocations.find(address);
    bytes            = found != model.allocations.end() && found->second.made_in == made_in ? found->second.bytes : 0;
    return cudaSuccess;
  });
  return bytes;
}

bool is_pageable(const void* address) noexcept
{
  return gpu::instance().describe(address).owner == nullptr;
}

bool graphs_reach(const void* address) noexcept
{
  return !is_pageable(address);
}

bool exports_handle(const void* address) noexcept
{
  const fake::allocation found = gpu::instance().describe(address);
  return found.owner != nullptr && found.from == fake::source::cuda_malloc;
}

cudaError_t allocate_pinned(void*& address, std::size_t /*bytes*/) noexcept
{
  return call_unsafe_in_capture([&](gpu& /*model*/) {
    address = context_stack.back();
    return cudaSuccess;
  });
}

cudaError_t allocate_mapped(void*& on_host, void*& on_device, std::size_t bytes) noexcept
{
  return call_unsafe_in_capture([&](gpu& /*model*/) {
    fake::device& owner = *context_stack.back()->owner;
    ++owner.mapping_attempts;
    if (!owner.maps_host_memory)
    {
      return cudaErrorNotSupported;
    }
    on_host = owner.mapped.emplace_back(bytes).data();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    on_device = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(on_host) + fake::mapping_offset);
    return cudaSuccess;
  });
}

cudaError_t register_mapped(void* on_host, void*& on_device, std::size_t /*bytes*/) noexcept
{
  return call_unsafe_in_capture([&](gpu& /*model*/) {
    fake::device& owner = *context_stack.back()->owner;
    owner.registrations += owner.maps_host_memory ? 1 : 0;
    on_device = on_host;
    return owner.maps_host_memory ? cudaSuccess : cudaErrorNotSupported;
  });
}

cudaError_t unregister_mapped(void* /*on_host*/) noexcept
{
  return call_unsafe_in_capture([&](gpu& /*model*/) {
    --context_stack.back()->owner->registrations;
    return cudaSuccess;
  });
}

cudaError_t free_pinned(void* address) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    const auto& made_in = *static_cast<fake::context*>(address);
    ++made_in.owner->waits;
    model.drain(made_in);
    return cudaSuccess;
  });
}

cudaError_t mapping_granule(int device, std::size_t& bytes) noexcept
{
  const cudaError_t status = call_on_device(device, [&](fake::device& found) { bytes = found.mapping_granule; });
  return status == cudaSuccess && bytes == 0 ? cudaErrorNotSupported : status;
}

// Touching addresses that are not mapped is a real fault.
cudaError_t reserve_addresses(void*& start, std::size_t bytes) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    const std::size_t slack = std::size_t{1} << 16;
    auto* const pages =
      static_cast<char*>(mmap(nullptr, bytes + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    start = pages + (0 - reinterpret_cast<std::uintptr_t>(pages)) % slack;
    ++model.reservations;
    return cudaSuccess;
  });
}

cudaError_t release_addresses(void* start, std::size_t bytes) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    munmap(start, bytes);
    --model.reservations;
    return cudaSuccess;
  });
}

cudaError_t map_memory(void* start, std::size_t bytes, int device) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    fake::device& owner = *std::next(model.devices.begin(), device);
    if (bytes > owner.total_bytes - owner.used_bytes)
    {
      return cudaErrorMemoryAllocation;
    }
    owner.used_bytes += bytes;
    model.fault_unless(model.mappings.try_emplace(start, &owner.used_bytes, bytes).second,
                       "addresses are mapped twice");
    mprotect(start, bytes, PROT_READ | PROT_WRITE);
    std::memset(start, 0xA5, std::min<std::size_t>(bytes, 4096)); // New memory is not zero.
    return cudaSuccess;
  });
}

cudaError_t unmap_memory(void* start, std::size_t bytes) noexcept
{
  return call_unsafe_in_capture([&](gpu& model) {
    const auto mapping = model.mappings.extract(start);
    model.fault_unless(!mapping.empty() && mapping.mapped().second == bytes, "what is unmapped is not one mapping");
    if (!mapping.empty())
    {
      *mapping.mapped().first -= bytes;
      mprotect(start, bytes, PROT_NONE);
    }
    return cudaSuccess;
  });
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
