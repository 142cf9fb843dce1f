// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::cuda::deferred::loop: repeats calls on the device, for as long as a value there is not zero.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/operands.h>
#include <thrust/system/cuda/detail/stream_transfer.h>
#include <thrust/system/cuda/execution_policy.h>

#include <cuda/__cccl_async/graph_calls.h>
#include <cuda/__stream_order/stream_argument.h>
#include <cuda/__workspace/growing_workspace.h>

#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred
{
namespace detail
{

// As for a range's size, a negative value counts as 0.
template <class T>
_CCCL_VISIBILITY_HIDDEN __global__ void decide_kernel(kernels::scratch_halves /*none*/, unsigned long long condition,
                                                      const T* value)
{
  cudaGraphSetConditional(condition, *value > T{} ? 1U : 0U);
}

} // namespace detail

// A graph with one conditional node. It owns its calls' temporary storage, so its destructor waits for the device.
class CCCL_ASYNC_DETAIL_ABI_TAG loop
{
  using stream_argument = thrust::detail::stream_order::stream_argument;

public:
  // par_nosync on the loop's stream, with the loop's storage.
  using policy = decltype(par_nosync(::std::declval<::cccl_async::growing_workspace&>()).on(cudaStream_t{}));

  // Captures `body(policy)` from the stream. Nothing runs yet. `*condition` is tested before each turn.
  template <class Place, class Body>
  loop(stream_argument stream, Place&& condition, Body&& body)
      : stream_(::cccl_async::explicit_handle(stream.get(), CCCL_ASYNC_DETAIL_PER_THREAD_UNIT))
  {
    namespace runtime       = ::cccl_async::runtime;
    namespace kernels       = detail::kernels;
    using type              = ::std::remove_cv_t<detail::type_at<Place>>;
    const type* const value = detail::address_of(condition, "deferred::loop", "condition");
    if (stream_ == cudaStreamLegacy)
    {
      throw ::std::invalid_argument("deferred::loop: CUDA cannot capture the legacy stream; create a stream");
    }
    refuse_capture(stream_);

    cudaGraph_t made = nullptr;
    check(runtime::create_graph(made));
    const graph_owner whole{made};
    unsigned long long handle = 0;
    check(runtime::create_condition(made, handle));
    const auto decide = [&] {
      check(kernels::launch_kernel(detail::decide_kernel<type>, {1, 1, 0}, stream_, kernels::start::in_turn, {}, handle,
                                   value));
    };
    const graph_owner before = captured(decide);
    const graph_owner turn   = captured([&] {
      ::std::forward<Body>(body)(par_nosync(*storage_).on(stream_));
      decide();
    });

    cudaGraphNode_t node = nullptr;
    cudaGraph_t inside   = nullptr;
    check(runtime::add_child(made, before.get(), node));
    check(runtime::add_loop(made, node, handle, inside));
    check(runtime::add_child(inside, turn.get(), node), unfit_body);
    cudaGraphExec_t executable = nullptr;
    check(runtime::instantiate(made, executable), unfit_body);
    executable_.reset(executable);
  }

  // Queues the whole loop, and does not wait. Launches of one loop run one after another, on any streams.
  void launch() const
  {
    launch(stream_);
  }

  // Leave `PerThread` alone. It gives stream 0 the meaning that it has in the caller's translation unit.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  void launch(stream_argument stream) const
  {
    cudaStream_t handle = ::cccl_async::explicit_handle(stream.get(), PerThread);
    refuse_capture(handle);
    check(::cccl_async::runtime::launch_graph(executable_.get(), handle), "deferred::loop cannot be launched");
  }

private:
  struct destroy
  {
    void operator()(cudaGraph_t graph) const noexcept
    {
      ::cccl_async::runtime::destroy_graph(graph);
    }

    void operator()(cudaGraphExec_t executable) const noexcept
    {
      ::cccl_async::runtime::destroy_executable(executable);
    }
  };

  using graph_owner = ::std::unique_ptr<CUgraph_st, destroy>;

  static constexpr const char* unfit_body =
    "deferred::loop: its body may only launch kernels, copy and fill; give calls the loop's policy, and make vectors "
    "and values before the loop";

  static void check(cudaError_t status, const char* what = "cannot make a deferred::loop")
  {
    stream_transfer::throw_on_failure(status, what);
  }

  static void refuse_capture(cudaStream_t stream)
  {
    check(::cccl_async::obstacle_to_waiting(stream),
          "a deferred::loop is a graph of its own, so another cannot capture it; use it outside the capture");
  }

  // The capture ends even if `record` throws.
  template <class Record>
  [[nodiscard]] graph_owner captured(Record record) const
  {
    check(::cccl_async::runtime::begin_capture(stream_));
    cudaGraph_t graph = nullptr;
    try
    {
      record();
    }
    catch (...)
    {
      ::cccl_async::runtime::end_capture(stream_, graph);
      graph_owner{graph}.reset();
      throw;
    }
    check(::cccl_async::runtime::end_capture(stream_, graph), unfit_body);
    return graph_owner{graph};
  }

  cudaStream_t stream_;
  ::std::unique_ptr<::cccl_async::growing_workspace> storage_ = ::std::make_unique<::cccl_async::growing_workspace>();
  ::std::unique_ptr<CUgraphExec_st, destroy> executable_;
};

} // namespace cuda_cub::deferred
THRUST_NAMESPACE_END
