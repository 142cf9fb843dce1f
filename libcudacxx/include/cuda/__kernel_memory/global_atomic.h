// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// An atomic_ref to global memory, whose 64-bit changes say so in their instructions.

#pragma once

#include <cuda/__kernel_memory/library.h>
#include <cuda/atomic>

#include <nv/target>

#define CCCL_ASYNC_DETAIL_ATOM(order, operation)                                                                       \
  asm volatile("atom." order ".gpu.global." operation " %0, [%1], %2;"                                                 \
               : "=l"(before)                                                                                          \
               : "l"(__cvta_generic_to_global(place_)), "l"(operand)                                                   \
               : "memory")

// Defines a member in place of atomic_ref's, to which it leaves the host, other sizes and other orders.
// clang-format off
#define CCCL_ASYNC_DETAIL_GLOBAL_FETCH(name, operation)                                                                \
  _CCCL_HOST_DEVICE Integer name(Integer operand, ::cuda::std::memory_order order) const noexcept                      \
  {                                                                                                                    \
    if constexpr (sizeof(Integer) == 8)                                                                                \
    {                                                                                                                  \
      NV_IF_TARGET(NV_IS_DEVICE, (                                                                                     \
        Integer before{};                                                                                              \
        if (order == memory_order_relaxed) { CCCL_ASYNC_DETAIL_ATOM("relaxed", operation); return before; }            \
        if (order == memory_order_acquire) { CCCL_ASYNC_DETAIL_ATOM("acquire", operation); return before; }            \
        if (order == memory_order_release) { CCCL_ASYNC_DETAIL_ATOM("release", operation); return before; }))          \
    }                                                                                                                  \
    return generic::name(operand, order);                                                                              \
  }
// clang-format on

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

using ::cuda::std::memory_order_acq_rel;
using ::cuda::std::memory_order_acquire;
using ::cuda::std::memory_order_relaxed;
using ::cuda::std::memory_order_release;

// libcu++'s take generic addresses. ptxas gives each of those a loop in case it is to shared memory, and the thread
// must wait for the memory's answer to learn that it was not, even if it has no use for the value.
template <class Integer>
class global_atomic : public ::cuda::atomic_ref<Integer, ::cuda::thread_scope_device>
{
  using generic = ::cuda::atomic_ref<Integer, ::cuda::thread_scope_device>;

public:
  _CCCL_HOST_DEVICE explicit global_atomic(Integer& value) noexcept
      : generic(*known_to_be_global(&value))
      , place_(&value)
  {}

  CCCL_ASYNC_DETAIL_GLOBAL_FETCH(fetch_add, "add.u64")
  CCCL_ASYNC_DETAIL_GLOBAL_FETCH(fetch_and, "and.b64")
  CCCL_ASYNC_DETAIL_GLOBAL_FETCH(fetch_or, "or.b64")

  _CCCL_HOST_DEVICE Integer fetch_sub(Integer operand, ::cuda::std::memory_order order) const noexcept
  {
    return fetch_add(Integer{0} - operand, order);
  }

private:
  // Spares libcu++'s test for local memory. It is a cast and not an assumption, since Clang moves `__isGlobal` in front
  // of a caller's test for null, and then takes that pointer never to be null.
  [[nodiscard]] _CCCL_HOST_DEVICE static Integer* known_to_be_global(Integer* place) noexcept
  {
    NV_IF_TARGET(NV_IS_DEVICE,
                 (place = static_cast<Integer*>(__cvta_global_to_generic(__cvta_generic_to_global(place)));))
    return place;
  }

  [[maybe_unused]] Integer* place_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

#undef CCCL_ASYNC_DETAIL_GLOBAL_FETCH
#undef CCCL_ASYNC_DETAIL_ATOM
