// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A large graph of objects of every kind of size, whose edges follow from a seed, and the model of what it reaches.

#pragma once

#include "blocks.h"

#include <cuda/gc>

#include <vector>

namespace test
{

// Edges are raw pointers to any byte of their targets.
struct graph_plan
{
  using table = cuda::gc::array<void*>;

  static constexpr unsigned edges   = 3;
  static constexpr unsigned no_node = UINT32_MAX;

  unsigned nodes;
  // 0 gives edges to anywhere, and so a wide front. Otherwise nodes form that many chains, in a scattered order, with
  // edges back and to leaves. Every third chain is garbage.
  unsigned chains;
  std::uint64_t seed;

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned words_of(unsigned node) const
  {
    const std::uint64_t random = hashed(hashed(~seed) + node) % 512;
    const unsigned small       = random < 8 ? 100 : 4;
    return random == 0 ? 2500 : small;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool is_root(unsigned node) const
  {
    return chains == 0 ? node % 64 == 0 : node < chains && node % 3 != 1;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned target(unsigned node, unsigned edge) const
  {
    const std::uint64_t random = hashed(hashed(seed) + std::uint64_t{edges} * node + edge);
    if (chains == 0)
    {
      return random % 3 != 0 ? static_cast<unsigned>(random >> 8) % nodes : no_node;
    }
    const unsigned linked = nodes / 2;
    const unsigned ahead  = node + chains < linked ? node + chains : no_node;
    const unsigned behind = node >= chains && random % 2 == 0 ? node - chains : no_node;
    const unsigned leaf   = random % 4 == 0 ? node + linked : no_node;
    return node >= linked ? no_node : cuda::std::array<unsigned, edges>{leaf, behind, ahead}[edge];
  }

  // Three steps, each for every index. The table then holds the roots alone.
  _CCCL_HOST_DEVICE void build(unsigned step, cuda::gc::heap_ref heap, table& all, unsigned index) const
  {
    if (step == 0)
    {
      make(heap, all, index);
    }
    else if (step == 1)
    {
      link(all, index);
    }
    else if (!is_root(index))
    {
      all[index] = nullptr;
    }
  }

  _CCCL_HOST_DEVICE void make(cuda::gc::heap_ref heap, table& all, unsigned index) const
  {
    const auto node = static_cast<unsigned>(std::uint64_t{index} * 2654435761U % nodes); // A prime.
    if (words_of(node) == 2500)
    {
      keep(heap.make<cuda::std::array<void*, 2500>>(), all[node]);
    }
    else if (words_of(node) == 100)
    {
      keep(heap.make<cuda::std::array<void*, 100>>(), all[node]);
    }
    else
    {
      keep(heap.make<cuda::std::array<void*, 4>>(), all[node]);
    }
  }

  _CCCL_HOST_DEVICE void link(table& all, unsigned node) const
  {
    for (unsigned edge = 0; edge < edges; ++edge)
    {
      if (const unsigned to = target(node, edge); to != no_node)
      {
        static_cast<void**>(all[node])[(words_of(node) - 1) * edge / (edges - 1)] =
          static_cast<char*>(all[to]) + hashed(node) % (words_of(to) * sizeof(void*));
      }
    }
  }

  // With the table and its storage.
  [[nodiscard]] std::size_t reachable() const
  {
    std::vector<bool> is_seen(nodes);
    std::vector<unsigned> seen;
    const auto see = [&](unsigned node) {
      if (node != no_node && !is_seen[node])
      {
        is_seen[node] = true;
        seen.push_back(node);
      }
    };
    for (unsigned node = 0; node < nodes; ++node)
    {
      see(is_root(node) ? node : no_node);
    }
    for (std::size_t step = 0; step < seen.size() * edges; ++step)
    {
      see(target(seen[step / edges], static_cast<unsigned>(step % edges)));
    }
    return seen.size() + 2;
  }

private:
  template <class Root>
  _CCCL_HOST_DEVICE static void keep(const Root& made, void*& place)
  {
    place = made.get();
  }
};

} // namespace test
