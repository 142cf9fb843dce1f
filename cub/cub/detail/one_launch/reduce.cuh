// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A reduction in one launch, which combines in the order of stock's two.

#pragma once

#include <cub/agent/agent_reduce.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/config.cuh>
#include <cub/detail/one_launch/between_blocks.cuh>
#include <cub/detail/one_launch/operands.cuh>
#include <cub/device/dispatch/tuning/tuning_reduce.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int reduce_blocks_per_multiprocessor = 8;

// Stock gives each block one tile up to five for each multiprocessor, so the order is the same below that.
inline constexpr int reduce_tiles_in_stock_order = 4;

// Up to about where stock's kernels draw level.
inline constexpr int reduce_tiles_per_multiprocessor = 32;

// The transform of a plain reduction. libcu++'s has changed its name.
struct unchanged
{
  template <class T>
  _CCCL_HOST_DEVICE T&& operator()(T&& value) const
  {
    return static_cast<T&&>(value);
  }
};

// The operator of a search, whose terms are the indices that match. With it a reduction stops early.
struct first_found
{
  static constexpr int none = most_items;

  _CCCL_DEVICE int operator()(int one, int other) const
  {
    return lesser(one, other);
  }
};

// `Init` is NullType if there is none.
template <class Sum, class In, class Transform, class Op, class Init, class Result>
struct reduction
{
  using sum = Sum;

  // Stock's tuning from sm_60 to before sm_100.
  using policy = typename detail::reduce::policy_hub<Sum, unsigned, Op>::Policy600::ReducePolicy;
#if CCCL_ASYNC_DETAIL_HAS_REDUCE_AGENT_OUTPUT
  using agent = detail::reduce::AgentReduce<policy, In, Sum*, unsigned, Op, Sum, Transform>;
#else
  using agent = detail::reduce::AgentReduce<policy, In, unsigned, Op, Sum, Transform>;
#endif

  static constexpr int threads      = policy::BLOCK_THREADS;
  static constexpr int tile_items   = threads * policy::ITEMS_PER_THREAD;
  static constexpr bool stops_early = ::cuda::std::is_same_v<Op, first_found>;

  In in;
  Transform transform;
  Op op;
  Init init;
  Result result;

  _CCCL_DEVICE void finish(Sum& total, int count)
  {
    if constexpr (::cuda::std::is_same_v<Init, NullType>)
    {
      result(total, count);
    }
    else
    {
      auto start = one_launch::value_in(init);
      result(op(start, total), count);
    }
  }
};

// The blocks go through the tiles abreast, until one has a match. `progress` holds the complement of the lowest.
template <class ReduceTiles>
_CCCL_DEVICE _CCCL_FORCEINLINE int search_tiles(scratch_layout* scratch, int blocks, int tiles,
                                                ReduceTiles reduce_tiles)
{
  for (int tile = static_cast<int>(blockIdx.x);; tile += blocks)
  {
    const bool decides    = threadIdx.x == 0 && tiles > blocks;
    const unsigned lowest = decides ? ~load_relaxed(&scratch->progress) : ~0U;
    const int found       = reduce_tiles(tile, tile + 1);
    const bool has_found  = decides && found != first_found::none;
    if (has_found)
    {
      atomicMax(&scratch->progress, ~static_cast<unsigned>(tile));
    }
    if (tile + blocks >= tiles || __syncthreads_or(has_found || lowest < static_cast<unsigned>(tile + blocks)) != 0)
    {
      return found;
    }
  }
}

// The last block waits for the others, which have started, as stock's scan also assumes.
template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__ __launch_bounds__(Job::threads) void reduce_kernel(scratch_halves scratch, Job job,
                                                                                      Size size)
{
  using sum          = typename Job::sum;
  using block_reduce = BlockReduce<sum, Job::threads, Job::policy::BLOCK_ALGORITHM>;
  __shared__ typename Job::agent::TempStorage for_tile;
  __shared__ typename block_reduce::TempStorage for_totals;
  const int count  = size.get();
  const int tiles  = ceil_div(count, Job::tile_items);
  const int block  = static_cast<int>(blockIdx.x);
  const int thread = static_cast<int>(threadIdx.x);
  int blocks       = lesser(tiles, static_cast<int>(gridDim.x));
  int stretch      = 1; // Of tiles, for each block.
  if (!Job::stops_early && tiles > blocks)
  {
    stretch = ceil_div(tiles, blocks);
    blocks  = ceil_div(tiles, stretch);
  }
  if (block >= blocks)
  {
    scratch.zero_for_next_kernel();
    return;
  }
  const auto reduce_tiles = [&](int first, int end) {
    return typename Job::agent(for_tile, job.in, job.op, job.transform)
      .ConsumeRange(static_cast<unsigned>(first * Job::tile_items),
                    static_cast<unsigned>(end < tiles ? end * Job::tile_items : count));
  };
  sum total;
  if constexpr (Job::stops_early)
  {
    total = one_launch::search_tiles(scratch.zeroed, blocks, tiles, reduce_tiles);
  }
  else
  {
    total = reduce_tiles(block * stretch, (block + 1) * stretch);
  }
  const tile_values<sum> published{scratch.zeroed, blocks};
  if (blocks > 1 && thread == 0)
  {
    published.publish(block, total);
  }
  scratch.zero_for_next_kernel();
  if (blocks > 1)
  {
    if (block + 1 < blocks)
    {
      return;
    }
    __syncthreads(); // The first thread has published this block's own.
    for (int other = thread; other < blocks; other += Job::threads)
    {
      sum seen;
      published.await(other, seen);
      if (other == thread)
      {
        total = seen;
      }
      else
      {
        total = job.op(total, seen);
      }
    }
    total = block_reduce(for_totals).Reduce(total, job.op, lesser(blocks, Job::threads));
  }
  if (thread == 0)
  {
    job.finish(total, count);
  }
}

template <class Job>
[[nodiscard]] int reduce_blocks(int bound)
{
  return lesser(blocks_for(ceil_div(bound, Job::tile_items), reduce_blocks_per_multiprocessor),
                tile_values<typename Job::sum>::places);
}

// Where the order of combining can change a result.
enum class order_shows : unsigned char
{
  nowhere,
  in_ties, // Of an operator that chooses, and so does not quite commute.
  in_rounding
};

template <class Job, order_shows Shows>
[[nodiscard]] bool reduce_covers(int count)
{
  if (const int architecture = Shows == order_shows::in_rounding ? built_for() : 600;
      architecture < 600 || architecture >= 1000)
  {
    return false;
  }
  const int tiles = ceil_div(count, Job::tile_items);
  if constexpr (Shows == order_shows::nowhere)
  {
    return tiles == 1 || tiles <= reduce_tiles_per_multiprocessor * multiprocessors();
  }
  else
  {
    // Stock would combine a whole tile of totals in another order.
    return tiles == 1
           || (tiles < Job::tile_items && tiles <= tile_values<typename Job::sum>::places
               && tiles <= reduce_tiles_in_stock_order * multiprocessors());
  }
}

template <class Launcher, class Job, class Size>
[[nodiscard]] auto reduce(Launcher& on, const Job& job, const Size& size)
{
  const int blocks = reduce_blocks<Job>(size.bound());
  const int words  = blocks > 1 ? tile_values<typename Job::sum>::words_for(blocks) : 0;
  return on.launch(reduce_kernel<Job, Size>, {blocks, Job::threads, words}, job, size);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
