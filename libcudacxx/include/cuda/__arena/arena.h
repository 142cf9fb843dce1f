// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The host's side of an arena: it owns the memory, resets it, and reads how much was needed.

#pragma once

#include <cuda/__arena/arena_ref.h>
#include <cuda/__cccl_async/source_scope.h>
#include <cuda/__kernel_memory/host_access.h>
#include <cuda/__stream_order/bytes.h>

#include <algorithm>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A block counts as its size rounded up to 16 bytes, and what its alignment has over 16.
struct arena_statistics
{
  std::size_t capacity      = 0;
  std::size_t used_bytes    = 0; // Since the last reset.
  std::size_t refused_bytes = 0; // Likewise.
  std::size_t peak_bytes    = 0; // The high-water mark, over all resets.
  std::size_t needed_bytes  = 0; // A capacity that would have refused nothing. SIZE_MAX if there is none.
};

// Leave `PerThread` alone wherever it appears. It gives stream 0 the meaning that it has in the caller's unit.
class arena
{
public:
  using statistics_type = arena_statistics;

  // From the current device's default pool, and ready on every stream. The destructor waits for the device.
  explicit arena(std::size_t bytes)
      : capacity_(checked(bytes))
      , home_(device_home::current(making))
      , storage_(allocate_for_any_stream(home_, total_bytes(), alignof(arena_state)))
  {
    private_stream{home_, making}.fill(state(), 0, sizeof(arena_state));
  }

  // From the default pool of the stream's device. It is made and destroyed in the order of `stream`, without a wait.
  // So the stream must outlive it, and the per-thread stream must be the same thread's.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  arena(std::size_t bytes, ::cuda::stream_ref stream)
      : capacity_(checked(bytes))
      , home_(home_of(explicit_handle(stream.get(), PerThread)))
  {
    take_storage(::cuda::mr::stream_pool_ref{::cuda::mr::default_stream_pool(home_.device)},
                 explicit_handle(stream.get(), PerThread));
  }

  // The same from any stream-ordered resource or allocator. One given by pointer or as an lvalue must outlive the
  // arena.
  template <class Resource, bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  arena(std::size_t bytes, ::cuda::stream_ref stream, Resource&& resource)
      : capacity_(checked(bytes))
      , home_(home_of(explicit_handle(stream.get(), PerThread)))
  {
    cudaStream_t handle = explicit_handle(stream.get(), PerThread);
    if constexpr (std::is_lvalue_reference_v<Resource> && !std::is_pointer_v<std::decay_t<Resource>>)
    {
      take_storage(std::addressof(resource), handle);
    }
    else
    {
      take_storage(std::forward<Resource>(resource), handle);
    }
  }

  // Refs follow the memory. An arena that was moved from can only be assigned to or destroyed.
  arena(arena&&) noexcept            = default;
  arena& operator=(arena&&) noexcept = default;

  [[nodiscard]] arena_ref ref() const noexcept
  {
    home_.note_current_context();
    return {state(), capacity_};
  }

  [[nodiscard]] std::size_t capacity() const noexcept
  {
    return capacity_;
  }

  // Frees every block, after the work now on `stream`. Does not wait, and can be captured.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  void reset(::cuda::stream_ref stream) const
  {
    zero(&state()->round, sizeof(arena_state::round_type), explicit_handle(stream.get(), PerThread));
  }

  // The same, and starts the high-water mark and the needed bytes again.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  void reset_with_peaks(::cuda::stream_ref stream) const
  {
    zero(state(), sizeof(arena_state), explicit_handle(stream.get(), PerThread));
  }

  // Waits for `stream`.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  [[nodiscard]] statistics_type statistics(::cuda::stream_ref stream) const
  {
    return statistics_after(explicit_handle(stream.get(), PerThread));
  }

  // Waits for the device.
  [[nodiscard]] statistics_type statistics() const
  {
    return statistics_after(nullptr);
  }

private:
  static constexpr const char* making = "make an arena";

  // The bound keeps `top` from wrapping when every resident thread overshoots at once.
  static std::size_t checked(std::size_t bytes)
  {
    if (bytes > std::size_t{1} << 42)
    {
      throw bad_alloc{formatted("cannot make an arena of %s: the most is 4 TiB", size_text(bytes).data())};
    }
    return rounded_up(bytes, block_granule);
  }

  static device_home home_of(cudaStream_t stream)
  {
    const stream_location location = locate_stream(inspect_stream(stream));
    require_success<bad_alloc>(location.status, making);
    device_home home = device_home::of(location.device, making);
    home.note_context_of(stream);
    return home;
  }

  template <class Source>
  void take_storage(Source source, cudaStream_t stream)
  {
    using resource = std::remove_pointer_t<Source>;
    stream_order::require_whole_pair<resource>();
    static_assert(stream_order::protocol<resource>::is_stream_ordered,
                  "An arena takes its storage from a stream-ordered resource or allocator.");
    if constexpr (std::is_pointer_v<Source>)
    {
      require_success<std::invalid_argument>(source != nullptr ? cudaSuccess : cudaErrorInvalidValue,
                                             "make an arena from a null resource");
    }
    // Allocators know no alignment, so there is room to make it.
    const std::size_t bytes = total_bytes() + alignof(arena_state);
    const auto kept         = std::make_shared<Source>(std::move(source));
    const auto scope        = source_scope(*kept, stream);
    void* const address =
      stream_order::allocate_bytes(stream_order::dereferenced(*kept), bytes, driver_alignment, stream);
    require_success<bad_alloc>(address != nullptr ? cudaSuccess : cudaErrorMemoryAllocation, making);
    storage_.reset(aligned_up(address, alignof(arena_state)), [=, home = home_](void* /*aligned*/) {
      if (!home.was_reset())
      {
        const auto freeing = source_scope(*kept, stream);
        stream_order::deallocate_bytes(stream_order::dereferenced(*kept), address, bytes, driver_alignment, stream);
      }
      else if constexpr (std::is_base_of_v<pool_resource, resource>)
      {
        home.others->wait(home.device);
        deallocate_after_reset(stream_order::dereferenced(*kept), address, home.stamp);
      }
    });
    require_success(runtime::fill_async(state(), 0, sizeof(arena_state), stream), making);
  }

  void zero(void* part, std::size_t bytes, cudaStream_t stream) const
  {
    home_.require_alive("reset an arena");
    home_.note_context_of(stream);
    require_success(runtime::fill_async(part, 0, bytes, stream), "reset an arena");
  }

  [[nodiscard]] statistics_type statistics_after(cudaStream_t stream) const
  {
    const auto [round, peaks] = read_after(stream, home_, state(), "read an arena's statistics");
    return {capacity_, (std::min) (std::size_t{round.top}, capacity_), round.overflowed != 0 ? SIZE_MAX : round.refused,
            peaks.used, peaks.refused <= SIZE_MAX - peaks.used ? peaks.used + peaks.refused : SIZE_MAX};
  }

  [[nodiscard]] std::size_t total_bytes() const noexcept
  {
    return sizeof(arena_state) + capacity_;
  }

  [[nodiscard]] arena_state* state() const noexcept
  {
    return static_cast<arena_state*>(storage_.get());
  }

  std::size_t capacity_;
  device_home home_;
  std::shared_ptr<void> storage_; // Not shared: its deleter hides the resource's type.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::arena;
} // namespace cuda::mr
