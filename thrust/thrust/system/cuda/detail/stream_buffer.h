// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The storage of a stream_vector, with the count of the elements that are alive in it.

#pragma once

#include <thrust/copy.h>
#include <thrust/detail/config.h>
#include <thrust/detail/contiguous_storage.h>
#include <thrust/for_each.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/system/cuda/detail/host_iterators.h>
#include <thrust/system/cuda/detail/stream_home.h>
#include <thrust/system/cuda/detail/stream_transfer.h>
#include <thrust/system/cuda/stream_allocator.h>
#include <thrust/uninitialized_copy.h>

#include <functional>
#include <new>
#include <stdexcept>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class T>
struct construct_default
{
  _CCCL_HOST_DEVICE void operator()(T& place) const
  {
    ::new (static_cast<void*>(&place)) T();
  }
};

template <class T>
struct construct_copy
{
  _CCCL_HOST_DEVICE void operator()(T& place) const
  {
    ::new (static_cast<void*>(&place)) T(value);
  }

  T value;
};

template <class T>
struct destroy_element
{
  _CCCL_HOST_DEVICE void operator()(T& element) const
  {
    element.~T();
  }
};

template <class Iterator>
struct counted_range
{
  [[nodiscard]] ::std::size_t size() const noexcept
  {
    return count;
  }

  Iterator first;
  ::std::size_t count;
};

template <class Iterator>
struct device_range : counted_range<Iterator>
{};

// Trivially copyable elements, in any kind of memory.
template <class T>
struct byte_range : counted_range<const T*>
{};

// All work goes to the allocator's stream. The `append` functions need the room to be there.
template <class T, class Source>
class CCCL_ASYNC_DETAIL_ABI_TAG stream_buffer
{
public:
  using allocator_type = stream_allocator<T, Source>;

  stream_buffer(::std::size_t capacity, const allocator_type& allocator)
      : storage_(capacity, allocator)
      , home_(capacity != 0 ? stream_home(allocator.stream()) : stream_home())
  {}

  ~stream_buffer()
  {
    if (!home_.is_elsewhere())
    {
      truncate(0);
      return;
    }
    static_cast<void>(home_.wait_for_device()); // It fails only if the device has, and then no work runs.
    const ::cccl_async::context_scope scope{home_.location().context};
    home_ = {};
    truncate(0);
    storage_.deallocate();
  }

  stream_buffer(const stream_buffer&)            = delete;
  stream_buffer& operator=(const stream_buffer&) = delete;

  void swap(stream_buffer& other) noexcept
  {
    storage_.swap(other.storage_);
    ::std::swap(size_, other.size_);
    ::std::swap(home_, other.home_);
  }

  // For queuing work on the elements.
  [[nodiscard]] allocator_type allocator() const
  {
    if (home_.is_elsewhere())
    {
      throw ::std::logic_error(
        "stream_vector: it is on the default stream of another thread or device; call set_stream");
    }
    return unchecked_allocator();
  }

  [[nodiscard]] allocator_type unchecked_allocator() const
  {
    return storage_.get_allocator();
  }

  void move_to_stream(thrust::detail::stream_order::stream_argument stream)
  {
    const allocator_type before = unchecked_allocator();
    const allocator_type after(stream, before.source());
    const bool elsewhere = home_.is_elsewhere();
    const int device     = (elsewhere ? home_.location() : stream_transfer::locate(before.stream())).device;
    if (capacity() != 0 && stream_transfer::locate(after.stream()).device != device)
    {
      throw ::std::invalid_argument("stream_vector::set_stream: the stream belongs to another device");
    }
    if (elsewhere)
    {
      stream_transfer::throw_on_failure(home_.wait_for_device() ? cudaSuccess : cudaErrorUnknown,
                                        "cannot wait for the device");
    }
    else
    {
      stream_transfer::order(before.stream(), after.stream());
    }
    storage_.set_allocator(after);
    home_ = capacity() != 0 ? stream_home(after.stream()) : stream_home();
  }

  [[nodiscard]] execute_on_stream_nosync policy() const
  {
    return allocator().system();
  }

  [[nodiscard]] T* data() const noexcept
  {
    return const_cast<T*>(storage_.begin().base().get());
  }

  [[nodiscard]] ::std::size_t size() const noexcept
  {
    return size_;
  }

  [[nodiscard]] ::std::size_t capacity() const noexcept
  {
    return storage_.size();
  }

  void append_uninitialized(::std::size_t count) noexcept
  {
    size_ += count;
  }

  // Calls `construct(place)` on the device for each new element.
  template <class Construct>
  void append_constructed(::std::size_t count, const Construct& construct)
  {
    thrust::for_each_n(policy(), data() + size_, count, construct);
    size_ += count;
  }

  // Makes a range ready for append_range, with a size: a host range is gathered, unless it is one array already.
  template <class Iterator>
  [[nodiscard]] auto stage(Iterator first, Iterator last) const
  {
    if constexpr (::std::is_convertible_v<typename iterator_system<Iterator>::type, cuda_cub::tag>)
    {
      return device_range<Iterator>{{first, static_cast<::std::size_t>(last - first)}};
    }
    else
    {
      stream_transfer::refuse_capture(allocator().stream());
      if constexpr (::std::is_trivially_copyable_v<T> && host_copy::is_one_transfer<Iterator, T*>())
      {
        const auto count = static_cast<::std::size_t>(last - first);
        return byte_range<T>{{count != 0 ? static_cast<const T*>(host_copy::address_of(first)) : nullptr, count}};
      }
      else
      {
        return host_vector<T>(first, last);
      }
    }
  }

  // Whether a staged range is known to be part of this buffer, as a span of it is.
  template <class Range>
  [[nodiscard]] bool holds([[maybe_unused]] const Range& range) const noexcept
  {
    if constexpr (::std::is_same_v<Range, byte_range<T>>)
    {
      return ::std::less_equal<const T*>{}(data(), range.first) && ::std::less<const T*>{}(range.first, data() + size_);
    }
    return false;
  }

  template <class Iterator>
  void append_range(const device_range<Iterator>& range)
  {
    append_from_device(range.first, range.count);
  }

  // These two wait for the stream.
  void append_range(const byte_range<T>& elements)
  {
    upload(data() + size_, elements.first, elements.count);
    size_ += elements.count;
  }

  void append_range(const host_vector<T>& elements)
  {
    if constexpr (::std::is_trivially_copyable_v<T>)
    {
      append_range(byte_range<T>{{elements.data(), elements.size()}});
    }
    else
    {
      const stream_buffer image(elements.size(), allocator());
      upload(image.data(), elements.data(), elements.size());
      append_from_device(image.data(), elements.size());
    }
  }

  template <class Iterator>
  void append_from_device(Iterator first, ::std::size_t count)
  {
    if constexpr (::std::is_trivially_copyable_v<T>)
    {
      thrust::copy_n(policy(), first, count, data() + size_);
    }
    else
    {
      thrust::uninitialized_copy_n(policy(), first, count, data() + size_);
    }
    size_ += count;
  }

  // Destructors that cannot be launched are skipped: this runs while errors unwind, and freeing never throws.
  void truncate(::std::size_t size) noexcept
  {
    if constexpr (!::std::is_trivially_destructible_v<T>)
    {
      try
      {
        thrust::for_each(policy(), data() + size, data() + size_, destroy_element<T>{});
      }
      catch (...) // NOLINT(bugprone-empty-catch)
      {}
    }
    size_ = size;
  }

private:
  void upload(T* to, const T* from, ::std::size_t count) const
  {
    stream_transfer::copy_and_wait(to, from, count * sizeof(T), allocator().stream());
  }

  thrust::detail::contiguous_storage<T, allocator_type> storage_;
  ::std::size_t size_ = 0;
  stream_home home_;
};

} // namespace cuda_cub
THRUST_NAMESPACE_END
