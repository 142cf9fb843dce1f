// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the base's vector calls at the start of a member. Nothing comes of it unless the allocator has a stream.

#pragma once

#include <thrust/detail/config.h>

#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace detail
{

template <class Allocator, class = void>
inline constexpr bool takes_turns = false;

template <class Allocator>
inline constexpr bool takes_turns<Allocator, ::std::void_t<typename Allocator::cccl_async_turn>> = true;

// A member that has no `work` leaves the stream alone, which may be gone. One that `copies` runs an algorithm without a
// policy.
_CCCL_EXEC_CHECK_DISABLE
template <class Container>
[[nodiscard]] _CCCL_HOST_DEVICE auto take_turn([[maybe_unused]] const Container& container, [[maybe_unused]] bool work,
                                               [[maybe_unused]] bool copies)
{
  using allocator = typename Container::allocator_type;
  if constexpr (takes_turns<allocator>)
  {
    return typename allocator::cccl_async_turn{container.get_allocator().stream(), work, copies};
  }
  else
  {
    return true;
  }
}

// For other allocators the iterators are not compared, since the base may not need them to be comparable.
template <class Allocator, class Iterator>
[[nodiscard]] bool is_work_for([[maybe_unused]] const Iterator& first, [[maybe_unused]] const Iterator& last)
{
  if constexpr (takes_turns<Allocator>)
  {
    return first != last;
  }
  else
  {
    return false;
  }
}

// For a vector that is to replace this one. The base's choice, a new allocator, would have another stream.
template <class Vector>
[[nodiscard]] typename Vector::allocator_type allocator_to_replace([[maybe_unused]] const Vector& vector)
{
  if constexpr (takes_turns<typename Vector::allocator_type>)
  {
    return vector.get_allocator();
  }
  else
  {
    return typename Vector::allocator_type();
  }
}

} // namespace detail
THRUST_NAMESPACE_END
