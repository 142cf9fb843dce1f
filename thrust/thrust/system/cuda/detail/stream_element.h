// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The host's reference to an element on the device. Unlike device_reference, it knows the element's stream.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/fill.h>
#include <thrust/system/cuda/detail/stream_transfer.h>
#include <thrust/system/cuda/execution_policy.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class T>
[[nodiscard]] T read_element(const T* address, cudaStream_t stream)
{
  return *stream_transfer::host_image<T>(address, 1, stream).begin();
}

template <class T>
class stream_element
{
public:
  stream_element(T* address, cudaStream_t stream) noexcept
      : address_(address)
      , stream_(stream)
  {}

  stream_element(const stream_element&) = default;

  // Waits for the stream.
  operator T() const
  {
    return cuda_cub::read_element(address_, stream_);
  }

  // Does not wait.
  stream_element& operator=(const T& value)
  {
    thrust::fill_n(execute_on_stream_nosync(stream_), address_, 1, value);
    return *this;
  }

  // Assigns the value, as for a reference, and so waits for `other`'s stream.
  stream_element& operator=(const stream_element& other) // NOLINT(bugprone-unhandled-self-assignment)
  {
    *this = cuda_cub::read_element(other.address_, other.stream_);
    return *this;
  }

private:
  T* address_;
  cudaStream_t stream_;
};

} // namespace cuda_cub
THRUST_NAMESPACE_END
