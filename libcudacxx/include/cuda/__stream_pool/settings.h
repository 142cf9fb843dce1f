// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The switches of a pool, and the variables that give them their first values.

#pragma once

#include <cuda/__cccl_async/setting_text.h>

#include <cstdio>
#include <cstdlib>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Where a pool's stream-ordered memory comes from, and why.
enum class pool_path : unsigned char
{
  driver_pool,
  wrapped_pool,
  fallback_requested,
  no_pool_support,
  pool_creation_failed,
  upstream
};

[[nodiscard]] constexpr bool is_pooled(pool_path path) noexcept
{
  return path == pool_path::driver_pool || path == pool_path::wrapped_pool;
}

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline const char* explain(pool_path path) noexcept
{
  switch (path)
  {
    case pool_path::driver_pool:
      return "using a private driver pool";
    case pool_path::wrapped_pool:
      return "using the driver pool that was wrapped";
    case pool_path::fallback_requested:
      return "using cudaMalloc, as CCCL_ASYNC_MODE or set_fallback asked";
    case pool_path::no_pool_support:
      return "using cudaMalloc, because the device has no memory pools";
    case pool_path::upstream:
      return "using the resource that set_upstream gave";
    default:
      return "using cudaMalloc, because the driver could not make a memory pool";
  }
}

struct pool_settings
{
  std::size_t retention = 0; // How much idle memory is kept across a wait.
  bool caching          = true;
  bool fallback         = false; // cudaMalloc, even where there are pools.
  bool strict           = false; // An allocation that would have to wait is refused.
  bool logging          = false;

  // The cache gets a small part of the retention, since the driver cannot reclaim it for other allocators.
  [[nodiscard]] std::size_t cache_bytes() const noexcept
  {
    return caching ? retention / 8 : 0;
  }

  // Idle vectors get more: nothing lies behind them but cudaMalloc, and whoever widens the scope has asked for this.
  [[nodiscard]] std::size_t vector_bytes() const noexcept
  {
    return caching ? retention / 2 : 0;
  }
};

// Null if the variable is unset or blank.
[[nodiscard]] inline const char* value_of(const char* variable) noexcept
{
  _CCCL_DIAG_PUSH
  _CCCL_DIAG_SUPPRESS_MSVC(4996) // It deprecates getenv.
  const char* const value = std::getenv(variable);
  _CCCL_DIAG_POP
  return value != nullptr && *skip_padding(value) != 0 ? value : nullptr;
}

// Reported rather than thrown: a misspelt variable is no reason to stop someone's program.
inline void report_unreadable(const char* variable, const char* value, const char* accepted) noexcept
{
  std::fprintf(stderr, "cccl-async: %s is \"%s\", but must be %s. Using the default.\n", variable, value, accepted);
}

CCCL_ASYNC_DETAIL_SLOW_PATH inline void
read_switch(const char* variable, bool& on, const char* yes = "1|on|true|yes", const char* no = "0|off|false|no",
            const char* accepted = "1, on, true or yes, or 0, off, false or no") noexcept
{
  const char* const value = value_of(variable);
  if (value == nullptr)
  {
    return;
  }
  if (spells(value, on ? no : yes))
  {
    on = !on;
  }
  else if (!spells(value, on ? yes : no))
  {
    report_unreadable(variable, value, accepted);
  }
}

[[nodiscard]] inline pool_settings settings_from_environment(std::size_t device_bytes) noexcept
{
  pool_settings settings;
  settings.retention              = device_bytes / 32;
  constexpr const char* retention = "CCCL_ASYNC_RETENTION";
  if (const char* const value = value_of(retention);
      value != nullptr && !read_size(value, device_bytes, settings.retention))
  {
    report_unreadable(retention, value, accepted_sizes);
  }
  read_switch("CCCL_ASYNC_CACHE", settings.caching);
  read_switch("CCCL_ASYNC_MODE", settings.fallback, "sync", "auto", R"("auto" or "sync")");
  read_switch("CCCL_ASYNC_STRICT", settings.strict);
  read_switch("CCCL_ASYNC_LOG", settings.logging);
  return settings;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
