// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The CPU's part of a collection whose front is narrow: it finds what a table of edges reaches from marked objects.

#pragma once

#include <cuda/__gc/state.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// It keeps its memory from one collection to the next, since new pages cost more than the tracing.
class host_tracer
{
public:
  // For objects in that many regions.
  void start(unsigned regions)
  {
    block_at_.assign((std::size_t{regions} << place_bits) / ids_per_block, 0);
    targets_.assign(ids_per_block, nothing); // The block of all ids that have no edges.
    chains_.clear();
    pending_.clear();
  }

  void add(const edge* edges, std::size_t count)
  {
    std::for_each_n(edges, count, [this](const edge& each) {
      if (each.from == any_marked)
      {
        pending_.push_back(each.to);
        return;
      }
      unsigned& block = block_at_[each.from / ids_per_block];
      if (block == 0)
      {
        block = static_cast<unsigned>(targets_.size() / ids_per_block);
        targets_.resize(targets_.size() + ids_per_block, nothing);
      }
      std::uint64_t& known = targets_of(each.from);
      if (known == nothing)
      {
        known = each.to;
        return;
      }
      chains_.push_back({each.to, known});
      known = chained | (chains_.size() - 1);
    });
  }

  // Goes on until it has named `room` objects, some of them more than once, or all. Gives how many.
  [[nodiscard]] std::size_t reach(object_id* named, std::size_t room)
  {
    std::size_t count = 0;
    while (count < room && !pending_.empty())
    {
      std::uint64_t next = pending_.back();
      pending_.pop_back();
      while (next != nothing && count < room)
      {
        if (next >= chained)
        {
          pending_.push_back(chains_[next - chained].rest);
          next = chains_[next - chained].target;
        }
        named[count++] = next;
        next           = std::exchange(targets_of(next), nothing);
      }
      if (next != nothing)
      {
        pending_.push_back(next);
      }
    }
    return count;
  }

private:
  // An object's targets are `nothing`, one id, or a chain. So a list takes one load for each node.
  static constexpr std::uint64_t nothing     = UINT64_MAX;
  static constexpr std::uint64_t chained     = std::uint64_t{1} << 63;
  static constexpr std::size_t ids_per_block = 128;

  struct chain
  {
    object_id target;
    std::uint64_t rest;
  };

  [[nodiscard]] std::uint64_t& targets_of(object_id id) noexcept
  {
    return targets_[block_at_[id / ids_per_block] * ids_per_block + id % ids_per_block];
  }

  std::vector<unsigned> block_at_;
  std::vector<std::uint64_t> targets_;
  std::vector<chain> chains_;
  std::vector<std::uint64_t> pending_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
