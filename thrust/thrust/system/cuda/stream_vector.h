// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::cuda::stream_vector: a vector on the device whose every operation is in the order of one stream.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/iterator/detail/normal_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/system/cuda/detail/other_vectors.h>
#include <thrust/system/cuda/detail/stream_buffer.h>
#include <thrust/system/cuda/detail/stream_element.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <string>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// Asks for elements that are left uninitialised.
#if CCCL_ASYNC_DETAIL_HAS_NO_INIT
using thrust::no_init;
using thrust::no_init_t;
#else
struct no_init_t
{};
inline constexpr no_init_t no_init{};
#endif

// Only reading elements on the host, and copying to or from a vector without a stream, wait for the stream. The stream
// must outlive the vector. An operation whose allocation fails leaves the vector as it was.
//
// Not a device_vector with another allocator: that passes no policy when it copies or grows.
template <class T, class Source = default_stream_pools>
class CCCL_ASYNC_DETAIL_ABI_TAG stream_vector : public other_vectors::comparable<stream_vector<T, Source>>
{
  using stream_argument = thrust::detail::stream_order::stream_argument;
  using buffer          = stream_buffer<T, Source>;

  template <class Iterator>
  using if_iterator = ::std::enable_if_t<!::std::is_integral_v<Iterator>, int>;

  template <class Other>
  using if_other = ::std::enable_if_t<other_vectors::is_source_for<Other, stream_vector, T>(), int>;

  // A conversion, so that it does not outrank a stream: `(count, 0)` and `(count, nullptr)` are on the default stream.
  struct fill_value
  {
    template <class Value, ::std::enable_if_t<::std::is_convertible_v<const Value&, T>
                                                && !::std::is_convertible_v<const Value&, stream_argument>,
                                              int> = 0>
    fill_value(const Value& given)
        : value(static_cast<T>(given))
    {}

    // From braces.
    template <class... Members, ::std::enable_if_t<sizeof...(Members) != 1, int> = 0>
    fill_value(const Members&... members)
        : value{members...}
    {}

    T value;
  };

public:
  using value_type      = T;
  using allocator_type  = stream_allocator<T, Source>;
  using size_type       = ::std::size_t;
  using difference_type = ::std::ptrdiff_t;
  using pointer         = device_ptr<T>;
  using const_pointer   = device_ptr<const T>;
  using iterator        = thrust::detail::normal_iterator<pointer>;
  using const_iterator  = thrust::detail::normal_iterator<const_pointer>;
  using reference       = stream_element<T>;
  using const_reference = T;

  using reverse_iterator       = thrust::reverse_iterator<iterator>;
  using const_reverse_iterator = thrust::reverse_iterator<const_iterator>;

  // Those without a stream are on the default stream.

  stream_vector()
      : stream_vector(nullptr)
  {}

  explicit stream_vector(size_type count)
      : stream_vector(count, nullptr)
  {}

  template <class = void>
  stream_vector(size_type count, fill_value fill)
      : stream_vector(count, fill.value, nullptr)
  {}

  // Deduced, or `{}` would be taken for it.
  template <class Tag, ::std::enable_if_t<::std::is_same_v<Tag, no_init_t>, int> = 0>
  stream_vector(size_type count, Tag tag)
      : stream_vector(count, tag, nullptr)
  {}

  template <class Iterator, if_iterator<Iterator> = 0>
  stream_vector(Iterator first, Iterator last)
      : stream_vector(first, last, nullptr)
  {}

  explicit stream_vector(stream_argument stream, const Source& source = Source())
      : buffer_(0, allocator_type(stream, source))
  {}

  stream_vector(size_type count, stream_argument stream, const Source& source = Source())
      : stream_vector(stream, source)
  {
    resize(count);
  }

  stream_vector(size_type count, const T& value, stream_argument stream, const Source& source = Source())
      : stream_vector(stream, source)
  {
    resize(count, value);
  }

  stream_vector(size_type count, no_init_t tag, stream_argument stream, const Source& source = Source())
      : stream_vector(stream, source)
  {
    resize(count, tag);
  }

  template <class Iterator, if_iterator<Iterator> = 0>
  stream_vector(Iterator first, Iterator last, stream_argument stream, const Source& source = Source())
      : stream_vector(stream, source)
  {
    assign(first, last);
  }

  stream_vector(::std::initializer_list<T> values, stream_argument stream, const Source& source = Source())
      : stream_vector(values.begin(), values.end(), stream, source)
  {}

  // Without this, the last 0 of {3, 1, 0} would be taken for a stream.
  stream_vector(::std::initializer_list<T> values)
      : stream_vector(values, nullptr)
  {}

  // From another kind of vector, or from a span.
  template <class Other, if_other<Other> = 0>
  stream_vector(const Other& other, stream_argument stream, const Source& source = Source())
      : stream_vector(stream, source)
  {
    copy_from(other);
  }

  // One that has a stream passes it on.
  template <class Other, if_other<Other> = 0>
  stream_vector(const Other& other)
      : stream_vector(other, other_vectors::stream_of(other))
  {}

  stream_vector(const stream_vector& other, stream_argument stream)
      : stream_vector(stream, other.get_allocator().source())
  {
    *this = other;
  }

  stream_vector(const stream_vector& other)
      : stream_vector(other, other.stream())
  {}

  stream_vector(stream_vector&& other) noexcept
      : buffer_(0, other.buffer_.unchecked_allocator())
  {
    swap(other);
  }

  ~stream_vector() = default;

  // Keeps this vector's stream. The copy follows the work on `other`'s stream, and precedes what comes next there.
  stream_vector& operator=(const stream_vector& other)
  {
    if (this != &other)
    {
      copy_from(other);
    }
    return *this;
  }

  template <class Other, if_other<Other> = 0>
  stream_vector& operator=(const Other& other)
  {
    copy_from(other);
    return *this;
  }

  // Takes `other`'s stream with its storage. The old storage is freed on the old stream.
  stream_vector& operator=(stream_vector&& other) noexcept
  {
    stream_vector(::std::move(other)).swap(*this);
    return *this;
  }

  // Keeps the stream, also for `v = {}`.
  stream_vector& operator=(::std::initializer_list<T> values)
  {
    assign(values.begin(), values.end());
    return *this;
  }

  // The streams go with the storage.
  void swap(stream_vector& other) noexcept
  {
    buffer_.swap(other.buffer_);
  }

  friend void swap(stream_vector& left, stream_vector& right) noexcept
  {
    left.swap(right);
  }

  // Streams

  [[nodiscard]] cudaStream_t stream() const
  {
    return get_allocator().stream();
  }

  // par_nosync on the vector's stream.
  [[nodiscard]] execute_on_stream_nosync policy() const
  {
    return buffer_.policy();
  }

  // Moves the vector to another stream of its device, which is made to follow the old. That may then be destroyed.
  void set_stream(stream_argument next)
  {
    buffer_.move_to_stream(next);
  }

  [[nodiscard]] allocator_type get_allocator() const
  {
    return buffer_.allocator();
  }

  // Sizes

  [[nodiscard]] size_type size() const noexcept
  {
    return buffer_.size();
  }

  [[nodiscard]] bool empty() const noexcept
  {
    return size() == 0;
  }

  [[nodiscard]] size_type capacity() const noexcept
  {
    return buffer_.capacity();
  }

  [[nodiscard]] static constexpr size_type max_size() noexcept
  {
    return PTRDIFF_MAX / sizeof(T);
  }

  // Iterators and pointers carry no stream: give them to algorithms with policy(), and do not dereference them on the
  // host.

  [[nodiscard]] pointer data() noexcept
  {
    return pointer(buffer_.data());
  }

  [[nodiscard]] const_pointer data() const noexcept
  {
    return const_pointer(buffer_.data());
  }

  [[nodiscard]] iterator begin() noexcept
  {
    return iterator(data());
  }

  [[nodiscard]] const_iterator begin() const noexcept
  {
    return const_iterator(data());
  }

  [[nodiscard]] const_iterator cbegin() const noexcept
  {
    return begin();
  }

  [[nodiscard]] iterator end() noexcept
  {
    return begin() + static_cast<difference_type>(size());
  }

  [[nodiscard]] const_iterator end() const noexcept
  {
    return begin() + static_cast<difference_type>(size());
  }

  [[nodiscard]] const_iterator cend() const noexcept
  {
    return end();
  }

  [[nodiscard]] reverse_iterator rbegin() noexcept
  {
    return reverse_iterator(end());
  }

  [[nodiscard]] const_reverse_iterator rbegin() const noexcept
  {
    return const_reverse_iterator(end());
  }

  [[nodiscard]] const_reverse_iterator crbegin() const noexcept
  {
    return rbegin();
  }

  [[nodiscard]] reverse_iterator rend() noexcept
  {
    return reverse_iterator(begin());
  }

  [[nodiscard]] const_reverse_iterator rend() const noexcept
  {
    return const_reverse_iterator(begin());
  }

  [[nodiscard]] const_reverse_iterator crend() const noexcept
  {
    return rend();
  }

  [[nodiscard]] ::cuda::std::span<T> span() noexcept
  {
    return ::cuda::std::span<T>(buffer_.data(), size());
  }

  [[nodiscard]] ::cuda::std::span<const T> span() const noexcept
  {
    return ::cuda::std::span<const T>(buffer_.data(), size());
  }

  // A temporary's would dangle.
  operator ::cuda::std::span<T>() & noexcept
  {
    return span();
  }

  operator ::cuda::std::span<const T>() const& noexcept
  {
    return span();
  }

  operator ::cuda::std::span<const T>() const&& = delete;

  // Elements. An index out of range throws std::out_of_range: beside a copy or a launch, the check is free.

  [[nodiscard]] reference operator[](size_type index)
  {
    return {address_of(index), stream()};
  }

  [[nodiscard]] T operator[](size_type index) const
  {
    return cuda_cub::read_element(address_of(index), stream());
  }

  [[nodiscard]] reference at(size_type index)
  {
    return (*this)[index];
  }

  [[nodiscard]] T at(size_type index) const
  {
    return (*this)[index];
  }

  [[nodiscard]] reference front()
  {
    return at(0);
  }

  [[nodiscard]] T front() const
  {
    return at(0);
  }

  [[nodiscard]] reference back()
  {
    return at(last_index());
  }

  [[nodiscard]] T back() const
  {
    return at(last_index());
  }

  // Copies of all the elements. They wait for the stream.

  [[nodiscard]] host_vector<T> to_host() const
  {
    return other_vectors::downloaded<host_vector<T>>(span(), stream());
  }

  template <class U, class Allocator>
  operator host_vector<U, Allocator>() const
  {
    return other_vectors::downloaded<host_vector<U, Allocator>>(span(), stream());
  }

  template <class U, class Allocator>
  operator ::std::vector<U, Allocator>() const
  {
    return other_vectors::downloaded<::std::vector<U, Allocator>>(span(), stream());
  }

  template <class U, class Allocator>
  operator device_vector<U, Allocator>() const
  {
    other_vectors::hand_to_default_stream(stream());
    const ::cccl_async::relaxed_capture_scope relaxed;
    return device_vector<U, Allocator>(begin(), end());
  }

  // Changes

  void reserve(size_type count)
  {
    if (count > capacity())
    {
      reallocate(count);
    }
  }

  void shrink_to_fit()
  {
    if (size() < capacity())
    {
      reallocate(size());
    }
  }

  void clear() noexcept
  {
    buffer_.truncate(0);
  }

  void resize(size_type count)
  {
    buffer_.append_constructed(prepare_resize(count), construct_default<T>{});
  }

  void resize(size_type count, const T& value)
  {
    buffer_.append_constructed(prepare_resize(count), construct_copy<T>{value});
  }

  void resize(size_type count, no_init_t /*tag*/)
  {
    static_assert(::std::is_trivially_copyable_v<T>, "Only trivially copyable elements can be left uninitialised.");
    buffer_.append_uninitialized(prepare_resize(count));
  }

  // RMM's form, whose stream would be taken for `true`.
  template <class Stream,
            ::std::enable_if_t<::std::is_same_v<T, bool>&& ::std::is_convertible_v<Stream, stream_argument>, int> = 0>
  void resize(size_type count, Stream stream) = delete;

  void assign(size_type count, const T& value)
  {
    replace_all(count, true, [&](buffer& to) { to.append_constructed(count, construct_copy<T>{value}); });
  }

  // Device iterators must not be this vector's. A range on the device is read in the order of this vector's stream, and
  // must be valid and unchanged then.
  template <class Iterator, if_iterator<Iterator> = 0>
  void assign(Iterator first, Iterator last)
  {
    const auto& range = buffer_.stage(first, last);
    // Such elements come from the host through a second allocation, which may fail.
    constexpr bool allocates =
      !::std::is_trivially_copyable_v<T> && ::std::is_same_v<decltype(range), const host_vector<T>&>;
    replace_all(range.size(), !allocates && !buffer_.holds(range), [&](buffer& to) { to.append_range(range); });
  }

  void push_back(const T& value)
  {
    resize(size() + 1, value);
  }

  void pop_back()
  {
    buffer_.truncate(static_cast<size_type>(address_of(last_index()) - buffer_.data()));
  }

  // Inserting or erasing anywhere but at the end moves the elements to new storage.

  iterator insert(const_iterator position, size_type count, const T& value)
  {
    return splice(position, position, count,
                  [&](buffer& to) { to.append_constructed(count, construct_copy<T>{value}); });
  }

  iterator insert(const_iterator position, const T& value)
  {
    return insert(position, 1, value);
  }

  template <class Iterator, if_iterator<Iterator> = 0>
  iterator insert(const_iterator position, Iterator first, Iterator last)
  {
    const auto& range = buffer_.stage(first, last);
    return splice(position, position, range.size(), [&](buffer& to) { to.append_range(range); });
  }

  iterator erase(const_iterator first, const_iterator last)
  {
    if (last != cend())
    {
      return splice(first, last, 0, [](buffer& /*to*/) {});
    }
    buffer_.truncate(index_of(first));
    return end();
  }

  iterator erase(const_iterator position)
  {
    return erase(position, position + 1);
  }

private:
  template <class Other>
  void copy_from(const Other& other)
  {
    static_assert(other_vectors::kind_of<Other> != other_vectors::kind::span
                    || (::std::is_same_v<typename Other::value_type, T> && ::std::is_trivially_copyable_v<T>),
                  "A span does not say where its memory is, so it is copied as bytes: its elements must be the "
                  "vector's, and trivially copyable.");
    other_vectors::read_on(stream(), other, [&](auto first, auto last) { assign(first, last); });
  }

  // Out of range if there is none.
  [[nodiscard]] size_type last_index() const noexcept
  {
    return empty() ? 0 : size() - 1;
  }

  [[nodiscard]] T* address_of(size_type index) const
  {
    if (index >= size())
    {
      throw ::std::out_of_range("stream_vector: index " + ::std::to_string(index) + " is not below the size, "
                                + ::std::to_string(size()));
    }
    return buffer_.data() + index;
  }

  [[nodiscard]] size_type index_of(const_iterator position) const
  {
    const auto index = static_cast<size_type>(position - begin());
    if (index > size())
    {
      throw ::std::out_of_range("stream_vector: the iterator is not in this vector");
    }
    return index;
  }

  void reallocate(size_type new_capacity)
  {
    buffer moved(new_capacity, get_allocator());
    moved.append_from_device(buffer_.data(), size());
    buffer_.swap(moved);
  }

  // Drops the elements past `count`, or makes room up to it. Returns how many are missing.
  size_type prepare_resize(size_type count)
  {
    if (count > capacity())
    {
      reallocate((::std::max) (count, 2 * size()));
    }
    buffer_.truncate((::std::min) (count, size()));
    return count - size();
  }

  template <class Append>
  void replace_all(size_type count, bool may_reuse_storage, Append append)
  {
    const allocator_type allocator = get_allocator();
    if (may_reuse_storage && count <= capacity())
    {
      clear();
      append(buffer_);
      return;
    }
    buffer result(count, allocator);
    append(result);
    buffer_.swap(result);
  }

  // Replaces [first, last) with the `added` elements that `append` makes.
  template <class Append>
  iterator splice(const_iterator first, const_iterator last, size_type added, Append append)
  {
    const size_type head = index_of(first);
    const size_type tail = size() - index_of(last);
    if (head + tail > size())
    {
      throw ::std::out_of_range("stream_vector: the range ends before it begins");
    }
    if (head == size() && added <= capacity() - size())
    {
      append(buffer_);
    }
    else if (added != 0 || head + tail != size())
    {
      const size_type needed = added > max_size() ? added : head + added + tail; // Does not wrap.
      buffer result(needed <= capacity() ? capacity() : (::std::max) (needed, 2 * size()), get_allocator());
      result.append_from_device(buffer_.data(), head);
      append(result);
      result.append_from_device(buffer_.data() + size() - tail, tail);
      buffer_.swap(result);
    }
    return begin() + static_cast<difference_type>(head);
  }

  buffer buffer_;
};

} // namespace cuda_cub

namespace cuda
{
using cuda_cub::no_init;
using cuda_cub::no_init_t;
using cuda_cub::stream_vector;
} // namespace cuda
THRUST_NAMESPACE_END
