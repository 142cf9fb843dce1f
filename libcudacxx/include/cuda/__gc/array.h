// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A collected array that grows at both ends.

#pragma once

#include <cuda/__gc/heap_ref.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc
{

// Made with `ref.make<array<T>>(ref)`, or a field or an element of something that is. One thread at a time may change
// it, and that invalidates references to its elements, which are moved as bytes. With no room it stops the kernel,
// unless `try_reserve` has made it first. Debug builds check indices.
template <class T>
class array
{
public:
  using value_type     = T;
  using size_type      = std::size_t;
  using iterator       = T*;
  using const_iterator = const T*;

  // Not explicit, so that an aggregate's array is made from a heap_ref.
  _CCCL_HOST_DEVICE array(heap_ref heap) noexcept
      : heap_(heap)
  {}

  // Of `count` elements, each made from `arguments`.
  template <class... Arguments>
  _CCCL_HOST_DEVICE array(heap_ref heap, size_type count, const Arguments&... arguments)
      : heap_(heap)
  {
    resize(count, arguments...);
  }

  array(const array&)            = delete;
  array& operator=(const array&) = delete;

  // clang-format off
  [[nodiscard]] _CCCL_HOST_DEVICE size_type size() const noexcept { return size_; }
  [[nodiscard]] _CCCL_HOST_DEVICE bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] _CCCL_HOST_DEVICE size_type capacity() const noexcept { return capacity_ - first_; } // At the back.

  [[nodiscard]] _CCCL_HOST_DEVICE T* data() noexcept { return storage_ + first_; }
  [[nodiscard]] _CCCL_HOST_DEVICE T* begin() noexcept { return data(); }
  [[nodiscard]] _CCCL_HOST_DEVICE T* end() noexcept { return data() + size_; }
  [[nodiscard]] _CCCL_HOST_DEVICE T& operator[](size_type index) noexcept { return data()[checked(index, size_)]; }
  [[nodiscard]] _CCCL_HOST_DEVICE T& front() noexcept { return (*this)[0]; }
  [[nodiscard]] _CCCL_HOST_DEVICE T& back() noexcept { return (*this)[size_ - 1]; }

  [[nodiscard]] _CCCL_HOST_DEVICE const T* data() const noexcept { return storage_ + first_; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* begin() const noexcept { return data(); }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* end() const noexcept { return data() + size_; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T& operator[](size_type index) const noexcept { return data()[checked(index, size_)]; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T& front() const noexcept { return (*this)[0]; }
  [[nodiscard]] _CCCL_HOST_DEVICE const T& back() const noexcept { return (*this)[size_ - 1]; }

  _CCCL_HOST_DEVICE void pop_back() noexcept { erase(end() - 1); }
  _CCCL_HOST_DEVICE void pop_front() noexcept { erase(begin()); }
  _CCCL_HOST_DEVICE void clear() noexcept { erase(begin(), end()); }
  _CCCL_HOST_DEVICE T* erase(const T* position) noexcept { return erase(position, position + 1); }
  // clang-format on

  // These three construct an element as `make` does. Their arguments may be elements of the array.

  template <class... Arguments>
  _CCCL_HOST_DEVICE T& push_back(Arguments&&... arguments)
  {
    const root<T> old = make_room(0, 1);
    heap_ref::construct(end(), ::cuda::std::forward<Arguments>(arguments)...);
    return data()[size_++];
  }

  template <class... Arguments>
  _CCCL_HOST_DEVICE T& push_front(Arguments&&... arguments)
  {
    const root<T> old = make_room(1, 0);
    heap_ref::construct(data() - 1, ::cuda::std::forward<Arguments>(arguments)...);
    --first_;
    ++size_;
    return *data();
  }

  template <class... Arguments>
  _CCCL_HOST_DEVICE T* insert(const T* position, Arguments&&... arguments)
  {
    const size_type index = index_of(position);
    push_back(::cuda::std::forward<Arguments>(arguments)...);
    relocating([&] {
      const bytes added = *as_bytes(end() - 1);
      for (size_type to = size_ - 1; to > index; --to)
      {
        as_bytes(data())[to] = as_bytes(data())[to - 1];
      }
      as_bytes(data())[index] = added;
    });
    return data() + index;
  }

  // Takes constant time at either end.
  _CCCL_HOST_DEVICE T* erase(const T* first, const T* last) noexcept
  {
    const size_type to    = index_of(last);
    const size_type from  = checked(index_of(first), to + 1);
    const size_type count = to - from;
    relocating([&] {
      bytes* const elements = as_bytes(data());
      for (size_type index = to; from != 0 && index < size_; ++index)
      {
        elements[index - count] = elements[index];
      }
      // Or they would keep their objects alive.
      for (size_type index = 0; heap_ref::has_pointers<T> && index < count; ++index)
      {
        elements[from == 0 ? index : size_ - 1 - index] = {};
      }
    });
    first_ += from == 0 && to != size_ ? count : 0;
    size_ -= count;
    return data() + from;
  }

  // New elements are made from `arguments`.
  template <class... Arguments>
  _CCCL_HOST_DEVICE void resize(size_type count, const Arguments&... arguments)
  {
    if (count < size_)
    {
      erase(begin() + count, end());
    }
    const root<T> old = make_room(0, count - size_);
    if constexpr (sizeof...(Arguments) != 0 || ::cuda::std::is_default_constructible_v<T>)
    {
      for (; size_ < count; ++size_)
      {
        heap_ref::construct(end(), arguments...);
      }
    }
    else if (size_ < count)
    {
      ::cccl_async::stop("cccl-async: cannot make %llu elements that have no default constructor\n",
                         printed_size{count});
    }
  }

  // Room for that many in all, growing at the back.
  _CCCL_HOST_DEVICE void reserve(size_type count)
  {
    static_cast<void>(make_room(0, count > size_ ? count - size_ : 0));
  }

  // Gives false, and changes nothing, if a collection and growth have not made that room.
  [[nodiscard]] _CCCL_HOST_DEVICE bool try_reserve(size_type count)
  {
    if (count > capacity())
    {
      static_cast<void>(move_out(0, count - size_, false));
    }
    return count <= capacity();
  }

private:
  struct alignas(T) bytes
  {
    ::cuda::std::array<unsigned char, bytes_of<T>(1)> content;
  };

  [[nodiscard]] _CCCL_HOST_DEVICE static bytes* as_bytes(T* elements) noexcept
  {
    return reinterpret_cast<bytes*>(elements);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE size_type checked(size_type index, size_type end) const noexcept
  {
    if (CCCL_ASYNC_DETAIL_DEBUG_UNIT && index >= end)
    {
      ::cccl_async::stop("cccl-async: position %lld is out of range in a collected array of %llu elements\n",
                         static_cast<long long>(index), printed_size{size_});
    }
    return index;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE size_type index_of(const T* position) const noexcept
  {
    return checked(static_cast<size_type>(position - data()), size_ + 1);
  }

  // A collection must not see pointers on their way, however many there are.
  template <class Body>
  _CCCL_HOST_DEVICE void relocating(Body body) const noexcept
  {
    if constexpr (heap_ref::has_pointers<T>)
    {
      gc_detail::inside_gate(*heap_.state_, body);
    }
    else
    {
      body();
    }
  }

  // Gives the old storage, if it moves, for the caller to keep alive while its arguments may point there.
  [[nodiscard]] _CCCL_HOST_DEVICE root<T> make_room(size_type before, size_type after)
  {
    return before <= first_ && after <= capacity() - size_ ? root<T>{} : move_out(before, after, true);
  }

  // The end that is growing gets as much room again as there are elements, and the other keeps up to half of that.
  [[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE root<T> move_out(size_type before, size_type after,
                                                                                 bool must_fit)
  {
    const auto room = [&](size_type needed, size_type has) {
      if (needed == 0)
      {
        return has < size_ / 2 ? has : size_ / 2;
      }
      const size_type doubling = size_ > 4 ? size_ : 4;
      return needed > doubling || !must_fit ? needed : doubling;
    };
    before                = room(before, first_);
    after                 = room(after, capacity() - size_);
    const size_type total = after < SIZE_MAX / 2 ? before + size_ + after : SIZE_MAX;

    const root<T> larger = heap_.try_allocate<T>(total);
    if (!larger)
    {
      if (must_fit)
      {
        gc_detail::stop_for_lack_of_room(*heap_.state_, bytes_of<T>(total));
      }
      return {};
    }
    root<T> old = owner_;
    // No gate: the old elements keep their objects alive until the new ones do.
    for (size_type index = 0; index < size_; ++index)
    {
      as_bytes(larger.get())[before + index] = as_bytes(data())[index];
    }
    owner_    = larger;
    storage_  = larger.get();
    first_    = before;
    capacity_ = total;
    return old;
  }

  heap_ref heap_;
  member<T> owner_;
  T* storage_         = nullptr; // The same, without the gate.
  size_type first_    = 0;
  size_type size_     = 0;
  size_type capacity_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc

namespace cuda::gc
{
using ::cccl_async::gc::array;
} // namespace cuda::gc
