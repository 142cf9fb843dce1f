// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What permit_wait is for the systems that have no graphs.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/execution_policy.h>

THRUST_NAMESPACE_BEGIN
namespace system::detail::generic
{

template <class Derived>
_CCCL_HOST_DEVICE bool permit_wait(thrust::execution_policy<Derived>& /*policy*/, const char* /*algorithm*/,
                                   const char* /*instead*/)
{
  return true;
}

} // namespace system::detail::generic
THRUST_NAMESPACE_END
