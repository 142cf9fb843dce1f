// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Lets thrust::copy under a CUDA policy take a range on the host. The base assumes that the device can reach both.
//
// A raw pointer, or a std::vector's iterator, may lead to any kind of memory, so the driver is asked. Whatever the
// device can reach, pinned memory included, is left to the base.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
#  include <thrust/system/cuda/detail/copy.h>
#  include <thrust/system/cuda/detail/host_iterators.h>
#  include <thrust/system/cuda/detail/is_planned.h>
#  include <thrust/system/cuda/detail/refuse_wait.h>

#  include <cuda/__cccl_async/device_wait.h>
#  include <cuda/std/iterator>

#  include <nv/target>

#  include <iterator>
#  include <type_traits>
#  include <utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// Their header includes this one.
struct par_t;
struct par_nosync_t;
struct execute_on_stream;
struct execute_on_stream_nosync;

namespace host_copy
{

// The base's own policies. Another may have a `copy` of its own, which ours must not outrank.
template <class Policy>
inline constexpr bool serves =
  ::std::is_same_v<Policy, par_t> || ::std::is_same_v<Policy, par_nosync_t>
  || ::std::is_same_v<Policy, execute_on_stream> || ::std::is_same_v<Policy, execute_on_stream_nosync>;

template <class Attached, template <class> class Base>
inline constexpr bool serves<thrust::detail::execute_with_allocator<Attached, Base>> =
  ::std::is_base_of_v<execution_policy<thrust::detail::execute_with_allocator<Attached, Base>>,
                      thrust::detail::execute_with_allocator<Attached, Base>>;

template <class Policy>
class CCCL_ASYNC_DETAIL_ABI_TAG copier
{
public:
  explicit copier(Policy& policy)
      : policy_(policy)
      , stream_(cuda_cub::stream(policy))
  {}

  // It deduces its return type, so that naming it instantiates its kernels in the pass for the device too.
  template <class In, class Out>
  auto copy(In first, ::std::ptrdiff_t count, Out result)
  {
    if constexpr (is_walked<In>() || is_walked<Out>())
    {
      return by_elements<is_walked<In>()>(first, count, result);
    }
    else
    {
      if (count > 0)
      {
        from_anywhere(first, count, result);
      }
      return static_cast<Out>(result + count);
    }
  }

private:
  template <class T>
  using staging = thrust::detail::temporary_array<T, Policy>;

  template <class In, class Out>
  void from_anywhere(In first, ::std::ptrdiff_t count, Out result)
  {
    if constexpr (is_of_host_vector<Out>())
    {
      note_result();
    }
    if constexpr (can_cross<In>())
    {
      if (must_wait_for(host_copy::address_of(first)))
      {
        upload(first, count, result);
        return;
      }
    }
    from_device(host_copy::for_kernel(first), count, result);
  }

  // One side is the host's, and cannot cross as bytes. The other may be anywhere.
  template <bool IsUpload, class In, class Out>
  Out by_elements(In first, ::std::ptrdiff_t count, Out result)
  {
    if (count <= 0)
    {
      return result;
    }
    if constexpr (!IsUpload)
    {
      note_result();
    }
    permit_wait();
    const ::cccl_async::relaxed_capture_scope relaxed;
    using other = ::std::conditional_t<IsUpload, Out, In>;
    if constexpr (is_planned<Policy>)
    {
      policy_.get_allocator().use(static_cast<::std::size_t>(count) * sizeof(value_of<In>));
      return result;
    }
    else if constexpr (is_walked<other>())
    {
      return on_host(first, count, result);
    }
    else
    {
      if constexpr (is_array<other>() || is_of_host_vector<other>())
      {
        const other start = ::std::get<IsUpload ? 1 : 0>(::std::pair{first, result});
        if (must_wait_for(host_copy::address_of(start)))
        {
          return on_host(first, count, result);
        }
      }
      return through_base<IsUpload>(first, count, result);
    }
  }

  // The base copies between systems in the order of the device's policy, and waits.
  template <bool IsUpload, class In, class Out>
  Out through_base(In first, ::std::ptrdiff_t count, Out result)
  {
    thrust::host_system_tag host;
    if constexpr (IsUpload)
    {
      static_assert(
        ::std::is_convertible_v<typename thrust::iterator_traversal<In>::type, thrust::forward_traversal_tag>,
        "thrust::copy reads a range on the host twice, so it needs forward iterators.");
      cuda_cub::copy_n(cross_system<thrust::host_system_tag, Policy>{host, policy_}, first, count,
                       host_copy::for_kernel(result));
      return result + count;
    }
    else
    {
      return cuda_cub::copy_n(cross_system<Policy, thrust::host_system_tag>{policy_, host},
                              host_copy::for_kernel(first), count, result);
    }
  }

  template <class In, class Out>
  Out on_host(In first, ::std::ptrdiff_t count, Out result) const
  {
    cuda_cub::throw_on_error(::cccl_async::runtime::wait_for_stream(stream_), "cannot wait for the stream");
    for (; count > 0; --count, ++first, ++result)
    {
      *result = *first;
    }
    return result;
  }

  template <class In, class Out>
  void upload(In first, ::std::ptrdiff_t count, Out result)
  {
    if constexpr (!is_byte_array<In>())
    {
      by_elements<true>(first, count, result);
    }
    else if constexpr (is_one_transfer<In, Out>())
    {
      transfer<value_of<In>>(host_copy::address_of(result), host_copy::address_of(first), count);
    }
    else
    {
      permit_wait();
      staging<value_of<In>> staged(0, policy_, static_cast<::std::size_t>(count));
      transfer<value_of<In>>(staged.data().get(), host_copy::address_of(first), count);
      const decltype(host_copy::for_kernel(first)) there = staged.data().get(); // So no new kernel is compiled.
      from_device(there, count, result);
    }
  }

  template <class In, class Out>
  void from_device(In first, ::std::ptrdiff_t count, Out result)
  {
    if constexpr (can_cross<Out>())
    {
      if (must_wait_for(host_copy::address_of(result)))
      {
        download(first, count, result);
        return;
      }
    }
    on_device(first, count, host_copy::for_kernel(result));
  }

  template <class In, class Out>
  void download(In first, ::std::ptrdiff_t count, Out result)
  {
    if constexpr (!is_byte_array<Out>())
    {
      by_elements<false>(first, count, result);
    }
    else if constexpr (is_one_transfer<In, Out>())
    {
      transfer<value_of<Out>>(host_copy::address_of(result), host_copy::address_of(first), count);
    }
    else
    {
      permit_wait();
      staging<value_of<Out>> staged(0, policy_, static_cast<::std::size_t>(count));
      on_device(first, count, staged.data().get());
      transfer<value_of<Out>>(host_copy::address_of(result), staged.data().get(), count);
    }
  }

  template <class In, class Out>
  void on_device(In first, ::std::ptrdiff_t count, Out result)
  {
    cuda_cub::copy_n(static_cast<execution_policy<Policy>&>(policy_), first, count, result);
  }

  // Pageable memory may be reused or read on return. A plan's null pointer may turn out to be such memory.
  [[nodiscard]] bool must_wait_for(const void* address) const noexcept
  {
    namespace runtime = ::cccl_async::runtime;
    if constexpr (is_planned<Policy>)
    {
      return address == nullptr || runtime::is_pageable(address);
    }
    else
    {
      return address != nullptr && runtime::is_pageable(address)
             && !(::cccl_async::is_capturing(stream_) && runtime::graphs_reach(address));
    }
  }

  void permit_wait() const
  {
    if constexpr (!is_planned<Policy>)
    {
      cuda_cub::refuse_wait_under_capture(stream_, "a copy to or from pageable host memory must wait", "pinned memory");
    }
  }

  // The host is about to get data, as from a call that returns a value.
  void note_result() const
  {
    if constexpr (is_planned<Policy>)
    {
      policy_.get_allocator().permit_wait("copy");
    }
  }

  template <class T>
  void transfer([[maybe_unused]] const void* to, [[maybe_unused]] const void* from,
                [[maybe_unused]] ::std::ptrdiff_t count) const
  {
    permit_wait();
    if constexpr (!is_planned<Policy>)
    {
      cuda_cub::throw_on_error(::cccl_async::copy_and_wait(const_cast<void*>(to), from,
                                                           static_cast<::std::size_t>(count) * sizeof(T), stream_),
                               "cannot copy between the host and the device");
    }
  }

  Policy& policy_;
  cudaStream_t stream_;
};

template <class Policy, class In, class Out>
using if_served =
  ::std::enable_if_t<serves<Policy> && (is_walked<In>() || is_walked<Out>() || can_cross<In>() || can_cross<Out>()),
                     int>;

} // namespace host_copy

// These match the policy better than the base's, which take its base class.

_CCCL_EXEC_CHECK_DISABLE
template <class Policy, class In, class Size, class Out, host_copy::if_served<Policy, In, Out> = 0>
CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE Out copy_n(Policy& policy, In first, Size count, Out result)
{
  static_assert(sizeof(::std::declval<host_copy::copier<Policy>&>().copy(first, 0, result)) != 0);
  NV_IF_TARGET(
    NV_IS_HOST, (return host_copy::copier<Policy>{policy}.copy(first, static_cast<::std::ptrdiff_t>(count), result);),
    (
      if constexpr (host_copy::is_for_host_code<In>() || host_copy::is_for_host_code<Out>()) {
        __trap();
        return result;
      } else { return cuda_cub::copy_n(static_cast<execution_policy<Policy>&>(policy), first, count, result); }))
}

_CCCL_EXEC_CHECK_DISABLE
template <class Policy, class In, class Out, host_copy::if_served<Policy, In, Out> = 0>
CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE Out copy(Policy& policy, In first, In last, Out result)
{
  if constexpr (host_copy::is_for_host_code<In>())
  {
    return cuda_cub::copy_n(policy, first, ::std::distance(first, last), result);
  }
  else
  {
    return cuda_cub::copy_n(policy, first, ::cuda::std::distance(first, last), result);
  }
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
#endif
