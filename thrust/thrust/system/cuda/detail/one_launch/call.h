// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The part of a call in one launch that is the same for all algorithms: whether it may be one, and its wait.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/system/cuda/detail/one_launch/attempt.h>
#include <thrust/system/cuda/detail/result_slot.h>
#include <thrust/system/cuda/detail/util.h>
#include <thrust/type_traits/unwrap_contiguous_iterator.h>

#include <cub/detail/one_launch/launcher.cuh>

#include <cuda/__stream_order/bytes.h>

#include <cstdint>
#include <type_traits>
#include <utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

namespace kernels = CUB_NS_QUALIFIER::detail::one_launch;

using nothing = CUB_NS_QUALIFIER::NullType;

template <class Iterator>
using value_of = thrust::detail::it_value_t<Iterator>;

// A contiguous iterator becomes a pointer, as in most of stock's algorithms: its own members may be the host's alone.
template <class Iterator>
[[nodiscard]] auto to_raw(Iterator at)
{
  return thrust::try_unwrap_contiguous_iterator(at);
}

// Thrust's function would apply an element's own `&`.
template <class T>
[[nodiscard]] T* to_raw(T* at)
{
  return at;
}

template <class Iterator>
using raw = decltype(one_launch::to_raw(::std::declval<Iterator>()));

// Whether the kernels can keep such values in registers, and pass them on as bytes.
template <class... Ts>
inline constexpr bool can_hold =
  ((is_plain_bytes<Ts> && ::std::is_default_constructible_v<Ts> && ::std::is_copy_constructible_v<Ts>
    && ::std::is_copy_assignable_v<Ts> && sizeof(Ts) <= 64)
   && ...);

// A kernel's parameters are bounded, and ours may have an iterator twice.
template <class... Arguments>
inline constexpr bool can_pass = (sizeof(Arguments) + ...) <= 2048;

// Whether the order of combining cannot show. Half-precision types and their pairs look like integers to the trait.
template <class T>
inline constexpr bool is_exact =
  ::std::is_integral_v<T> || (::std::has_unique_object_representations_v<T> && alignof(T) >= 4 && sizeof(T) > 4);

template <class... Members>
inline constexpr bool is_exact<::cuda::std::tuple<Members...>> = (is_exact<Members> && ...);

template <class First, class Second>
inline constexpr bool is_exact<::cuda::std::pair<First, Second>> = is_exact<First> && is_exact<Second>;

// False only if the first `count` of the two are known to lie apart, which spares each tile a fence.
template <class In, class Out>
[[nodiscard]] bool may_overlap([[maybe_unused]] const In& in, [[maybe_unused]] const Out& out,
                               [[maybe_unused]] int count)
{
  if constexpr (::std::is_pointer_v<raw<In>> && ::std::is_pointer_v<raw<Out>>)
  {
    const auto address = [](auto at) { return reinterpret_cast<::std::uintptr_t>(one_launch::to_raw(at)); };
    const auto items   = static_cast<::std::size_t>(count);
    return address(in) < address(out) + (items * sizeof(value_of<Out>))
           && address(out) < address(in) + (items * sizeof(value_of<In>));
  }
  else
  {
    return true;
  }
}

template <class Derived>
class CCCL_ASYNC_DETAIL_ABI_TAG call
{
public:
  // `covers` is the kernel's, and says whether it does a number of items.
  template <class Count>
  call(execution_policy<Derived>& policy, Count count, bool (&covers)(int))
      : policy_(policy)
      , size_{count > 0 && static_cast<unsigned long long>(count) <= most_items ? static_cast<int>(count) : 0}
      , stream_(size_.count != 0 && covers(size_.count) ? inspect(cuda_cub::stream(policy)) : unfit)
      , launcher_(stream_, attached_pool(policy))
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
  // More than any kernel covers. It keeps all indices within `int`.
  static constexpr unsigned long long most_items = 1U << 22U;

  static constexpr ::cccl_async::stream_state unfit{nullptr, 0, false, cudaErrorNotSupported};

  static constexpr bool has_attachment = !::std::is_void_v<typename attached_to<Derived>::type>;

  [[nodiscard]] static ::cccl_async::pool* attached_pool([[maybe_unused]] execution_policy<Derived>& policy) noexcept
  {
    if constexpr (has_attachment)
    {
      return pool_behind(
        ::cccl_async::stream_order::dereferenced(thrust::detail::derived_cast(policy).get_allocator()));
    }
    return nullptr;
  }

  // A graph keeps stock's kernels, since it may be replayed on any stream while the scratch is in use on this one. So
  // does a call that stock would fail, which then fails in stock's words.
  [[nodiscard]] static ::cccl_async::stream_state inspect(cudaStream_t handle) noexcept
  {
    namespace runtime       = ::cccl_async::runtime;
    const bool is_ambiguous = handle == nullptr && ::cccl_async::explicit_handle(handle) != cudaStreamLegacy;
    if (is_ambiguous || runtime::has_unreported_error())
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
    const ::cccl_async::stream_state stream = ::cccl_async::inspect_stream(handle);
    return stream.eager() && (has_attachment || !::cccl_async::has_other_resource(stream)) ? stream : unfit;
  }

  execution_policy<Derived>& policy_;
  kernels::host_size size_;
  ::cccl_async::stream_state stream_;
  kernels::launcher launcher_;
};

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
