// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Copies and comparisons between a stream_vector and any kind of vector, in order with the work on both.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/equal.h>
#include <thrust/host_vector.h>
#include <thrust/system/cuda/detail/stream_transfer.h>

#include <cuda/std/functional>
#include <cuda/std/span>

#include <algorithm>
#include <type_traits>
#include <vector>

THRUST_NAMESPACE_BEGIN

template <typename T, typename Alloc>
class device_vector;

namespace cuda_cub::other_vectors
{

// The base class of each stream_vector.
template <class Ours>
class comparable;

// How a range is known to be ready.
enum class kind : unsigned char
{
  none,
  on_host,
  on_default_stream, // A device_vector, whose every member is complete on return.
  on_own_stream,
  span // Of any memory, which is the caller's to order.
};

template <kind Kind>
using is = ::std::integral_constant<kind, Kind>;

// Only declared. Overloads match derived classes too.
template <class T, class Allocator>
is<kind::on_host> classify(const ::std::vector<T, Allocator>*);
template <class T, class Allocator, class Iterator = typename thrust::detail::vector_base<T, Allocator>::iterator>
is<::std::is_convertible_v<thrust::iterator_system_t<Iterator>, cuda_cub::tag> ? kind::on_default_stream
                                                                               : kind::on_host>
classify(const thrust::detail::vector_base<T, Allocator>*);
template <class Ours>
is<kind::on_own_stream> classify(const comparable<Ours>*);
template <class T, ::std::size_t Extent>
is<kind::span> classify(const ::cuda::std::span<T, Extent>*);

template <class Other, class = void>
inline constexpr kind kind_of = kind::none;

template <class Other>
inline constexpr kind kind_of<Other, ::std::void_t<decltype(other_vectors::classify(::std::declval<const Other*>()))>> =
  decltype(other_vectors::classify(::std::declval<const Other*>()))::value;

// A class derived from `Ours` is copied and moved as that.
template <class Other, class Ours, class T>
constexpr bool is_source_for()
{
  if constexpr (kind_of<Other> != kind::none)
  {
    return !::std::is_base_of_v<Ours, Other> && ::std::is_constructible_v<T, const typename Other::value_type&>;
  }
  return false;
}

template <class Other>
[[nodiscard]] cudaStream_t stream_of([[maybe_unused]] const Other& other)
{
  if constexpr (kind_of<Other> == kind::on_own_stream)
  {
    return other.stream();
  }
  else
  {
    return ::cccl_async::explicit_handle(nullptr, CCCL_ASYNC_DETAIL_PER_THREAD_UNIT);
  }
}

inline void refuse_capture(cudaStream_t stream)
{
  cuda_cub::refuse_wait_under_capture(stream, "a copy between a stream_vector and a device_vector must wait",
                                      "thrust::copy");
}

inline void wait_for(cudaStream_t stream)
{
  const ::cccl_async::relaxed_capture_scope relaxed;
  stream_transfer::throw_on_failure(::cccl_async::runtime::wait_for_stream(stream), "cannot wait for a stream_vector");
}

// After it, a device_vector may read what was queued on the stream.
inline void hand_to_default_stream(cudaStream_t stream)
{
  other_vectors::refuse_capture(stream);
  other_vectors::refuse_capture(nullptr);
  other_vectors::wait_for(stream);
}

// `read(first, last)` queues work on `stream`. That follows the earlier work on `other`, and precedes the later.
template <class Other, class Read>
void read_on([[maybe_unused]] cudaStream_t stream, const Other& other, Read read)
{
  if constexpr (kind_of<Other> == kind::on_own_stream)
  {
    stream_transfer::order(other.stream(), stream);
    read(other.begin(), other.end());
    stream_transfer::order(stream, other.stream());
  }
  else if constexpr (kind_of<Other> == kind::on_default_stream)
  {
    other_vectors::refuse_capture(stream);
    other_vectors::refuse_capture(nullptr);
    stream_transfer::order(other_vectors::stream_of(other), stream);
    read(other.begin(), other.end());
    other_vectors::wait_for(stream);
  }
  else if constexpr (kind_of<Other> == kind::span)
  {
    read(other.data(), other.data() + other.size());
  }
  else
  {
    read(other.begin(), other.end());
  }
}

// Has elements that nothing has written, which CCCL 3.0 has no constructor for.
template <class Vector>
struct unfilled : Vector
{
  explicit unfilled(::std::size_t count)
  {
    this->reserve(count);
    this->m_size = count;
  }
};

template <class Vector, class T>
[[nodiscard]] Vector downloaded(::cuda::std::span<const T> elements, cudaStream_t stream)
{
  constexpr bool is_bytes = ::std::is_same_v<typename Vector::value_type, T> && ::std::is_trivially_copyable_v<T>;
  constexpr bool is_thrust =
    ::std::is_base_of_v<thrust::detail::vector_base<T, typename Vector::allocator_type>, Vector>;
  if (!elements.empty())
  {
    stream_transfer::refuse_capture(stream); // Before the allocator, which may be one of pinned memory.
  }
  const auto filled = [&](auto&& room) {
    stream_transfer::copy_and_wait(thrust::raw_pointer_cast(room.data()), elements.data(), elements.size_bytes(),
                                   stream);
    return Vector(static_cast<Vector&&>(room));
  };
  if constexpr (is_bytes && is_thrust)
  {
    return filled(unfilled<Vector>(elements.size()));
  }
  else if constexpr (is_bytes && ::std::is_default_constructible_v<T> && !::std::is_same_v<T, bool>)
  {
    return filled(Vector(elements.size()));
  }
  else
  {
    const stream_transfer::host_image<T> image(elements.data(), elements.size(), stream);
    return Vector(image.begin(), image.end());
  }
}

template <class Ours, class Other>
[[nodiscard]] bool equal(const Ours& ours, const Other& other)
{
  if (ours.size() != other.size() || ours.empty())
  {
    return ours.size() == other.size();
  }
  if constexpr (kind_of<Other> == kind::on_host)
  {
    const auto elements = ours.to_host();
    return ::std::equal(elements.begin(), elements.end(), other.begin());
  }
  else
  {
    for (cudaStream_t stream : {ours.stream(), other_vectors::stream_of(other)})
    {
      cuda_cub::refuse_wait_under_capture(stream, "comparing a stream_vector must wait", "");
    }
    stream_transfer::order(other_vectors::stream_of(other), ours.stream());
    return thrust::equal(ours.policy(), ours.begin(), ours.end(), other.begin(), ::cuda::std::equal_to<>{});
  }
}

template <class Other>
using if_streamless =
  ::std::enable_if_t<kind_of<Other> == kind::on_host || kind_of<Other> == kind::on_default_stream, int>;

template <class Other>
using if_vector = ::std::enable_if_t<kind_of<Other> != kind::none && kind_of<Other> != kind::span, int>;

// These wait, unless the sizes settle it.
template <class Ours>
class comparable
{
  friend Ours;

  comparable() = default;

  template <class Other, if_vector<Other> = 0>
  [[nodiscard]] friend bool operator==(const Ours& ours, const Other& other)
  {
    return other_vectors::equal(ours, other);
  }

  template <class Other, if_vector<Other> = 0>
  [[nodiscard]] friend bool operator!=(const Ours& ours, const Other& other)
  {
    return !other_vectors::equal(ours, other);
  }

  template <class Other, if_streamless<Other> = 0>
  [[nodiscard]] friend bool operator==(const Other& other, const Ours& ours)
  {
    return other_vectors::equal(ours, other);
  }

  template <class Other, if_streamless<Other> = 0>
  [[nodiscard]] friend bool operator!=(const Other& other, const Ours& ours)
  {
    return !other_vectors::equal(ours, other);
  }
};

} // namespace cuda_cub::other_vectors
THRUST_NAMESPACE_END
