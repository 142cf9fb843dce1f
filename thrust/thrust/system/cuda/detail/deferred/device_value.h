// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::cuda::device_value: one value on the device, in the order of a stream.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/one_launch/arguments.h>
#include <thrust/system/cuda/detail/result_slot.h>
#include <thrust/system/cuda/stream_vector.h>

#include <stdexcept>
#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

namespace deferred::detail
{

// One kernel sets and reads a value, so that a first read loads none, which would wait for the whole device.
template <class T>
_CCCL_VISIBILITY_HIDDEN __global__ void assign_kernel(one_launch::kernels::scratch_halves /*none*/, T* to,
                                                      const T* from, T otherwise)
{
  if (one_launch::kernels::follows_previous_kernel())
  {
    *to = from != nullptr ? *from : otherwise;
  }
}

} // namespace deferred::detail

// Only `get` waits. The stream must outlive it.
template <class T, class Source = default_stream_pools>
class CCCL_ASYNC_DETAIL_ABI_TAG device_value
{
  using stream_argument = thrust::detail::stream_order::stream_argument;

public:
  using value_type = T;

  // Holds `T()`.
  explicit device_value(stream_argument stream, const Source& source = Source())
      : device_value(T(), stream, source)
  {}

  device_value(const T& value, stream_argument stream, const Source& source = Source())
      : storage_(stream, source)
  {
    if constexpr (is_plain)
    {
      storage_.resize(1, no_init);
      set(value);
    }
    else
    {
      storage_.resize(1, value);
    }
  }

  // For an algorithm's result, a range's size, or a functor.
  [[nodiscard]] T* data() noexcept
  {
    return storage_.data().get();
  }

  [[nodiscard]] const T* data() const noexcept
  {
    return storage_.data().get();
  }

  // Waits for the stream.
  [[nodiscard]] T get() const
  {
    auto policy = storage_.policy();
    cuda_cub::refuse_wait_under_capture(stream(), "device_value::get must wait",
                                        "data() to keep the value on the device");
    if constexpr (is_plain)
    {
      // A kernel's write to pinned memory comes sooner than a copy's.
      const ::cccl_async::relaxed_capture_scope relaxed;
      T* place = nullptr;
      if (result_slot<decltype(policy), T> slot{policy, stream(), place}; slot.is_used())
      {
        assign(place, data(), T(), one_launch::kernels::start::early);
        stream_transfer::throw_on_failure(slot.wait(), "cannot read a device_value");
        return slot.read();
      }
    }
    return storage_.front();
  }

  void set(const T& value)
  {
    if constexpr (is_plain)
    {
      assign(data(), nullptr, value, one_launch::kernels::start::in_turn);
    }
    else
    {
      storage_.front() = value;
    }
  }

  [[nodiscard]] cudaStream_t stream() const
  {
    return storage_.stream();
  }

  // As a stream_vector's.
  void set_stream(stream_argument next)
  {
    storage_.set_stream(next);
  }

private:
  static constexpr bool is_plain = ::std::is_trivially_copyable_v<T> && one_launch::can_hold<T>;

  _CCCL_VISIBILITY_HIDDEN void assign(T* to, const T* from, const T& otherwise, one_launch::kernels::start when) const
  {
    if (storage_.empty())
    {
      throw ::std::logic_error("device_value: it has been moved from");
    }
    stream_transfer::throw_on_failure(one_launch::kernels::launch_kernel(deferred::detail::assign_kernel<T>, {1, 1, 0},
                                                                         stream(), when, {}, to, from, otherwise),
                                      "cannot set or read a device_value");
  }

  stream_vector<T, Source> storage_;
};

} // namespace cuda_cub
THRUST_NAMESPACE_END
