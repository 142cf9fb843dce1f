// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Spares an assignment that grows a device_vector within its capacity the second of two launches and waits.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__stream_pool/scope.h>

#include <cstddef>
#include <type_traits>

THRUST_NAMESPACE_BEGIN

template <class T>
class device_allocator;

namespace detail
{

template <class Container>
using element_of = typename ::std::remove_reference_t<Container>::value_type;

// The base assigns to the elements that there are, and then constructs the rest. For trivial elements those are the
// same thing, so the vector takes its new size first. Gives the size to go on with.
template <class Source, class Vector>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG ::std::size_t size_to_assign_to(const Vector& vector,
                                                                        [[maybe_unused]] ::std::size_t count)
{
  if constexpr (::std::is_same_v<typename Vector::allocator_type, device_allocator<Source>>)
  {
    if (::std::is_trivially_copyable_v<Source> && count > vector.size() && count <= vector.capacity()
        && ::cccl_async::process_scope::is_all())
    {
      return count;
    }
  }
  return vector.size();
}

} // namespace detail
THRUST_NAMESPACE_END
