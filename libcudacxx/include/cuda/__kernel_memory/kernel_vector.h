// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A growable array for one thread of a kernel at a time.

#pragma once

#include <cuda/__kernel_memory/kernel_allocator.h>
#include <cuda/__kernel_memory/stop.h>
#include <cuda/std/__algorithm/copy.h> // move.h needs it, and in CCCL 3.0 does not say so.
#include <cuda/std/__algorithm/equal.h>
#include <cuda/std/__algorithm/move.h>
#include <cuda/std/__algorithm/rotate.h>
#include <cuda/std/initializer_list>
#include <cuda/std/iterator>
#include <cuda/std/span>
#include <cuda/std/utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// As std::vector, but with no room it stops the kernel, unless the member's name begins with `try_`. Debug builds check
// indices and positions.
template <class T, class Ref>
class CCCL_ASYNC_DETAIL_OWNING_HANDLE kernel_vector
{
  template <class Iterator>
  using if_iterator = typename ::cuda::std::iterator_traits<Iterator>::iterator_category;

public:
  using value_type             = T;
  using allocator_type         = kernel_allocator<T, Ref>;
  using size_type              = std::size_t;
  using difference_type        = std::ptrdiff_t;
  using reference              = T&;
  using const_reference        = const T&;
  using pointer                = T*;
  using const_pointer          = const T*;
  using iterator               = T*;
  using const_iterator         = const T*;
  using reverse_iterator       = ::cuda::std::reverse_iterator<T*>;
  using const_reverse_iterator = ::cuda::std::reverse_iterator<const T*>;

  _CCCL_HOST_DEVICE explicit kernel_vector(Ref source) noexcept
      : allocator_(source)
  {}

  _CCCL_HOST_DEVICE kernel_vector(Ref source, size_type count)
      : allocator_(source)
  {
    resize(count);
  }

  _CCCL_HOST_DEVICE kernel_vector(Ref source, size_type count, const T& value)
      : allocator_(source)
  {
    resize(count, value);
  }

  template <class Iterator, class = if_iterator<Iterator>>
  _CCCL_HOST_DEVICE kernel_vector(Ref source, Iterator first, Iterator last)
      : allocator_(source)
  {
    append(first, last);
  }

  _CCCL_HOST_DEVICE kernel_vector(Ref source, ::cuda::std::initializer_list<T> values)
      : kernel_vector(source, values.begin(), values.end())
  {}

  _CCCL_HOST_DEVICE kernel_vector(const kernel_vector& other)
      : kernel_vector(other.allocator_.ref(), other.begin(), other.end())
  {}

  _CCCL_HOST_DEVICE kernel_vector(kernel_vector&& other) noexcept
      : allocator_(other.allocator_)
  {
    swap(other);
  }

  // Keeps its own source of memory, where a move takes the other's.
  _CCCL_HOST_DEVICE kernel_vector& operator=(const kernel_vector& other)
  {
    if (this != &other)
    {
      *this = kernel_vector(allocator_.ref(), other.begin(), other.end()); // An element of this one may own `other`.
    }
    return *this;
  }

  _CCCL_HOST_DEVICE kernel_vector& operator=(kernel_vector&& other) noexcept
  {
    kernel_vector taken(::cuda::std::move(other));
    swap(taken);
    return *this;
  }

  _CCCL_HOST_DEVICE ~kernel_vector()
  {
    clear();
    allocator_.deallocate(data_, capacity_);
  }

  // clang-format off
  [[nodiscard]] _CCCL_HOST_DEVICE allocator_type get_allocator() const noexcept { return allocator_; }
  [[nodiscard]] _CCCL_HOST_DEVICE size_type size() const noexcept { return size_; }
  [[nodiscard]] _CCCL_HOST_DEVICE size_type capacity() const noexcept { return capacity_; }
  [[nodiscard]] _CCCL_HOST_DEVICE bool empty() const noexcept { return size_ == 0; }

  [[nodiscard]] _CCCL_HOST_DEVICE T* data() noexcept { return data_; }
  [[nodiscard]] _CCCL_HOST_DEVICE T* begin() noexcept { return data_; }
  [[nodiscard]] _CCCL_HOST_DEVICE T* end() noexcept { return data_ + size_; }
  [[nodiscard]] _CCCL_HOST_DEVICE reverse_iterator rbegin() noexcept { return reverse_iterator{end()}; }
  [[nodiscard]] _CCCL_HOST_DEVICE reverse_iterator rend() noexcept { return reverse_iterator{begin()}; }
  [[nodiscard]] _CCCL_HOST_DEVICE T& operator[](size_type index) noexcept { return data_[checked(index, size_)]; }
  [[nodiscard]] _CCCL_HOST_DEVICE T& front() noexcept { return (*this)[0]; }
  [[nodiscard]] _CCCL_HOST_DEVICE T& back() noexcept { return (*this)[size_ - 1]; }

  [[nodiscard]] _CCCL_HOST_DEVICE const T* data() const noexcept { return data_; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* begin() const noexcept { return data_; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* end() const noexcept { return data_ + size_; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* cbegin() const noexcept { return begin(); }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* cend() const noexcept { return end(); }
  [[nodiscard]] _CCCL_HOST_DEVICE const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator{end()}; }
  [[nodiscard]] _CCCL_HOST_DEVICE const_reverse_iterator rend() const noexcept { return const_reverse_iterator{begin()}; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T& operator[](size_type index) const noexcept { return data_[checked(index, size_)]; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T& front() const noexcept { return (*this)[0]; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T& back() const noexcept { return (*this)[size_ - 1]; }
  // clang-format on

  _CCCL_HOST_DEVICE void reserve(size_type count)
  {
    if (count > capacity_)
    {
      move_to(allocator_.allocate(count), count);
    }
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool try_reserve(size_type count)
  {
    if (T* const larger = count > capacity_ ? allocator_.try_allocate(count) : nullptr; larger != nullptr)
    {
      move_to(larger, count);
    }
    return count <= capacity_;
  }

  template <class... Arguments>
  _CCCL_HOST_DEVICE T& emplace_back(Arguments&&... arguments)
  {
    return *add_last<true>(::cuda::std::forward<Arguments>(arguments)...);
  }

  // Null, with nothing changed, if there is no room.
  template <class... Arguments>
  [[nodiscard]] _CCCL_HOST_DEVICE T* try_emplace_back(Arguments&&... arguments)
  {
    return add_last<false>(::cuda::std::forward<Arguments>(arguments)...);
  }

  // clang-format off
  _CCCL_HOST_DEVICE void push_back(const T& value) { emplace_back(value); }
  _CCCL_HOST_DEVICE void push_back(T&& value) { emplace_back(::cuda::std::move(value)); }
  [[nodiscard]] _CCCL_HOST_DEVICE bool try_push_back(const T& value) { return try_emplace_back(value) != nullptr; }
  [[nodiscard]] _CCCL_HOST_DEVICE bool try_push_back(T&& value) { return try_emplace_back(::cuda::std::move(value)) != nullptr; }
  _CCCL_HOST_DEVICE void pop_back() noexcept { truncate(checked(size_ - 1, size_)); }
  _CCCL_HOST_DEVICE void clear() noexcept { truncate(0); }

  _CCCL_HOST_DEVICE T* insert(const T* position, const T& value) { return emplace(position, value); }
  _CCCL_HOST_DEVICE T* insert(const T* position, T&& value) { return emplace(position, ::cuda::std::move(value)); }
  _CCCL_HOST_DEVICE T* erase(const T* position) { return erase(position, position + 1); }
  // clang-format on

  template <class... Arguments>
  _CCCL_HOST_DEVICE T* emplace(const T* position, Arguments&&... arguments)
  {
    const size_type index = index_of(position);
    emplace_back(::cuda::std::forward<Arguments>(arguments)...);
    return bring_forward(index, size_ - 1);
  }

  _CCCL_HOST_DEVICE T* insert(const T* position, size_type count, const T& value)
  {
    const size_type index = index_of(position);
    resize(size_plus(count), value);
    return bring_forward(index, size_ - count);
  }

  // The range must not be in this vector.
  template <class Iterator, class = if_iterator<Iterator>>
  _CCCL_HOST_DEVICE T* insert(const T* position, Iterator first, Iterator last)
  {
    const size_type index    = index_of(position);
    const size_type old_size = size_;
    append(first, last);
    return bring_forward(index, old_size);
  }

  _CCCL_HOST_DEVICE T* insert(const T* position, ::cuda::std::initializer_list<T> values)
  {
    return insert(position, values.begin(), values.end());
  }

  _CCCL_HOST_DEVICE T* erase(const T* first, const T* last)
  {
    const size_type to   = index_of(last);
    const size_type from = checked(index_of(first), to + 1);
    if (from != to)
    {
      ::cuda::std::move(data_ + to, end(), data_ + from);
      truncate(size_ - (to - from));
    }
    return data_ + from;
  }

  _CCCL_HOST_DEVICE void resize(size_type count)
  {
    truncate(count);
    make_room(count);
    while (size_ < count)
    {
      emplace_back();
    }
  }

  // By value, since it may be an element that is about to move.
  _CCCL_HOST_DEVICE void resize(size_type count, T value) // NOLINT(performance-unnecessary-value-param)
  {
    truncate(count);
    make_room(count);
    while (size_ < count)
    {
      emplace_back(value);
    }
  }

  // Leaves the elements to the caller, as for a later kernel to read. A heap takes the span's bytes back.
  [[nodiscard]] _CCCL_HOST_DEVICE ::cuda::std::span<T> release() noexcept
  {
    capacity_ = 0;
    return {::cuda::std::exchange(data_, nullptr), ::cuda::std::exchange(size_, size_type{0})};
  }

  _CCCL_HOST_DEVICE void swap(kernel_vector& other) noexcept
  {
    ::cuda::std::swap(allocator_, other.allocator_);
    ::cuda::std::swap(data_, other.data_);
    ::cuda::std::swap(size_, other.size_);
    ::cuda::std::swap(capacity_, other.capacity_);
  }

  _CCCL_HOST_DEVICE friend void swap(kernel_vector& left, kernel_vector& right) noexcept
  {
    left.swap(right);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator==(const kernel_vector& left, const kernel_vector& right)
  {
    return left.size_ == right.size_ && ::cuda::std::equal(left.begin(), left.end(), right.begin());
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator!=(const kernel_vector& left, const kernel_vector& right)
  {
    return !(left == right);
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE size_type checked(size_type index, size_type end) const noexcept
  {
    if (CCCL_ASYNC_DETAIL_DEBUG_UNIT && index >= end)
    {
      ::cccl_async::stop("cccl-async: position %lld is out of range in a kernel_vector of %llu elements\n",
                         static_cast<long long>(index), printed_size{size_});
    }
    return index;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE size_type index_of(const T* position) const noexcept
  {
    return checked(static_cast<size_type>(position - data_), size_ + 1);
  }

  // Saturates.
  [[nodiscard]] _CCCL_HOST_DEVICE size_type size_plus(size_type count) const noexcept
  {
    return count <= SIZE_MAX - size_ ? size_ + count : SIZE_MAX;
  }

  // Doubles, so that all the blocks that an arena has given it come to less than twice the last.
  [[nodiscard]] _CCCL_HOST_DEVICE size_type grown_capacity(size_type needed) const noexcept
  {
    const size_type doubled = capacity_ != 0 ? 2 * capacity_ : 2 * block_granule / bytes_of<T>(1);
    return needed > doubled ? needed : doubled;
  }

  _CCCL_HOST_DEVICE void make_room(size_type count)
  {
    reserve(count > capacity_ ? grown_capacity(count) : 0);
  }

  _CCCL_HOST_DEVICE void move_to(T* larger, size_type capacity)
  {
    for (size_type index = 0; index < size_; ++index)
    {
      ::new (static_cast<void*>(larger + index)) T(::cuda::std::move(data_[index]));
      data_[index].~T();
    }
    allocator_.deallocate(data_, capacity_);
    data_     = larger;
    capacity_ = capacity;
  }

  // The new element is made before the others move, since its arguments may refer to them.
  template <bool MustFit, class... Arguments>
  _CCCL_HOST_DEVICE T* add_last(Arguments&&... arguments)
  {
    const bool is_full       = size_ == capacity_;
    const size_type capacity = grown_capacity(size_ + 1);
    T* storage               = data_;
    if (is_full)
    {
      storage = MustFit ? allocator_.allocate(capacity) : allocator_.try_allocate(capacity);
      if (storage == nullptr)
      {
        return nullptr;
      }
    }
    ::new (static_cast<void*>(storage + size_)) T(::cuda::std::forward<Arguments>(arguments)...);
    if (is_full)
    {
      move_to(storage, capacity);
    }
    return data_ + size_++;
  }

  template <class Iterator>
  _CCCL_HOST_DEVICE void append(Iterator first, Iterator last)
  {
    if constexpr (::cuda::std::sized_sentinel_for<Iterator, Iterator>)
    {
      make_room(size_plus(static_cast<size_type>(last - first)));
    }
    for (; first != last; ++first)
    {
      emplace_back(*first);
    }
  }

  // Moves the elements from `first_added` on to `index`.
  _CCCL_HOST_DEVICE T* bring_forward(size_type index, size_type first_added)
  {
    ::cuda::std::rotate(data_ + index, data_ + first_added, end());
    return data_ + index;
  }

  _CCCL_HOST_DEVICE void truncate(size_type count) noexcept
  {
    while (size_ > count)
    {
      data_[--size_].~T();
    }
  }

  allocator_type allocator_;
  T* data_            = nullptr;
  size_type size_     = 0;
  size_type capacity_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda
{
using ::cccl_async::kernel_vector;
} // namespace cuda
