// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The host's side of a function that kernels call: its mailboxes, and the thread that serves them.

#pragma once

#include <cuda/__host_function/host_function_ref.h>
#include <cuda/__host_function/poller.h>
#include <cuda/__kernel_memory/mapped_buffer.h>

#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <tuple>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

template <class Signature>
class host_function;

// For kernels on the current device. The handler runs on a thread of its own, one call at a time. It must not wait for
// the device, and so must launch no kernel for the first time, nor free device memory.
template <class Result, class... Arguments>
class host_function<Result(Arguments...)>
{
public:
  using ref_type = host_function_ref<Result(Arguments...)>;

  explicit host_function(std::function<Result(Arguments...)> handler,
                         std::chrono::nanoseconds deadline = std::chrono::seconds{10})
      : handler_(std::move(handler))
      , deadline_(deadline)
      , home_(device_home::current(making))
      , office_(home_, sizeof(office_type), making)
      , queue_(allocate_for_any_stream(home_, sizeof(queue_type), alignof(queue_type)))
  {
    if (!handler_ || deadline <= std::chrono::nanoseconds::zero())
    {
      throw std::invalid_argument{"a host function needs a handler, and a deadline of more than zero"};
    }
    private_stream{home_, making}.fill(queue_.get(), 0, sizeof(queue_type));
    server_.emplace([this] { return serve(); },
                    (std::min<std::chrono::nanoseconds>) (deadline / 8, std::chrono::milliseconds{4}));
  }

  // Waits for the device, and answers its calls until then.
  ~host_function()
  {
    static_cast<void>(home_.wait()); // It fails only if no work can run any more.
  }

  host_function(const host_function&)            = delete;
  host_function& operator=(const host_function&) = delete;

  [[nodiscard]] ref_type ref() const noexcept
  {
    home_.note_current_context();
    return {office_.on_device<office_type>(), static_cast<queue_type*>(queue_.get()), deadline_.count()};
  }

  // Starts the callers' deadline again. For a handler that takes longer than that.
  void keep_alive() const noexcept
  {
    with_host(office_.on_host<office_type>()->heartbeat).fetch_add(1, memory_order_relaxed);
  }

  // The first that the handler has thrown since this was last called, or null.
  [[nodiscard]] std::exception_ptr take_exception() noexcept
  {
    const std::scoped_lock lock{exception_mutex_};
    return std::exchange(exception_, nullptr);
  }

private:
  using office_type = typename ref_type::office_type;
  using queue_type  = typename ref_type::queue_type;

  static constexpr const char* making = "make a host function";

  bool serve() noexcept
  {
    office_type& office = *office_.on_host<office_type>();
    bool found          = false;
    for (std::size_t mailbox = 0; mailbox < served_.size(); ++mailbox)
    {
      typename office_type::request_type request{};
      auto& letter = office.requests[mailbox];
      if (with_host(letter.words[0]).load(memory_order_relaxed) >> 32 == served_[mailbox])
      {
        continue;
      }
      if (const unsigned tag = letter.read(request); is_new(tag, served_[mailbox]))
      {
        const auto [status, value] = call(request);
        office.replies[mailbox].write(tag | static_cast<unsigned>(status), office_type::reply_type::of(value));
        keep_alive();
        served_[mailbox] = tag;
        found            = true;
      }
    }
    keep_alive();
    return found;
  }

  static bool is_new(unsigned tag, unsigned served) noexcept
  {
    return tag != 0 && (served == 0 || host_call_detail::is_earlier(served, tag));
  }

  host_call_result<Result> call(const typename office_type::request_type& request) noexcept
  {
    try
    {
      std::tuple<Arguments...> arguments;
      std::apply([&](Arguments&... each) { request.unpack(each...); }, arguments);
      if constexpr (std::is_void_v<Result>)
      {
        std::apply(handler_, arguments);
        return {host_call_status::success};
      }
      else
      {
        return {host_call_status::success, std::apply(handler_, arguments)};
      }
    }
    catch (...)
    {
      const std::scoped_lock lock{exception_mutex_};
      exception_ = exception_ ? exception_ : std::current_exception();
      return {host_call_status::threw};
    }
  }

  std::function<Result(Arguments...)> handler_;
  std::chrono::nanoseconds deadline_;
  device_home home_;
  mapped_buffer office_;
  std::shared_ptr<void> queue_;
  std::array<unsigned, host_call_detail::mailbox_count> served_{}; // The last tag in each mailbox.
  std::mutex exception_mutex_; // Guards the next.
  std::exception_ptr exception_;
  std::optional<host_call_detail::poller> server_; // Last, so that it stops first.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda
{
using ::cccl_async::host_function;
} // namespace cuda
