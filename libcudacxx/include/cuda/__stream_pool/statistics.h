// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a pool reports about itself.

#pragma once

#include <cuda/__stream_pool/settings.h>

#include <cstddef>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Blocks count with their size class. Graphs' allocation nodes count only in `driver_allocations`.
struct pool_statistics
{
  bool uses_driver_pool          = false; // False on the cudaMalloc fallback, and over an upstream.
  std::size_t driver_allocations = 0; // Since the pool was made. A cache hit makes none.
  std::size_t cached_bytes       = 0; // Idle in the cache.

  std::size_t in_use_bytes        = 0;
  std::size_t peak_bytes          = 0; // In use and cached. Warm calls share no counter, so it cannot tell them apart.
  std::size_t peak_reserved_bytes = 0; // The most that `reserved_bytes()` has been.

  std::size_t hits      = 0; // Stream-ordered allocations that found a block of their stream's in the cache.
  std::size_t misses    = 0; // Those that did not.
  std::size_t fallbacks = 0; // The misses that cudaMalloc served.

  pool_path path          = pool_path::driver_pool;
  const char* path_reason = "";
  bool bypassed           = false; // This is a default pool, and another resource has been set in its place.

  std::size_t idle_vector_bytes = 0; // The part of `cached_bytes` that vectors left. Live vectors are not counted.

  // A structured binding takes the first three, however many are added.
  template <std::size_t Index>
  [[nodiscard]] constexpr auto get() const noexcept
  {
    if constexpr (Index == 0)
    {
      return uses_driver_pool;
    }
    else
    {
      return Index == 1 ? driver_allocations : cached_bytes;
    }
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

template <>
struct std::tuple_size<cccl_async::pool_statistics> : std::integral_constant<std::size_t, 3>
{};

template <std::size_t Index>
struct std::tuple_element<Index, cccl_async::pool_statistics> : std::conditional<Index == 0, bool, std::size_t>
{};
