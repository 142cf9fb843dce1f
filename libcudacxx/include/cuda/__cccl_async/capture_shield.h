// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Capture scopes for the base's functions, which are also compiled as device code and by NVRTC. There they do nothing.

#pragma once

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
#  include <cuda/__cccl_async/runtime.h>

#  include <nv/target>

#  include <new>
#endif

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

struct no_shield
{};

#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
// Has a `Scope` on the host only.
template <class Scope>
class on_host
{
public:
  template <class... Arguments>
  _CCCL_HOST_DEVICE explicit on_host([[maybe_unused]] const Arguments&... arguments)
  {
    NV_IF_TARGET(NV_IS_HOST, (::new (static_cast<void*>(&scope)) Scope(arguments...);))
  }

  _CCCL_HOST_DEVICE ~on_host()
  {
    NV_IF_TARGET(NV_IS_HOST, (scope.~Scope();))
  }

  on_host(const on_host&)            = delete;
  on_host& operator=(const on_host&) = delete;

  union {
    Scope scope;
  };
};

using capture_shield       = on_host<relaxed_capture_scope>;
using other_threads_shield = on_host<thread_local_capture_scope>;
#else
using other_threads_shield = no_shield;
#endif

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
