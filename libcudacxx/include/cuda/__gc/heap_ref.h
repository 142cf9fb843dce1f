// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The kernels' side of a collected heap.

#pragma once

#include <cuda/__gc/allocation.h>
#include <cuda/__gc/pointers.h>

namespace cuda::gc
{

// Specialise it to spare the collector a type's objects. A pointer in one then keeps nothing alive.
template <class T>
inline constexpr bool has_no_pointers = ::cuda::std::is_arithmetic_v<T> || ::cuda::std::is_enum_v<T>;

} // namespace cuda::gc

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc
{

// What kernels take by value. Any thread of any kernel may use it, for as long as its heap lives.
class heap_ref
{
public:
  // Only to be assigned to.
  heap_ref() = default;

  // Constructs with parentheses, or with braces if it is an aggregate. Collects and grows if need be, and gives null if
  // there is still no room.
  template <class T, class... Arguments>
  [[nodiscard]] _CCCL_HOST_DEVICE root<T> try_make(Arguments&&... arguments) const
  {
    root<T> made = try_allocate<T>(1);
    if (made)
    {
      construct(made.get(), ::cuda::std::forward<Arguments>(arguments)...);
    }
    return made;
  }

  // Stops the kernel instead.
  template <class T, class... Arguments>
  [[nodiscard]] _CCCL_HOST_DEVICE root<T> make(Arguments&&... arguments) const
  {
    root<T> made = try_allocate<T>(1);
    if (!made)
    {
      gc_detail::stop_for_lack_of_room(*state_, bytes_of<T>(1));
    }
    construct(made.get(), ::cuda::std::forward<Arguments>(arguments)...);
    return made;
  }

  // Returns after a collection that began after the call. Threads that call it together share one.
  _CCCL_HOST_DEVICE void collect() const noexcept
  {
    gc_detail::collect(*state_);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator==(const heap_ref& left, const heap_ref& right) noexcept
  {
    return left.state_ == right.state_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator!=(const heap_ref& left, const heap_ref& right) noexcept
  {
    return left.state_ != right.state_;
  }

private:
  friend class heap;
  template <class>
  friend class array;

  _CCCL_HOST_DEVICE explicit heap_ref(gc_detail::state* state) noexcept
      : state_(state)
  {}

  template <class T>
  static constexpr bool has_pointers = !::cuda::gc::has_no_pointers<::cuda::std::remove_cv_t<T>>;

  // Zeroed room for `count` objects.
  template <class T>
  [[nodiscard]] _CCCL_HOST_DEVICE root<T> try_allocate(std::size_t count) const noexcept
  {
    static_assert(::cuda::std::is_object_v<T> && !::cuda::std::is_array_v<T>,
                  "The collector makes single objects. Use cuda::gc::array for several.");
    static_assert(::cuda::std::is_trivially_destructible_v<T>,
                  "The collector runs no destructors, so the type must have a trivial one. A field that points to a "
                  "collected object is a member, not a root.");
    static_assert(has_pointers<T> || ::cuda::std::is_trivially_copyable_v<T>,
                  "A type that has_no_pointers must be trivially copyable, which one with a member is not.");
    static_assert(::cuda::std::is_trivially_copyable_v<T> || alignof(T) >= alignof(void*)
                    || sizeof(T) < 2 * sizeof(void*),
                  "The collector sees only aligned pointers, so a type that may have a member must not be packed.");
    return {state_, call_apart<gc_detail::allocate>(*state_, bytes_of<T>(count), alignof(T), bool{has_pointers<T>})};
  }

  // An aggregate's member cannot be initialised from another member, but it can from a root.
  template <class Argument>
  [[nodiscard]] _CCCL_HOST_DEVICE static decltype(auto) as_initialiser(Argument&& argument) noexcept
  {
    if constexpr (is_member(static_cast<::cuda::std::remove_reference_t<Argument>*>(nullptr)))
    {
      return argument.operator->();
    }
    else
    {
      return ::cuda::std::forward<Argument>(argument);
    }
  }

  template <class U>
  _CCCL_HOST_DEVICE static constexpr bool is_member(const member<U>* /*argument*/) noexcept
  {
    return true;
  }

  _CCCL_HOST_DEVICE static constexpr bool is_member(const void* /*argument*/) noexcept
  {
    return false;
  }

  // Outside the gate, so a constructor may make objects of its own.
  template <class T, class... Arguments>
  _CCCL_HOST_DEVICE static void construct(T* place, Arguments&&... arguments)
  {
    if constexpr (::cuda::std::is_constructible_v<T, Arguments...>)
    {
      ::new (root<T>::erased(place)) T(::cuda::std::forward<Arguments>(arguments)...);
    }
    else
    {
      _CCCL_DIAG_PUSH
      _CCCL_DIAG_SUPPRESS_CLANG("-Wmissing-field-initializers") // The caller may leave out an aggregate's last fields.
      _CCCL_DIAG_SUPPRESS_GCC("-Wmissing-field-initializers")
      ::new (root<T>::erased(place)) T{as_initialiser(::cuda::std::forward<Arguments>(arguments))...};
      _CCCL_DIAG_POP
    }
  }

  gc_detail::state* state_ = nullptr;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc

namespace cuda::gc
{
using ::cccl_async::gc::heap_ref;
} // namespace cuda::gc
