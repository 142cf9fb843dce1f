// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Shares out the work of a kernel whose steps must each end before the next begins.
//
// Blocks draw tickets, each for one piece of one step, and wait only for lower tickets, whose holders are running. So
// any number of resident blocks gets it done, which a barrier across the grid could not promise. The scratch's
// `progress` counts the tickets that are done, and a step may begin when that reaches its first.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/between_blocks.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// All threads of a block call every member.
class step_tickets
{
public:
  struct turn
  {
    int ticket;
    unsigned progress;
  };

  _CCCL_DEVICE explicit step_tickets(scratch_layout& scratch)
      : scratch_(scratch)
  {
    draw_next();
  }

  // Once in each turn, near its end: the answer comes meanwhile, and those that need the ticket's work wait little.
  _CCCL_DEVICE void draw_next()
  {
    next_.ticket = threadIdx.x == 0 ? static_cast<int>(atomicAdd(&scratch_.tickets, 1U)) : 0;
  }

  // Waits until `may_begin(turn)`, and ends with a barrier.
  template <class MayBegin>
  [[nodiscard]] _CCCL_DEVICE turn begin(MayBegin may_begin)
  {
    __shared__ turn announced;
    if (threadIdx.x == 0)
    {
      while (!may_begin(next_))
      {
        next_.progress = load_acquire(&scratch_.progress);
      }
      announced = next_;
    }
    __syncthreads();
    return announced;
  }

  // Begins with a barrier. `step_end` is the first ticket of the next step. A block reports when it leaves a step.
  _CCCL_DEVICE void finish(int step_end, bool is_awaited)
  {
    __syncthreads();
    ++unreported_;
    if (threadIdx.x == 0 && is_awaited && next_.ticket >= step_end)
    {
      fence();
      atomicAdd(&scratch_.progress, unreported_);
      unreported_ = 0;
    }
  }

private:
  scratch_layout& scratch_;
  // These are the first thread's.
  turn next_{};
  unsigned unreported_ = 0;
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
