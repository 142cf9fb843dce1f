// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The kernel's side of a call to the host.

#pragma once

#include <cuda/__host_function/mailbox.h>
#include <cuda/__kernel_memory/patience.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

enum class host_call_status : unsigned char
{
  success,
  threw,
  timed_out // The function may still run.
};

template <class Result>
struct host_call_result
{
  host_call_status status = host_call_status::timed_out;
  host_call_detail::value_of<Result> value{}; // Value-initialised unless the call succeeded.

  [[nodiscard]] _CCCL_HOST_DEVICE explicit operator bool() const noexcept
  {
    return status == host_call_status::success;
  }
};

template <class Signature>
class host_function_ref;

// What kernels take by value. Any thread may call it, for as long as its host_function lives.
template <class Result, class... Arguments>
class host_function_ref<Result(Arguments...)>
{
  template <class T>
  static constexpr bool can_cross =
    ::cuda::std::is_trivially_copyable_v<T> && ::cuda::std::is_default_constructible_v<T>;

  static_assert((can_cross<host_call_detail::value_of<Result>> && ... && can_cross<Arguments>),
                "A host function's arguments and result must be values that are trivially copyable and default "
                "constructible.");

public:
  using result_type = host_call_result<Result>;

  // Only to be assigned to.
  host_function_ref() = default;

  // Waits for the result, or until the host has made no progress for the function's deadline.
  [[nodiscard]] _CCCL_HOST_DEVICE result_type operator()(const Arguments&... arguments) const noexcept
  {
    using namespace host_call_detail;
    const std::uint64_t stalled = atomically(queue_->stalled).load(memory_order_relaxed);
    const std::uint64_t ticket  = atomically(queue_->tickets).fetch_add(1, memory_order_relaxed);
    const std::size_t mailbox   = ticket % mailbox_count;
    const std::uint64_t turn    = ticket / mailbox_count;
    const auto current_turn     = atomically(queue_->mailboxes[mailbox].turn);

    result_type result;
    // While the host is where it stalled, calls fail at once: a loop of them would otherwise all but hang.
    if (stalled == 0 || stalled != std::uint64_t{heartbeat()} + 1)
    {
      patience wait{deadline_};
      std::uint64_t current = current_turn.load(memory_order_acquire);
      for (; current < turn && !has_stalled(wait); current = current_turn.load(memory_order_acquire))
      {
        nap_in_queue(8 * (turn - current - 1));
      }
      if (current == turn)
      {
        const auto request = office_type::request_type::of(arguments...);
        office_->requests[mailbox].write(tag_of(turn), request);
        const auto is_wanted  = [=](unsigned tag) { return tag == tag_of(turn); };
        const auto still_owns = [&](unsigned polls) {
          if (polls % 4096 == 0)
          {
            office_->requests[mailbox].write(tag_of(turn), request); // A caller that timed out may have written late.
          }
          return current_turn.load(memory_order_relaxed) == turn;
        };
        result = wait_for_reply(office_->replies[mailbox], wait, is_wanted, still_owns);
      }
    }
    if (stalled != 0 && result.status != host_call_status::timed_out)
    {
      atomically(queue_->stalled).store(0, memory_order_relaxed); // The heartbeat wraps, and would come to it again.
    }
    current_turn.fetch_max(turn + 1, memory_order_release); // After a timeout, this fails those still before it.
    return result;
  }

  // One request for many threads: a thread that comes while another's is under way gets that result or a later one, and
  // its own arguments go unused.
  [[nodiscard]] _CCCL_HOST_DEVICE result_type call_shared(const Arguments&... arguments) const noexcept
  {
    using namespace host_call_detail;
    const auto calls = atomically(queue_->shared_calls);
    // Acquire and release: one leader's write of the shared reply comes before the next's.
    const std::uint64_t before = calls.fetch_or(1, memory_order_acquire);
    if (before % 2 == 0)
    {
      const result_type result = (*this)(arguments...);
      queue_->shared_reply.write(tag_of(before / 2) | static_cast<unsigned>(result.status),
                                 office_type::reply_type::of(result.value));
      calls.store(before + 2, memory_order_release);
      return result;
    }
    // The leader has a deadline, and this one only backs it up.
    patience wait{deadline_ < INT64_MAX / 2 ? 2 * deadline_ : deadline_};
    for (backoff pause; calls.load(memory_order_acquire) == before && !has_stalled(wait);)
    {
      pause.pause(8);
    }
    const auto is_wanted = [=](unsigned tag) { return !is_earlier(tag, tag_of(before / 2)); };
    return wait_for_reply(queue_->shared_reply, wait, is_wanted, [](unsigned /*polls*/) { return true; });
  }

  // Changes whenever the host has answered a call, is idle, or says that it is alive. Each read crosses the bus.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned heartbeat() const noexcept
  {
    return with_host(office_->heartbeat).load(memory_order_relaxed);
  }

private:
  template <class>
  friend class host_function;

  using office_type = host_call_detail::post_office<Result, Arguments...>;
  using queue_type  = host_call_detail::call_queue<Result>;

  _CCCL_HOST_DEVICE host_function_ref(office_type* office, queue_type* queue, std::int64_t deadline) noexcept
      : office_(office)
      , queue_(queue)
      , deadline_(deadline)
  {}

  [[nodiscard]] _CCCL_HOST_DEVICE bool has_stalled(patience& wait) const noexcept
  {
    const bool has_run_out = wait.has_run_out([this] { return heartbeat(); });
    if (has_run_out)
    {
      atomically(queue_->stalled).store(std::uint64_t{wait.last_beat()} + 1, memory_order_relaxed);
    }
    return has_run_out;
  }

  template <class Letter, class IsWanted, class MayGoOn>
  [[nodiscard]] _CCCL_HOST_DEVICE result_type wait_for_reply(Letter& from, patience& wait, IsWanted is_wanted,
                                                             MayGoOn may_go_on) const noexcept
  {
    using host_call_detail::status_bits;
    result_type result;
    for (unsigned polls = 0;; ++polls)
    {
      typename office_type::reply_type reply{};
      if (const unsigned tag = from.read(reply); tag != 0 && is_wanted(tag & ~status_bits))
      {
        result.status = static_cast<host_call_status>(tag & status_bits);
        reply.unpack(result.value);
        return result;
      }
      if (has_stalled(wait) || (polls >= 8 && !may_go_on(polls)))
      {
        return result;
      }
      if (polls >= 8)
      {
        nap(polls < 64 ? 64 : 2000);
      }
    }
  }

  office_type* office_   = nullptr;
  queue_type* queue_     = nullptr;
  std::int64_t deadline_ = 0; // In nanoseconds.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda
{
using ::cccl_async::host_call_result;
using ::cccl_async::host_call_status;
using ::cccl_async::host_function_ref;
} // namespace cuda
