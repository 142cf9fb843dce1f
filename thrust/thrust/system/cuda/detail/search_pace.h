// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Lets find cover more of a long range between two waits.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/waits_once.h>

#include <nv/target>

#include <chrono>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// The base searches a fixed interval at a time, so as to stop at an early match. A pass here covers twice as many
// intervals as the one before, for as long as passes are mostly launching and waiting. What it then searches beyond a
// match costs less than the waits that it has saved, however dear the predicate is.
template <class Derived, class Size>
class CCCL_ASYNC_DETAIL_ABI_TAG search_pace
{
public:
  _CCCL_HOST_DEVICE search_pace(Size items, Size interval)
      : intervals_left_(cuda_cub::is_served<Derived>() ? ((items - 1) / interval) + 1 : 0)
  {}

  // Starts a pass, and gives its number of intervals.
  _CCCL_HOST_DEVICE Size next()
  {
    if constexpr (waits_once<Derived>)
    {
      NV_IF_TARGET(NV_IS_HOST, (if (intervals_left_ != 0) { adapt(); }))
    }
    return current_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE Size current() const
  {
    return current_;
  }

private:
  using clock = ::std::chrono::steady_clock;

  void adapt()
  {
    constexpr ::std::chrono::microseconds two_round_trips{40};
    const clock::duration now = clock::now().time_since_epoch();
    if (started_ != 0 && now - clock::duration{started_} < two_round_trips)
    {
      current_ *= 2;
    }
    current_ = current_ < intervals_left_ ? current_ : intervals_left_;
    intervals_left_ -= current_;
    started_ = now.count();
  }

  Size intervals_left_; // 0 leaves the pace as it is.
  Size current_       = 1;
  clock::rep started_ = 0; // Not a time_point, whose constructor device code cannot call.
};

} // namespace cuda_cub
THRUST_NAMESPACE_END
