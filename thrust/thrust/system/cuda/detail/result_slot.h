// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the manifest inserts where a call returns a value: its kernel writes the value to pinned memory, and the host
// waits once. For other policies and types, and in device code, these leave everything to the base.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/get_value.h>
#include <thrust/system/cuda/detail/waits_once.h>

#include <cuda/__cccl_async/capture_shield.h>
#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/pinned_slot.h>
#include <cuda/std/__memory/addressof.h>

#include <nv/target>

#include <cstring>
#include <utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// For a kernel that polls its result and updates it atomically, which it must do in device memory.
struct by_copy
{};

// Holds a pinned slot, if the call can have one, until the value has been read or an exception passes.
template <class Derived, class T>
class CCCL_ASYNC_DETAIL_ABI_TAG result_slot
{
public:
  static constexpr bool is_possible =
    waits_once<Derived> && is_plain_bytes<T> && sizeof(T) <= ::cccl_async::pinned_slot::capacity;

  // `stream` is the handle that the launch gets. `result` is pointed at the slot, unless it will be copied there.
  _CCCL_HOST_DEVICE result_slot(execution_policy<Derived>& policy, cudaStream_t stream, T*& result)
      : result_slot(policy, stream, result, by_copy{})
  {
    // Stream 0 may mean the legacy stream to the launch and the per-thread stream to us. A wait for the second does
    // not cover the first, but a copy on it does.
    if constexpr (is_possible)
    {
      NV_IF_TARGET(NV_IS_HOST, (if (slot_ != nullptr && (stream != nullptr || stream_ == cudaStreamLegacy)) {
                     result     = static_cast<T*>(slot_->on_device());
                     copy_from_ = nullptr;
                   }))
    }
  }

  _CCCL_HOST_DEVICE result_slot(execution_policy<Derived>& /*policy*/, [[maybe_unused]] cudaStream_t stream,
                                const T* result, by_copy /*tag*/)
      : copy_from_(result)
  {
    if constexpr (is_possible)
    {
      NV_IF_TARGET(NV_IS_HOST, (if (cuda_cub::is_served<Derived>()) {
                     stream_ = ::cccl_async::explicit_handle(stream);
                     slot_   = ::cccl_async::pinned_slot::take(stream_);
                   }))
    }
  }

  _CCCL_HOST_DEVICE ~result_slot()
  {
    if constexpr (is_possible)
    {
      NV_IF_TARGET(NV_IS_HOST, (if (slot_ != nullptr) { slot_->give_back_after(stream_); }))
    }
  }

  result_slot(const result_slot&)            = delete;
  result_slot& operator=(const result_slot&) = delete;

  [[nodiscard]] _CCCL_HOST_DEVICE bool is_used() const noexcept
  {
    return is_possible && slot_ != nullptr;
  }

  // Does nothing without a slot.
  [[nodiscard]] _CCCL_HOST_DEVICE cudaError_t wait() const noexcept
  {
    if constexpr (is_possible)
    {
      NV_IF_TARGET(NV_IS_HOST, (if (is_used()) { return fill_slot(); }))
    }
    return cudaSuccess;
  }

  // If nothing has been launched that could write to the slot.
  void cancel() noexcept
  {
    if (slot_ != nullptr)
    {
      ::std::exchange(slot_, nullptr)->give_back();
    }
  }

  // After the wait, and only with a slot.
  T read()
  {
    T value;
    ::std::memcpy(static_cast<void*>(::cuda::std::addressof(value)), slot_->on_host(), sizeof(T));
    ::std::exchange(slot_, nullptr)->give_back();
    return value;
  }

private:
  [[nodiscard]] cudaError_t fill_slot() const noexcept
  {
    namespace runtime = ::cccl_async::runtime;
    // As the base's wait has. Under our own policies, permit_wait has seen to it.
    [[maybe_unused]] const ::std::conditional_t<follows_scope<Derived>, ::cccl_async::other_threads_shield,
                                                ::cccl_async::no_shield> shield{};
    const cudaError_t status =
      copy_from_ != nullptr ? runtime::copy_async(slot_->on_host(), copy_from_, sizeof(T), stream_) : cudaSuccess;
    return status == cudaSuccess ? runtime::wait_for_stream(stream_) : status;
  }

  ::cccl_async::pinned_slot* slot_ = nullptr;
  cudaStream_t stream_             = nullptr;
  const T* copy_from_;
};

// The base's two steps, with the slot as one more argument. Its own wait would ask the policy for the stream again, and
// the answer for a default stream depends on which translation unit's copy of each function the linker kept.

template <class Derived, class T>
_CCCL_HOST_DEVICE cudaError_t synchronize(const result_slot<Derived, T>& slot, execution_policy<Derived>& policy)
{
  return slot.is_used() ? slot.wait() : cuda_cub::synchronize(policy);
}

template <class Derived, class T>
_CCCL_HOST_DEVICE T get_value([[maybe_unused]] result_slot<Derived, T>& slot, execution_policy<Derived>& policy,
                              T* place)
{
  if constexpr (result_slot<Derived, T>::is_possible)
  {
    NV_IF_TARGET(NV_IS_HOST, (if (slot.is_used()) { return slot.read(); }))
  }
  return cuda_cub::get_value(policy, place);
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
