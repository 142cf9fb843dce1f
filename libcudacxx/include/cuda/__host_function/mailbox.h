// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How arguments and results cross the bus: with plain loads and stores, in words that each carry a sequence number.

#pragma once

#include <cuda/__kernel_memory/atomics.h>
#include <cuda/std/array>
#include <cuda/std/type_traits>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::host_call_detail
{

inline constexpr unsigned mailbox_count = 64;

// The result of a function that has none.
struct nothing
{};

template <class Result>
using value_of = ::cuda::std::conditional_t<::cuda::std::is_void_v<Result>, nothing, Result>;

template <class T>
inline constexpr std::size_t words_in = (sizeof(T) + 3) / 4;

// Values, each from a word boundary.
template <class... Values>
struct payload
{
  static constexpr std::size_t size = sizeof...(Values) == 0 ? 1 : (words_in<Values> + ... + 0);

  [[nodiscard]] _CCCL_HOST_DEVICE static payload of(const Values&... values) noexcept
  {
    payload packed{};
    [[maybe_unused]] unsigned* next = packed.words.data();
    ((memcpy(next, &values, ::cuda::std::is_empty_v<Values> ? 0 : sizeof(Values)), next += words_in<Values>),
     ...); // NOLINT(bugprone-sizeof-expression)
    return packed;
  }

  _CCCL_HOST_DEVICE void unpack(Values&... values) const noexcept
  {
    [[maybe_unused]] const unsigned* next = words.data();
    ((memcpy(static_cast<void*>(&values), next, sizeof(Values)), next += words_in<Values>),
     ...); // NOLINT(bugprone-sizeof-expression)
  }

  ::cuda::std::array<unsigned, size> words;
};

// A message is whole when all its words have the same tag, so a reader needs one trip, and none for a flag. The first
// word also releases and acquires, for whatever else the two sides have written.
template <class Payload>
struct alignas(64) letter
{
  _CCCL_HOST_DEVICE void write(unsigned tag, const Payload& content) noexcept
  {
    for (std::size_t index = 1; index < Payload::size; ++index)
    {
      with_host(words[index]).store(std::uint64_t{tag} << 32 | content.words[index], memory_order_relaxed);
    }
    with_host(words[0]).store(std::uint64_t{tag} << 32 | content.words[0], memory_order_release);
  }

  // Gives the tag, or 0 if the message is not whole.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned read(Payload& content) noexcept
  {
    ::cuda::std::array<std::uint64_t, Payload::size> seen{};
    for (std::size_t index = 1; index < Payload::size; ++index)
    {
      seen[index] = with_host(words[index]).load(memory_order_relaxed);
    }
    seen[0]       = with_host(words[0]).load(memory_order_acquire);
    bool is_whole = true;
    for (std::size_t index = 0; index < Payload::size; ++index)
    {
      content.words[index] = static_cast<unsigned>(seen[index]);
      is_whole             = is_whole && seen[index] >> 32 == seen[0] >> 32;
    }
    return is_whole ? static_cast<unsigned>(seen[0] >> 32) : 0;
  }

  ::cuda::std::array<std::uint64_t, Payload::size> words;
};

// Never 0. A reply has its request's tag, with a status in the low two bits.
[[nodiscard]] _CCCL_HOST_DEVICE constexpr unsigned tag_of(std::uint64_t turn) noexcept
{
  return static_cast<unsigned>(turn << 2) | 1U << 31;
}

[[nodiscard]] _CCCL_HOST_DEVICE constexpr bool is_earlier(unsigned left, unsigned right) noexcept
{
  return ((left - right) & 1U << 30) != 0;
}

inline constexpr unsigned status_bits = 3;

// In pinned host memory.
template <class Result, class... Arguments>
struct post_office
{
  using request_type = payload<Arguments...>;
  using reply_type   = payload<value_of<Result>>;

  alignas(64) unsigned heartbeat; // Relaxed: only its change matters.
  ::cuda::std::array<letter<request_type>, mailbox_count> requests;
  ::cuda::std::array<letter<reply_type>, mailbox_count> replies;
};

// In device memory. Tickets take the mailboxes in turn.
template <class Result>
struct call_queue
{
  struct alignas(64) mailbox
  {
    std::uint64_t turn; // Release and acquire: one caller's use of the mailbox comes before the next's.
  };

  alignas(64) std::uint64_t tickets;
  std::uint64_t stalled; // 1 more than the heartbeat at which the host last stopped answering. Relaxed.
  alignas(64) std::uint64_t shared_calls; // Twice those that have ended, and 1 more during one.
  letter<payload<value_of<Result>>> shared_reply;
  ::cuda::std::array<mailbox, mailbox_count> mailboxes;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::host_call_detail
