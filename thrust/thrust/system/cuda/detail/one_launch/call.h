// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The part of a call in one launch that is the same for all algorithms: whether it may be one, and its wait.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/one_launch/arguments.h>
#include <thrust/system/cuda/detail/result_slot.h>
#include <thrust/system/cuda/detail/util.h>

#include <cuda/__stream_order/bytes.h>

#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

// Null if the policy has none attached.
template <class Derived>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG ::cccl_async::pool*
attached_pool([[maybe_unused]] execution_policy<Derived>& policy) noexcept
{
  if constexpr (may_use_our_pool<Derived> && !::std::is_void_v<typename attached_to<Derived>::type>)
  {
    return pool_behind(::cccl_async::stream_order::dereferenced(thrust::detail::derived_cast(policy).get_allocator()));
  }
  return nullptr;
}

// Whether a call that may use our pool can take its scratch from there. A graph cannot, since it may be replayed on any
// stream while the scratch is in use on this one. Nor can stream 0, where units differ on what it means.
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG inline bool has_pooled_scratch(cudaStream_t handle,
                                                                       const ::cccl_async::stream_state& stream,
                                                                       const ::cccl_async::pool* attached) noexcept
{
  return stream.eager() && (handle != nullptr || stream.handle == cudaStreamLegacy)
         && (attached != nullptr || !::cccl_async::has_other_resource(stream));
}

template <class Derived>
class CCCL_ASYNC_DETAIL_ABI_TAG call
{
public:
  // `covers` is the kernel's, and says whether it does a number of items.
  template <class Count>
  call(execution_policy<Derived>& policy, Count count, bool (*covers)(int))
      : policy_(policy)
      , size_{count > 0 && static_cast<unsigned long long>(count) <= kernels::most_items ? static_cast<int>(count) : 0}
      , stream_(size_.count != 0 && covers(size_.count) ? inspect(policy) : unfit)
      , launcher_(stream_, one_launch::attached_pool(policy))
  {}

  [[nodiscard]] bool is_possible() const noexcept
  {
    return stream_.eager();
  }

  [[nodiscard]] kernels::host_size size() const noexcept
  {
    return size_;
  }

  [[nodiscard]] kernels::launcher& launcher() noexcept
  {
    return launcher_;
  }

  // Waits if the policy does.
  [[nodiscard]] answer finish(bool launched, const char* failure) const
  {
    if (launched)
    {
      cuda_cub::throw_on_error(cuda_cub::synchronize_optional(policy_), failure);
    }
    return launched ? size_.count : declined;
  }

  // `launch` gets the place for its kernel's result, and says whether it has launched. If so, this waits for the
  // result.
  template <class T, class Launch>
  [[nodiscard]] bool fetch(T& value, const char* failure, Launch launch)
  {
    if constexpr (result_slot<Derived, T>::is_possible)
    {
      if (!is_possible())
      {
        return false;
      }
      T* place = nullptr;
      result_slot<Derived, T> slot{policy_, stream_.handle, place};
      if (slot.is_used() && launch(place))
      {
        const ::cccl_async::relaxed_capture_scope shield{is_our_policy<Derived>};
        cuda_cub::throw_on_error(slot.wait(), failure);
        value = slot.read();
        return true;
      }
      slot.cancel();
    }
    return false;
  }

  // The same for a count or an index.
  template <class Launch>
  [[nodiscard]] answer fetch_count(const char* failure, Launch launch)
  {
    int count = 0;
    return fetch(count, failure, launch) ? count : declined;
  }

private:
  static constexpr ::cccl_async::stream_state unfit{nullptr, 0, false, cudaErrorNotSupported};

  // A call that stock would fail keeps stock's kernels, and so fails in stock's words.
  [[nodiscard]] static ::cccl_async::stream_state inspect(execution_policy<Derived>& policy)
  {
    namespace runtime = ::cccl_async::runtime;
    if (runtime::has_unreported_error())
    {
      return unfit;
    }
    if constexpr (follows_scope<Derived>)
    {
      if (const ::cccl_async::thread_local_capture_scope shield; runtime::check_may_allocate() != cudaSuccess)
      {
        return unfit;
      }
    }
    cudaStream_t handle                     = cuda_cub::stream(policy);
    const ::cccl_async::stream_state stream = ::cccl_async::inspect_stream(handle);
    return has_pooled_scratch(handle, stream, one_launch::attached_pool(policy)) ? stream : unfit;
  }

  execution_policy<Derived>& policy_;
  kernels::host_size size_;
  ::cccl_async::stream_state stream_;
  kernels::launcher launcher_;
};

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
