// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The collector's benchmarks that are about linked objects. `round` is one of several that a thread runs.

#pragma once

#include "memory_models.cuh"

namespace bench
{

// Of 32 bytes, with either kind of field.
template <class Memory>
struct alignas(16) link
{
  std::uint64_t value;
  std::uint64_t spare;
  field<Memory, link> next;
};

template <class Memory>
__host__ __device__ pointer<Memory, link<Memory>> random_list(const Memory& memory, int length, mixer& mix)
{
  pointer<Memory, link<Memory>> head = nullptr;
  for (int count = 0; count < length; ++count)
  {
    head = memory.template make<link<Memory>>(std::uint64_t{mix.next()}, std::uint64_t{0}, head);
  }
  return head;
}

template <class Pointer>
__host__ __device__ void add_list(Pointer node, mixer& mix)
{
  for (; node; node = node->next)
  {
    mix.add(node->value);
  }
}

// Builds a list, reverses it in place and reads it.
struct linked_list
{
  static constexpr const char* name = "linked list";
  static constexpr int rounds       = 4;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    auto rest               = random_list(memory, 16, mix);
    decltype(rest) reversed = nullptr;
    while (rest)
    {
      decltype(rest) after = rest->next;
      rest->next           = reversed;
      reversed             = cuda::std::move(rest);
      rest                 = cuda::std::move(after);
    }
    add_list(reversed, mix);
    drop_chain(memory, reversed);
  }
};

// Inserts keys into a search tree, and adds up their depths.
struct binary_tree
{
  static constexpr const char* name = "binary tree";
  static constexpr int rounds       = 4;

  template <class Memory>
  struct node
  {
    unsigned key;
    field<Memory, node> left;
    field<Memory, node> right;
  };

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    auto top = memory.template make<node<Memory>>(mix.next(), nullptr, nullptr);
    for (int count = 0; count < 11; ++count)
    {
      const unsigned key = mix.next();
      for (auto at = top;; mix.add(at->key))
      {
        auto& child = key < at->key ? at->left : at->right;
        if (!child)
        {
          child = memory.template make<node<Memory>>(key, nullptr, nullptr);
          break;
        }
        at = child;
      }
    }
    if constexpr (Memory::frees)
    {
      // Rotates left children up, so that it needs no stack.
      while (top != nullptr)
      {
        node<Memory>* const next = top->left != nullptr ? top->left : top->right;
        top->left != nullptr ? void(top->left = cuda::std::exchange(next->right, top)) : memory.drop(top);
        top = next;
      }
    }
  }
};

// Folds the constants of a basic block in SSA form, making a new instruction for each that it folds.
struct ssa_optimiser
{
  static constexpr const char* name = "SSA optimiser";
  static constexpr int rounds       = 4;

  enum class operation : unsigned char
  {
    constant,
    argument,
    add,
    multiply
  };

  template <class Memory>
  struct instruction
  {
    operation does;
    unsigned value;
    field<Memory, instruction> left;
    field<Memory, instruction> right;
    field<Memory, instruction> replacement;
  };

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    using type     = instruction<Memory>;
    using use      = pointer<Memory, type>;
    const auto all = memory.template make_vector<field<Memory, type>>(7);
    for (std::size_t index = 0; index < all->size(); ++index)
    {
      const unsigned random = mix.next();
      const auto leaf       = random % 8 == 0 ? operation::argument : operation::constant;
      const auto binary     = random % 2 == 0 ? operation::add : operation::multiply;
      (*all)[index] =
        index < 3 ? memory.template make<type>(leaf, random, nullptr, nullptr, nullptr)
                  : memory.template make<type>(binary, 0U, (*all)[(random >> 4) % index], (*all)[index - 1], nullptr);
    }
    const auto current = [](const use& value) { return value->replacement ? use(value->replacement) : value; };
    for (std::size_t index = 3; index < all->size(); ++index)
    {
      const use at    = (*all)[index];
      const use left  = current(at->left);
      const use right = current(at->right);
      at->left        = left;
      at->right       = right;
      if (left->does == operation::constant && right->does == operation::constant)
      {
        const unsigned folded = at->does == operation::add ? left->value + right->value : left->value * right->value;
        at->replacement       = memory.template make<type>(operation::constant, folded, nullptr, nullptr, nullptr);
      }
    }
    mix.add(current(all->back())->value);
    if constexpr (Memory::frees)
    {
      for (type* each : *all)
      {
        each->replacement != nullptr ? memory.drop(each->replacement) : void();
        memory.drop(each);
      }
    }
    memory.drop(all);
  }
};

// A filter and a map over a stream, each of which makes a new one.
struct stream_queries
{
  static constexpr const char* name = "stream queries";
  static constexpr int rounds       = 4;

  template <class Memory, class Keep, class Map>
  __host__ __device__ static pointer<Memory, link<Memory>>
  query(const Memory& memory, const pointer<Memory, link<Memory>>& source, Keep keep, Map map)
  {
    pointer<Memory, link<Memory>> result = nullptr;
    for (auto item = source; item; item = item->next)
    {
      if (keep(item->value))
      {
        result = memory.template make<link<Memory>>(map(item->value), std::uint64_t{0}, result);
      }
    }
    drop_chain(memory, source);
    return result;
  }

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    auto items = random_list(memory, 8, mix);
    items      = query(
      memory, items, [](std::uint64_t value) { return value % 4 != 0; }, [](std::uint64_t value) { return value; });
    items = query(
      memory, items, [](std::uint64_t /*value*/) { return true; }, [](std::uint64_t value) { return value * value; });
    add_list(items, mix);
    drop_chain(memory, items);
  }
};

} // namespace bench
