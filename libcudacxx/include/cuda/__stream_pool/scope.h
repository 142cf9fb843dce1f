// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Which of the process's Thrust calls the default pools serve. Code overrides the environment, and that the build.

#pragma once

#include <cuda/__stream_pool/settings.h>

#include <atomic>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

enum class pool_scope : unsigned char
{
  nosync, // par_nosync, and the policies that opt in.
  all // Also the policies that wait, and device_vector.
};

// Thread-safe, and works in static constructors and destructors.
class CCCL_ASYNC_DETAIL_PROCESS_WIDE process_scope
{
public:
  [[nodiscard]] static bool is_all() noexcept
  {
    const choice chosen = in_code().load(std::memory_order_relaxed);
    return chosen != choice::none ? chosen == choice::all : starts_as_all();
  }

  // For a free, whose memory may be from before a change.
  [[nodiscard]] static bool may_have_been_all() noexcept
  {
    return in_code().load(std::memory_order_relaxed) != choice::none || starts_as_all();
  }

  static void set(pool_scope scope) noexcept
  {
    in_code().store(scope == pool_scope::all ? choice::all : choice::nosync, std::memory_order_relaxed);
  }

  // One unit that asks for `all` is enough, so the order in which units start does not matter.
  static bool announce_default(const char* text) noexcept
  {
    if (read("CCCL_ASYNC_DEFAULT_SCOPE", text) == choice::all)
    {
      all_in_build().store(true, std::memory_order_relaxed);
    }
    return true;
  }

private:
  enum class choice : unsigned char
  {
    none,
    nosync,
    all
  };

  CCCL_ASYNC_DETAIL_SLOW_PATH static choice read(const char* name, const char* text) noexcept
  {
    if (text == nullptr || spells(text, ""))
    {
      return choice::none;
    }
    if (spells(text, "all|nosync"))
    {
      return spells(text, "all") ? choice::all : choice::nosync;
    }
    report_unreadable(name, text, R"("nosync" or "all")");
    return choice::none;
  }

  static bool starts_as_all() noexcept
  {
    static const choice found = read("CCCL_ASYNC_SCOPE", value_of("CCCL_ASYNC_SCOPE"));
    return found != choice::none ? found == choice::all : all_in_build().load(std::memory_order_relaxed);
  }

  // These two are relaxed: they publish nothing, and neither ever goes back to its first value.
  static std::atomic<choice>& in_code() noexcept
  {
    static std::atomic<choice> chosen{choice::none};
    return chosen;
  }

  static std::atomic<bool>& all_in_build() noexcept
  {
    static std::atomic<bool> asked{false};
    return asked;
  }
};

#ifdef CCCL_ASYNC_DEFAULT_SCOPE
#  define CCCL_ASYNC_DETAIL_QUOTED(...) #__VA_ARGS__
#  define CCCL_ASYNC_DETAIL_TEXT_OF(...) CCCL_ASYNC_DETAIL_QUOTED(__VA_ARGS__)
[[maybe_unused]] static const bool default_scope_announced =
  process_scope::announce_default(CCCL_ASYNC_DETAIL_TEXT_OF(CCCL_ASYNC_DEFAULT_SCOPE));
#endif

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
