// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The part of a deferred call that is the same for all algorithms: its checks, its storage and its launch.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/temporary_array.h>
#include <thrust/system/cuda/detail/deferred/range.h>
#include <thrust/system/cuda/detail/is_planned.h>
#include <thrust/system/cuda/detail/one_launch/call.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system/system_error.h>

#include <cuda/__workspace/temporary_scratch.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred::detail
{

template <class Derived>
using any_policy = thrust::detail::execution_policy_base<Derived>;

// For what a kernel keeps in shared memory, or passes between blocks.
template <class... Ts>
constexpr void require_plain()
{
  static_assert(((is_plain_bytes<Ts> && ::std::is_default_constructible_v<Ts> && sizeof(Ts) <= 128) && ...),
                "A deferred algorithm sums or sorts trivially copyable types, or tuples of them, that have a default "
                "constructor and at most 128 bytes.");
}

// For one algorithm. Its storage is freed in stream order when it ends.
template <class Derived>
class CCCL_ASYNC_DETAIL_ABI_TAG call
{
  static_assert(may_be_served<Derived>, "A deferred algorithm does not wait before it frees. Attach your allocator to "
                                        "thrust::cuda::par_nosync, or let your policy opt in to the stream pool.");

  // The base's own policies would take their storage from cudaMalloc.
  using storage_policy = ::std::conditional_t<follows_scope<Derived>, execute_on_stream_nosync, Derived>;
  using held_policy    = ::std::conditional_t<follows_scope<Derived>, storage_policy, Derived&>;

public:
  call(const any_policy<Derived>& policy, const char* name)
      : policy_(hold(thrust::detail::derived_cast(thrust::detail::strip_const(policy))))
      , name_(name)
      , handle_(cuda_cub::stream(policy_))
      , stream_(::cccl_async::inspect_stream(handle_))
      , pool_(one_launch::attached_pool(policy_))
      , is_pooled_(one_launch::may_use_our_pool<Derived> && one_launch::has_pooled_scratch(handle_, stream_, pool_))
  {
    check(stream_.status);
  }

  template <int Count>
  [[nodiscard]] int bound_of(const input_sizes<Count>& inputs) const
  {
    ::std::size_t least = unbounded;
    for (const range_size& input : inputs.each)
    {
      least = kernels::lesser(least, input.bound);
    }
    if (least > static_cast<::std::size_t>(kernels::most_items))
    {
      throw ::std::length_error(
        ::cccl_async::formatted("%s: the bound is %zu, but a call takes at most %d elements; split the range", name_,
                                least, kernels::most_items)
          .data());
    }
    return static_cast<int>(least);
  }

  // `most` is the largest size that the call is known to be able to need.
  void check_output(const range_size& output, int most) const
  {
    if (output.stored.is_const)
    {
      throw ::std::invalid_argument(::cccl_async::formatted("%s: its output's size is const", name_).data());
    }
    if (output.stored.at != nullptr)
    {
      detail::require_room(output.stored.most(), static_cast<::std::size_t>(most), name_, "output's size");
    }
  }

  // For a call whose output is as long as its input.
  template <int Count>
  [[nodiscard]] call_size<Count, announce_size> size_for(const input_sizes<Count>& inputs,
                                                         const range_size& output) const
  {
    const int bound = bound_of(inputs);
    check_output(output, bound);
    bool is_shared = false;
    for (const range_size& input : inputs.each)
    {
      is_shared = is_shared || input.stored.at == output.stored.at;
    }
    return {inputs, kernels::lesser(bound, output.reachable_bound()), {output, is_shared}};
  }

  // For a call that writes its sizes or results to `written`.
  template <int Count, class Announce = announce_nothing>
  [[nodiscard]] call_size<Count, Announce>
  size_for(input_sizes<Count> inputs, ::std::initializer_list<const void*> written, Announce announce = {})
  {
    const int bound = bound_of(inputs);
    for (const void* address : written)
    {
      keep_steady(inputs, address);
    }
    return {inputs, bound, announce};
  }

  // Blocks read an operand whenever they start, so they get a copy of one that the kernel overwrites.
  template <int Count>
  void keep_steady(input_sizes<Count>& inputs, const void* written)
  {
    void* copy = nullptr;
    for (range_size& input : inputs.each)
    {
      if (written != nullptr && input.stored.at == written)
      {
        input.stored.at = copy = copy != nullptr ? copy : copy_of(written, input.stored.bytes);
      }
    }
  }

  // The same for an initial value that may be an output's element, or its size. A plan's addresses cannot tell.
  template <class Operand, class Out>
  [[nodiscard]] Operand steady(Operand operand, [[maybe_unused]] Out& out, [[maybe_unused]] int bound)
  {
    if constexpr (!::std::is_same_v<Operand, typename kernels::value_type_in<Operand>::type>)
    {
      if (is_planned<Derived> || operand.at == detail::size_of(out).stored.at
          || one_launch::may_overlap(operand.at, 1, detail::raw_first(out), bound))
      {
        operand.at = static_cast<decltype(operand.at)>(copy_of(operand.at, sizeof(*operand.at)));
      }
    }
    return operand;
  }

  // Aligned to 256 bytes, which an attached allocator need not see to.
  [[nodiscard]] void* storage(::std::size_t bytes)
  {
    // Taken first, the scratch has the same place in a workspace for every call.
    if (!is_pooled_ && scratch_ == nullptr)
    {
      scratch_ = allocate(2 * usual_half_bytes);
    }
    return allocate(bytes);
  }

  template <class... Parameters>
  _CCCL_VISIBILITY_HIDDEN void launch(void (*kernel)(kernels::scratch_halves, Parameters...), kernels::grid_shape grid,
                                      const Parameters&... arguments)
  {
    // If this fails, the other way says why.
    if (is_pooled_ && kernels::launcher{stream_, pool_}.launch(kernel, grid, arguments...))
    {
      return;
    }
    if (grid.scratch_words == 0)
    {
      check(kernels::launch_kernel(kernel, grid, handle_, kernels::start::in_turn, {}, arguments...));
      return;
    }
    const ::std::size_t half_bytes =
      kernels::larger(usual_half_bytes, kernels::round_up(grid.scratch_bytes(), alignment));
    if (scratch_ == nullptr || half_bytes != usual_half_bytes)
    {
      scratch_ = allocate(2 * half_bytes);
    }
    ::cccl_async::temporary_scratch scratch{handle_, stream_.capturing, scratch_, half_bytes};
    check(scratch.prepare());
    const kernels::start when = scratch.follows_kernel() ? kernels::start::early : kernels::start::in_turn;
    check(kernels::launch_kernel(kernel, grid, handle_, when,
                                 {scratch.zeroed(), scratch.to_zero(), scratch.bytes_to_zero()}, arguments...));
    scratch.note_launch();
  }

private:
  static constexpr ::std::size_t alignment = 256;
  static constexpr ::std::size_t usual_half_bytes =
    kernels::round_up(kernels::grid_shape{0, 0, kernels::usual_scratch_words}.scratch_bytes(), alignment);

  [[nodiscard]] static held_policy hold(Derived& policy)
  {
    if constexpr (follows_scope<Derived>)
    {
      return execute_on_stream_nosync{cuda_cub::stream(policy)};
    }
    else
    {
      return policy;
    }
  }

  void check(cudaError_t status) const
  {
    if (status != cudaSuccess)
    {
      throw thrust::system_error(status, thrust::cuda_category(), name_);
    }
  }

  [[nodiscard]] void* allocate(::std::size_t bytes)
  {
    return ::cccl_async::aligned_up(blocks_.at(used_blocks_++).emplace(policy_, bytes + alignment - 1).data().get(),
                                    alignment);
  }

  [[nodiscard]] void* copy_of(const void* original, ::std::size_t bytes)
  {
    void* const copy = storage(bytes);
    check(::cccl_async::runtime::copy_async(copy, original, bytes, handle_));
    return copy;
  }

  held_policy policy_;
  const char* name_;
  cudaStream_t handle_;
  ::cccl_async::stream_state stream_;
  ::cccl_async::pool* pool_;
  bool is_pooled_; // Whether the scratch can be the stream's own, which needs no memset.
  void* scratch_ = nullptr;

  // Two copies of operands, the algorithm's own, and scratch of the usual size and of a larger.
  ::std::array<::std::optional<thrust::detail::temporary_array<::std::uint8_t, storage_policy>>, 5> blocks_;
  ::std::size_t used_blocks_ = 0;
};

} // namespace cuda_cub::deferred::detail
THRUST_NAMESPACE_END
