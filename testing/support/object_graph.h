// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Random changes to a graph of objects, made alike to collected objects and to a model that frees nothing.

#pragma once

#include "blocks.h"

#include <cuda/gc>

#include <deque>
#include <set>

namespace test
{

inline constexpr unsigned graph_variables = 6;

template <template <class> class Field>
struct graph_node
{
  _CCCL_HOST_DEVICE explicit graph_node(unsigned number)
      : id(number)
  {}

  unsigned id;
  cuda::std::array<Field<graph_node>, 2> edges{};
};

using collected_node = graph_node<cuda::gc::member>;
using collected_ends = cuda::gc::array<cuda::gc::member<collected_node>>;

// `Pointer` is a local pointer, and `make(id)` gives one. The sum covers every node that a step has come to.
template <class Pointer, class Make, class Ends>
_CCCL_HOST_DEVICE std::uint64_t change_graph(std::uint64_t seed, unsigned steps, Make make, Ends&& ends,
                                             std::size_t first)
{
  cuda::std::array<Pointer, graph_variables> variables{};
  for (unsigned index = 0; index < graph_variables; ++index)
  {
    variables[index]    = ends[first + index];
    ends[first + index] = nullptr;
  }
  std::uint64_t sum = 0;
  for (unsigned step = 0; step < steps; ++step)
  {
    const std::uint64_t random = hashed(hashed(seed) + step);
    Pointer& a                 = variables[(random >> 8) % graph_variables];
    Pointer& b                 = variables[(random >> 16) % graph_variables];
    const auto edge            = (random >> 24) % 2;
    const auto other_edge      = (random >> 25) % 2;
    switch (a && b ? random % 8 : 0)
    {
      case 0:
      case 1:
      case 2:
      {
        const Pointer made = make(step + 1);
        made->edges[edge]  = a;
        a                  = made;
        break;
      }
      case 3:
        a->edges[edge] = b;
        break;
      case 4:
        a->edges[edge] = b->edges[other_edge];
        break;
      case 5:
        a = b->edges[edge] ? Pointer(b->edges[edge]) : b;
        break;
      case 6:
      { // Leaves the only pointer to a subgraph in a root, and then in another object.
        const Pointer cut    = a->edges[edge];
        a->edges[edge]       = nullptr;
        b->edges[other_edge] = cut;
        break;
      }
      default:
        sum += b->edges[0] && b->edges[0]->edges[1] ? b->edges[0]->edges[1]->id : 0;
    }
    sum = sum * 31 + a->id;
  }
  for (unsigned index = 0; index < graph_variables; ++index)
  {
    ends[first + index] = variables[index];
  }
  return sum;
}

// Takes the thread's variables from `ends`, and leaves them there.
_CCCL_HOST_DEVICE inline std::uint64_t
change_collected_graph(cuda::gc::heap_ref heap,
                       cuda::gc::root<collected_ends> ends, // NOLINT(performance-unnecessary-value-param)
                       unsigned thread, std::uint64_t seed, unsigned steps)
{
  const auto make = [=](unsigned id) { return heap.make<collected_node>(id); };
  return change_graph<cuda::gc::root<collected_node>>(seed + thread, steps, make, *ends,
                                                      std::size_t{thread} * graph_variables);
}

class graph_model
{
public:
  explicit graph_model(unsigned threads)
      : ends_(std::size_t{threads} * graph_variables)
  {}

  std::vector<std::uint64_t> change(std::uint64_t seed, unsigned steps)
  {
    std::vector<std::uint64_t> sums;
    for (std::size_t first = 0; first < ends_.size(); first += graph_variables)
    {
      std::vector<node>& own = nodes_.emplace_back(steps, node{0});
      sums.push_back(change_graph<node*>(seed + sums.size(), steps, maker{own.data()}, ends_.data(), first));
    }
    return sums;
  }

  [[nodiscard]] std::size_t reachable() const
  {
    std::set<const node*> seen{nullptr};
    for (std::vector<node*> pending = ends_; !pending.empty();)
    {
      const node* const next = pending.back();
      pending.pop_back();
      if (seen.insert(next).second)
      {
        pending.insert(pending.end(), next->edges.begin(), next->edges.end());
      }
    }
    return seen.size() - 1;
  }

private:
  template <class T>
  using plain = T*;
  using node  = graph_node<plain>;

  struct maker
  {
    _CCCL_HOST_DEVICE node* operator()(unsigned id) const
    {
      room[id - 1].id = id;
      return room + id - 1;
    }

    node* room;
  };

  std::deque<std::vector<node>> nodes_;
  std::vector<node*> ends_;
};

struct list_node
{
  std::uint64_t value;
  cuda::gc::member<list_node> next;
};

// Of the values from `length` down to 1.
_CCCL_HOST_DEVICE inline cuda::gc::root<list_node> make_list(cuda::gc::heap_ref heap, std::uint64_t length)
{
  cuda::gc::root<list_node> head;
  for (std::uint64_t value = 1; value <= length; ++value)
  {
    head = heap.make<list_node>(value, head);
  }
  return head;
}

_CCCL_HOST_DEVICE inline bool is_list_of(cuda::gc::root<list_node> node, std::uint64_t length)
{
  for (; node && node->value == length; node = node->next)
  {
    --length;
  }
  return !node && length == 0;
}

// Changes arrays of values, of references and of arrays alike, and says whether they still agree.
_CCCL_HOST_DEVICE inline bool arrays_agree(cuda::gc::heap_ref heap, std::uint64_t seed, unsigned steps,
                                           std::uint64_t& sum)
{
  using cuda::gc::array;
  const auto values = heap.make<array<unsigned>>(heap);
  const auto boxes  = heap.make<array<cuda::gc::member<unsigned>>>(heap);
  const auto rows   = heap.make<array<array<unsigned>>>(heap);
  for (unsigned step = 0; step < steps; ++step)
  {
    const std::uint64_t random = hashed(hashed(seed) + step);
    const std::size_t place    = (random >> 8) % (values->size() + 1);
    const std::size_t end      = place + (place < values->size() ? 1 : 0);
    const auto change          = [&](auto& elements, auto&&... fresh) {
      switch (values->size() < 2 ? 0 : random % 8)
      {
        case 0:
        case 1:
          elements.push_back(fresh...);
          break;
        case 2:
        case 3:
          elements.push_front(fresh...);
          break;
        case 4:
          elements.insert(elements.begin() + place, fresh...);
          break;
        case 5:
          elements.erase(elements.begin() + place, elements.begin() + end);
          break;
        default:
          random % 8 == 6 ? elements.pop_front() : elements.pop_back();
      }
    };
    change(*boxes, heap.make<unsigned>(step));
    change(*rows, heap, std::size_t{2}, step);
    change(*values, step);
  }
  bool agree = boxes->size() == values->size() && rows->size() == values->size();
  for (std::size_t index = 0; agree && index < values->size(); ++index)
  {
    agree = *boxes[index].address() == values[index] && rows[index][1] == values[index];
    sum   = sum * 31 + values[index];
  }
  return agree;
}

} // namespace test
