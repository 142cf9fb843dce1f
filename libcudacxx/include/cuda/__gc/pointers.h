// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The two kinds of pointer to a collected object: roots, which threads hold, and members, which objects hold.

#pragma once

#include <cuda/__gc/root_slots.h>
#include <cuda/std/cstddef>
#include <cuda/std/utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc
{

// Declared before they are friends, or MSVC would take those of the enclosing namespace.
class heap;
class heap_ref;

template <class T>
class member;

// Keeps an object alive for one thread. It is a handle to a slot in global memory, so a move leaves no gap.
template <class T>
class CCCL_ASYNC_DETAIL_OWNING_HANDLE root
{
  template <class U>
  using if_convertible = ::cuda::std::enable_if_t<::cuda::std::is_convertible_v<U*, T*>>;

public:
  using element_type = T;

  root() = default;

  _CCCL_HOST_DEVICE root(::cuda::std::nullptr_t /*null*/) noexcept {}

  _CCCL_HOST_DEVICE root(const root& other) noexcept
      : root(other, other.object_)
  {}

  _CCCL_HOST_DEVICE root(root&& other) noexcept
  {
    swap(other);
  }

  template <class U, class = if_convertible<U>>
  _CCCL_HOST_DEVICE root(root<U> other) noexcept
      : object_(other.object_)
      , slot_(::cuda::std::exchange(other.slot_, nullptr))
      , heap_(other.heap_)
  {}

  template <class U, class = if_convertible<U>>
  _CCCL_HOST_DEVICE root(const member<U>& from) noexcept
  {
    *this = from;
  }

  // Points to a part of what `owner` keeps alive, and keeps the whole alive.
  template <class U>
  _CCCL_HOST_DEVICE root(const root<U>& owner, T* part) noexcept
  {
    if (owner && part != nullptr)
    {
      object_ = part;
      heap_   = owner.heap_;
      slot_   = gc_detail::publish_root(*heap_, nullptr, nullptr, erased(part)).slot;
    }
  }

  _CCCL_HOST_DEVICE ~root()
  {
    if (slot_ != nullptr)
    {
      gc_detail::free_slot(slot_);
    }
  }

  _CCCL_HOST_DEVICE root& operator=(root other) noexcept
  {
    swap(other);
    return *this;
  }

  // Keeps its slot, which makes `node = node->next` one step.
  template <class U, class = if_convertible<U>>
  _CCCL_HOST_DEVICE root& operator=(const member<U>& from) noexcept
  {
    gc_detail::state* const heap = from.heap();
    root last; // The member may be in the object that this is letting go of.
    if (heap != heap_)
    {
      swap(last);
    }
    if (heap != nullptr)
    {
      const gc_detail::rooted loaded = gc_detail::publish_root(*heap, slot_, &from.object_, nullptr);
      object_                        = static_cast<U*>(loaded.object);
      slot_                          = loaded.slot;
      heap_                          = heap;
    }
    return *this;
  }

  // Valid for as long as this root, or anything else, keeps the object alive.
  [[nodiscard]] _CCCL_HOST_DEVICE T* get() const noexcept
  {
    return object_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE T* operator->() const noexcept
  {
    return object_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE T& operator*() const noexcept
  {
    return *object_;
  }

  // For arrays.
  [[nodiscard]] _CCCL_HOST_DEVICE decltype(auto) operator[](std::size_t index) const noexcept
  {
    return (*object_)[index];
  }

  [[nodiscard]] _CCCL_HOST_DEVICE explicit operator bool() const noexcept
  {
    return object_ != nullptr;
  }

  _CCCL_HOST_DEVICE void swap(root& other) noexcept
  {
    ::cuda::std::swap(object_, other.object_);
    ::cuda::std::swap(slot_, other.slot_);
    ::cuda::std::swap(heap_, other.heap_);
  }

private:
  template <class>
  friend class root;
  template <class>
  friend class member;
  friend class heap_ref;

  _CCCL_HOST_DEVICE root(gc_detail::state* heap, gc_detail::rooted made) noexcept
      : object_(static_cast<T*>(made.object))
      , slot_(made.slot)
      , heap_(heap)
  {}

  [[nodiscard]] _CCCL_HOST_DEVICE static void* erased(T* object) noexcept
  {
    return const_cast<::cuda::std::remove_cv_t<T>*>(object);
  }

  T* object_              = nullptr;
  void** slot_            = nullptr;
  gc_detail::state* heap_ = nullptr;
};

// A field of a collected object, which points into the same heap. Threads may load and assign one at the same time.
//
// It names its heap too: without relocatable device code, there is no global in which it could find the gate.
template <class T>
class member
{
  template <class U>
  using if_convertible = ::cuda::std::enable_if_t<::cuda::std::is_convertible_v<U*, T*>>;

  // An argument lives as long as the reference that `[]` returns is in use, where a local would not.
  struct index_with_root
  {
    template <class Integer, class = ::cuda::std::enable_if_t<::cuda::std::is_convertible_v<Integer, std::size_t>>>
    _CCCL_HOST_DEVICE index_with_root(Integer given) noexcept
        : index(static_cast<std::size_t>(given))
    {}

    std::size_t index;
    root<T> array;
  };

public:
  using element_type = T;

  member() = default;

  _CCCL_HOST_DEVICE member(::cuda::std::nullptr_t /*null*/) noexcept {}

  template <class U, class = if_convertible<U>>
  _CCCL_HOST_DEVICE member(const root<U>& from) noexcept
  {
    *this = from;
  }

  // Explicit, so that `auto next = node->next;` does not compile: on the stack it would keep nothing alive.
  _CCCL_HOST_DEVICE explicit member(const member& other) noexcept
  {
    *this = other;
  }

  _CCCL_HOST_DEVICE member& operator=(const member& other) noexcept // NOLINT(bugprone-unhandled-self-assignment)
  {
    store(other.heap(), &other.object_, nullptr);
    return *this;
  }

  template <class U, class = if_convertible<U>>
  _CCCL_HOST_DEVICE member& operator=(const root<U>& from) noexcept
  {
    store(from ? from.heap_ : nullptr, nullptr, root<T>::erased(from.get()));
    return *this;
  }

  template <class U, class = if_convertible<U>>
  _CCCL_HOST_DEVICE member& operator=(const member<U>& from) noexcept
  {
    *this = root<U>{from};
    return *this;
  }

  _CCCL_HOST_DEVICE member& operator=(::cuda::std::nullptr_t /*null*/) noexcept
  {
    store(nullptr, nullptr, nullptr);
    return *this;
  }

  // The root lives to the end of the full expression.
  [[nodiscard]] _CCCL_HOST_DEVICE root<T> operator->() const noexcept
  {
    return *this;
  }

  // For arrays. As with `->`, the array is kept alive to the end of the full expression.
  [[nodiscard]] _CCCL_HOST_DEVICE decltype(auto) operator[](index_with_root&& at) const noexcept
  {
    at.array = *this;
    return at.array[at.index];
  }

  [[nodiscard]] _CCCL_HOST_DEVICE explicit operator bool() const noexcept
  {
    return address() != nullptr;
  }

  // Keeps nothing alive. It spares the gate where no thread can cut the object off meanwhile.
  [[nodiscard]] _CCCL_HOST_DEVICE T* address() const noexcept
  {
    return static_cast<T*>(shared(object_).load(memory_order_acquire));
  }

  // In two steps. The general swap would leave one of the objects in a member on the stack.
  _CCCL_HOST_DEVICE friend void swap(member& left, member& right) noexcept
  {
    const root<T> held = left;
    left               = right;
    right              = held;
  }

private:
  template <class>
  friend class root;

  template <class Pointer>
  [[nodiscard]] _CCCL_HOST_DEVICE static ::cuda::atomic_ref<Pointer, ::cuda::thread_scope_device>
  shared(Pointer& field) noexcept
  {
    return ::cuda::atomic_ref<Pointer, ::cuda::thread_scope_device>{field};
  }

  // Null only if the pointer always has been. Relaxed: it never changes after that.
  [[nodiscard]] _CCCL_HOST_DEVICE gc_detail::state* heap() const noexcept
  {
    return shared(heap_).load(memory_order_relaxed);
  }

  _CCCL_HOST_DEVICE void store(gc_detail::state* from_heap, void** from, void* object) noexcept
  {
    gc_detail::state* const own = heap();
    if (from_heap == nullptr)
    {
      if (own != nullptr)
      {
        gc_detail::store_member(*own, &object_, nullptr, nullptr, false);
      }
      return;
    }
    if (own == nullptr)
    {
      shared(heap_).store(from_heap, memory_order_relaxed);
    }
    else if (own != from_heap)
    {
      gc_detail::stop_for_stray_member(this);
    }
    gc_detail::store_member(*from_heap, &object_, from, object, own == nullptr);
  }

  mutable void* object_           = nullptr;
  mutable gc_detail::state* heap_ = nullptr;
};

template <class T>
[[nodiscard]] _CCCL_HOST_DEVICE T* address_in(const root<T>& pointer) noexcept
{
  return pointer.get();
}

template <class T>
[[nodiscard]] _CCCL_HOST_DEVICE T* address_in(const member<T>& pointer) noexcept
{
  return pointer.address();
}

[[nodiscard]] _CCCL_HOST_DEVICE constexpr ::cuda::std::nullptr_t address_in(::cuda::std::nullptr_t /*null*/) noexcept
{
  return nullptr;
}

// Any two of a root, a member and nullptr compare by address.
template <class Left, class Right>
[[nodiscard]] _CCCL_HOST_DEVICE auto operator==(const Left& left, const Right& right) noexcept
  -> decltype(gc::address_in(left) == gc::address_in(right))
{
  return gc::address_in(left) == gc::address_in(right);
}

template <class Left, class Right>
[[nodiscard]] _CCCL_HOST_DEVICE auto operator!=(const Left& left, const Right& right) noexcept
  -> decltype(gc::address_in(left) != gc::address_in(right))
{
  return gc::address_in(left) != gc::address_in(right);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc

namespace cuda::gc
{
using ::cccl_async::gc::member;
using ::cccl_async::gc::root;
} // namespace cuda::gc
