// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Spares an assignment that grows a device_vector within its capacity the second of two launches and waits.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__stream_pool/scope.h>

#include <cstddef>
#include <exception>
#include <type_traits>

THRUST_NAMESPACE_BEGIN

template <class T>
class device_allocator;

namespace detail
{

template <class Container>
using element_of = typename ::std::remove_reference_t<Container>::value_type;

// The base assigns to the elements that there are, and then constructs the rest. For trivial elements those are the
// same thing, so the vector takes its new size first. It gets the old one back if the assignment throws.
template <class Allocator, class Source, class Size>
class CCCL_ASYNC_DETAIL_ABI_TAG assign_at_once
{
public:
  assign_at_once(Size& size, [[maybe_unused]] ::std::size_t capacity, [[maybe_unused]] ::std::size_t count) noexcept
      : size_(size)
      , old_size_(size)
  {
    if constexpr (::std::is_same_v<Allocator, device_allocator<Source>>)
    {
      if (::std::is_trivially_copyable_v<Source> && count > size && count <= capacity
          && ::cccl_async::process_scope::is_all())
      {
        exceptions_ = ::std::uncaught_exceptions();
        size        = count;
      }
    }
  }

  ~assign_at_once()
  {
    if (exceptions_ >= 0 && ::std::uncaught_exceptions() > exceptions_)
    {
      size_ = old_size_;
    }
  }

  assign_at_once(const assign_at_once&)            = delete;
  assign_at_once& operator=(const assign_at_once&) = delete;

private:
  Size& size_;
  Size old_size_;
  int exceptions_ = -1; // Unless the size was changed.
};

} // namespace detail
THRUST_NAMESPACE_END
