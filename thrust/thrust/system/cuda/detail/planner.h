// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Lets calls ask for their temporary storage without running: they are captured in a graph that is thrown away.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/execution_policy.h>
#include <thrust/system/cuda/detail/cross_system.h>
#include <thrust/system/cuda/detail/is_planned.h>
#include <thrust/system/cuda/detail/stream_transfer.h>

#include <cuda/__cccl_async/graph_calls.h>
#include <cuda/__stream_pool/resource_interface.h>
#include <cuda/__workspace/layout.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// A resource that places blocks as a workspace would. For one thread.
class CCCL_ASYNC_DETAIL_ABI_TAG planner : public ::cccl_async::resource_interface<planner>
{
public:
  // `algorithm` names what is planned. Unless that is one of Thrust's, it may make several calls.
  explicit planner(const char* algorithm)
      : algorithm_(algorithm)
  {
    check(::cccl_async::runtime::create_stream(stream_));
    const cudaError_t status = ::cccl_async::runtime::begin_capture(stream_, cudaStreamCaptureModeRelaxed);
    if (status != cudaSuccess)
    {
      ::cccl_async::runtime::destroy_stream(stream_);
    }
    check(status);
  }

  ~planner()
  {
    static_cast<void>(end());
  }

  planner(const planner&)            = delete;
  planner& operator=(const planner&) = delete;

  [[nodiscard]] cudaStream_t stream() const noexcept
  {
    return stream_;
  }

  // Throws if anything has broken the capture, since a call may then have given up early.
  [[nodiscard]] ::std::size_t finish()
  {
    check(end());
    return layout_.peak_bytes();
  }

  // For a call that would wait. Its result will be a stand-in, from which no later call may take its size.
  void permit_wait(const char* family) const
  {
    if (::std::strncmp(algorithm_ + ::std::strspn(algorithm_, ":"), "thrust::", 8) != 0)
    {
      throw ::std::invalid_argument(
        ::cccl_async::formatted(
          "plan_workspace: a call of thrust::%s, or of its kin, waits for data on which later sizes may "
          "depend; plan it alone, as in plan_workspace(CCCL_ASYNC_THRUST(thrust::name), arguments...)",
          family)
          .data());
    }
  }

  // For storage that a real run would take and give back.
  void use(::std::size_t bytes) const
  {
    deallocate(stream_, allocate(stream_, bytes), bytes);
  }

private:
  friend ::cccl_async::resource_interface<planner>;

  void check(cudaError_t status) const
  {
    stream_transfer::throw_on_failure(status,
                                      ::cccl_async::formatted("plan_workspace cannot plan %s", algorithm_).data());
  }

  [[nodiscard]] cudaError_t end() noexcept
  {
    cudaError_t status = cudaSuccess;
    if (cudaGraph_t graph = nullptr; stream_ != nullptr)
    {
      status = ::cccl_async::runtime::end_capture(stream_, graph);
      if (graph != nullptr)
      {
        ::cccl_async::runtime::destroy_graph(graph);
      }
      ::cccl_async::runtime::destroy_stream(::std::exchange(stream_, nullptr));
    }
    return status;
  }

  [[nodiscard]] void* obtain(const ::cccl_async::request& asked, const ::cccl_async::stream_state* /*stream*/) const
  {
    if (asked.flaw() != ::cccl_async::refusal::none)
    {
      throw ::cccl_async::bad_alloc{::cccl_async::describe_failure(asked, "workspace", {nullptr, asked.flaw()})};
    }
    if (asked.count == 0)
    {
      return nullptr;
    }
    layout_.prepare();
    auto placed       = layout_.place(asked);
    auto* const start = reinterpret_cast<void*>(made_up_start + placed.offset); // NOLINT(performance-no-int-to-ptr)
    placed.address    = ::cccl_async::aligned_up(start, asked.alignment);
    layout_.take(placed);
    return placed.address;
  }

  void give_back(void* address, const ::cccl_async::stream_state* /*stream*/) const noexcept
  {
    if (layout_.at(address) != nullptr)
    {
      layout_.release(address);
    }
  }

  // A capture checks no address of a kernel or a memset.
  static constexpr ::std::uintptr_t made_up_start = ::std::uintptr_t{1} << 44U;

  ::cccl_async::relaxed_capture_scope relaxed_;
  const char* algorithm_;
  cudaStream_t stream_ = nullptr;
  mutable ::cccl_async::workspace_layout layout_;
};

using planned_policy = thrust::detail::execute_with_allocator<planner&, execute_on_stream_nosync_base>;

// The base finds the rest by their arguments. They stand in for what would wait, or would copy, since a capture
// checks a copy's addresses.

// Whatever `on` has been given: on another stream the calls would run.
_CCCL_HOST_DEVICE inline cudaStream_t get_stream([[maybe_unused]] const planned_policy& policy)
{
  NV_IF_TARGET(NV_IS_HOST, (return const_cast<planned_policy&>(policy).get_allocator().stream();), (return nullptr;))
}

_CCCL_HOST_DEVICE inline cudaError_t synchronize_stream(planned_policy& /*policy*/)
{
  return cudaSuccess;
}

template <class T>
_CCCL_HOST_DEVICE cudaError_t trivial_copy_device_to_device(execution_policy<planned_policy>& /*policy*/, T* /*to*/,
                                                            const T* /*from*/, ::std::size_t /*count*/)
{
  return cudaSuccess;
}

// A value that is more than bytes would pass through temporary storage.
template <class T>
_CCCL_HOST_DEVICE void plan_transfer([[maybe_unused]] thrust::execution_policy<planned_policy>& policy)
{
  NV_IF_TARGET(NV_IS_HOST, (thrust::detail::derived_cast(policy).get_allocator().use(sizeof(T));))
}

// Results read as zeroes, or as default-constructed. A search has then found nothing, and so goes to the end.
template <class T, class Pointer>
_CCCL_HOST_DEVICE void assign_value(cross_system<thrust::host_system_tag, planned_policy>& systems, T* to,
                                    Pointer /*from*/)
{
  cuda_cub::plan_transfer<T>(systems.sys2);
  if constexpr (::std::is_trivially_copyable_v<T>)
  {
    memset(static_cast<void*>(to), 0, sizeof(T));
  }
}

// The searches for one value copy it in, and their answer out.
template <class Host, class T, class Size, class Out>
Out copy_n(cross_system<Host, planned_policy> systems, const T* /*value*/, Size count, Out result)
{
  cuda_cub::plan_transfer<T>(systems.sys2);
  return result + count;
}

template <class Host, class In, class Size, class T>
T* copy_n(cross_system<planned_policy, Host> /*systems*/, In /*answer*/, Size count, T* result)
{
  return ::std::fill_n(result, count, T{});
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
