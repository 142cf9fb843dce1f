// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The lanes of a warp that want the same thing at the same moment, so that one of them can ask for all.

#pragma once

#include <cuda/__kernel_memory/bits.h>

#include <nv/target>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Lanes that construct it together must make the same calls on it, whichever group each is in. That keeps the warp
// converged, so that its groups' memory accesses overlap. On the host, a thread is a group of one.
class lane_group
{
public:
  _CCCL_HOST_DEVICE explicit lane_group([[maybe_unused]] const void* wanted) noexcept
  {
    NV_IF_TARGET(NV_IS_DEVICE, (join(wanted);))
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned size() const noexcept
  {
    return count_of_bits(members_);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned rank() const noexcept
  {
    return count_of_bits(earlier_);
  }

  // The leader is the last, which is where a running sum ends.
  [[nodiscard]] _CCCL_HOST_DEVICE bool leads() const noexcept
  {
    return rank() + 1 == size();
  }

  template <class Integer>
  [[nodiscard]] _CCCL_HOST_DEVICE Integer from_leader(Integer value) const noexcept
  {
    NV_IF_TARGET(NV_IS_DEVICE, (value = __shfl_sync(converged_, value, static_cast<int>(highest_bit(members_)));))
    return value;
  }

  // NOLINTBEGIN(readability-convert-member-functions-to-static): on the device they need the group.

  // The first member gets its own value.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned from_previous(unsigned value) const noexcept
  {
    NV_IF_TARGET(NV_IS_DEVICE,
                 (value = __shfl_sync(converged_, value,
                                      static_cast<int>(earlier_ != 0 ? highest_bit(earlier_) : lowest_bit(members_)));))
    return value;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned count_where(bool holds) const noexcept
  {
    return count_of_bits(members_where(holds));
  }

  // Cuts the group before each member that `starts_a_part`, and gives this lane's part.
  [[nodiscard]] _CCCL_HOST_DEVICE lane_group split(bool starts_a_part) const noexcept
  {
    const unsigned starts    = members_where(starts_a_part);
    const unsigned from_own  = members_ & ~earlier_;
    const unsigned up_to_own = from_own ^ (from_own - 1);
    const unsigned later     = starts & ~up_to_own;
    const unsigned within    = (~0U << highest_bit((starts & up_to_own) | 1U)) & ~later & (later - 1);
    lane_group part          = *this;
    part.members_ &= within;
    part.earlier_ &= within;
    return part;
  }

  // Of this lane's value and those of the members before it.
  [[nodiscard]] _CCCL_HOST_DEVICE std::uint64_t running_sum(std::uint64_t value) const noexcept
  {
    NV_IF_TARGET(NV_IS_DEVICE, (value = sum_by_jumping(value);))
    return value;
  }

  // Over all groups.
  [[nodiscard]] _CCCL_HOST_DEVICE bool in_any_lane(bool holds) const noexcept
  {
    NV_IF_TARGET(NV_IS_DEVICE, (holds = __any_sync(converged_, holds) != 0;))
    return holds;
  }

  // Lets the leader's acquire and release stand for every member's. Shuffles order no memory.
  _CCCL_HOST_DEVICE void order_memory() const noexcept
  {
    NV_IF_TARGET(NV_IS_DEVICE, (__syncwarp(converged_);))
  }

  // NOLINTEND(readability-convert-member-functions-to-static)

private:
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned members_where(bool holds) const noexcept
  {
    unsigned lanes = holds ? 1 : 0;
    NV_IF_TARGET(NV_IS_DEVICE, (lanes = __ballot_sync(converged_, holds);))
    return lanes & members_;
  }

#ifdef __CUDACC__
  __device__ void join(const void* wanted) noexcept
  {
    unsigned lower_lanes = 0;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
    // The lane's own bit is set already. Without it ptxas takes the mask to be the same in all lanes that run together,
    // and skips the wait for a group's other lanes. But groups mix while others of the warp nap, and then some hang.
    converged_ = __activemask() | (lower_lanes + 1);
    members_   = __match_any_sync(converged_, reinterpret_cast<unsigned long long>(wanted));
    earlier_   = members_ & lower_lanes;
  }

  // The members may be any lanes, so each follows a link to an earlier one, and doubles its reach in every step.
  [[nodiscard]] __device__ std::uint64_t sum_by_jumping(std::uint64_t sum) const noexcept
  {
    int link = earlier_ != 0 ? static_cast<int>(highest_bit(earlier_)) : -1;
    for (int step = 0; step < 5; ++step)
    {
      const std::uint64_t linked_sum = __shfl_sync(converged_, sum, link);
      const int next                 = __shfl_sync(converged_, link, link);
      if (link >= 0)
      {
        sum += linked_sum;
        link = next;
      }
    }
    return sum;
  }
#endif

  [[maybe_unused]] unsigned converged_ = 1;
  unsigned members_                    = 1;
  unsigned earlier_                    = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
