// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The collector's benchmarks that are about arrays. `round` is one of several that a thread runs.

#pragma once

#include "memory_models.cuh"

namespace bench
{

struct array_expansion
{
  static constexpr const char* name = "array expansion";
  static constexpr int rounds       = 6;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    const auto numbers = memory.template make_vector<unsigned>();
    for (unsigned count = 40 + mix.next() % 24; count != 0; --count)
    {
      numbers->push_back(mix.next());
    }
    mix.add((*numbers)[mix.next() % numbers->size()]);
    memory.drop(numbers);
  }
};

struct array_features
{
  static constexpr const char* name = "array features";
  static constexpr int rounds       = 8;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    const auto numbers = memory.template make_vector<unsigned>(3);
    for (int step = 0; step < 8; ++step)
    {
      numbers->push_back(mix.next());
      numbers->insert(numbers->begin(), mix.next());
      const unsigned value = mix.next();
      numbers->insert(numbers->begin() + value % numbers->size(), value);
      numbers->erase(numbers->begin() + mix.next() % numbers->size());
    }
    numbers->pop_back();
    numbers->resize(40);
    for (const unsigned number : *numbers)
    {
      mix.add(number);
    }
    memory.drop(numbers);
  }
};

// Sums pairs into a new array until one number is left.
struct array_reduction
{
  static constexpr const char* name = "array reduction";
  static constexpr int rounds       = 4;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    auto level = memory.template make_vector<unsigned>(32);
    for (unsigned& number : *level)
    {
      number = mix.next();
    }
    while (level->size() > 1)
    {
      const auto sums = memory.template make_vector<unsigned>(level->size() / 2);
      for (std::size_t index = 0; index < sums->size(); ++index)
      {
        (*sums)[index] = (*level)[2 * index] + (*level)[2 * index + 1];
      }
      memory.drop(level);
      level = sums;
    }
    mix.add(level->front());
    memory.drop(level);
  }
};

// Pascal's triangle, as an array of references to rows.
struct arrays
{
  static constexpr const char* name = "arrays";
  static constexpr int rounds       = 4;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    using row_type  = vector<Memory, unsigned>;
    const auto rows = memory.template make_vector<field<Memory, row_type>>(4);
    for (std::size_t size = 1; size <= rows->size(); ++size)
    {
      const auto row = memory.template make_vector<unsigned>(size);
      row->front() = row->back() = mix.next();
      for (std::size_t index = 1; index + 1 < size; ++index)
      {
        const pointer<Memory, row_type> above = (*rows)[size - 2];
        (*row)[index]                         = (*above)[index - 1] + (*above)[index];
      }
      mix.add((*row)[size / 2]);
      (*rows)[size - 1] = row;
    }
    for (const auto& row : *rows)
    {
      memory.drop(row);
    }
    memory.drop(rows);
  }
};

// A sieve of Eratosthenes, in bits that are appended as they are reached.
struct bit_vector
{
  static constexpr const char* name = "bit vector";
  static constexpr int rounds       = 12;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    const unsigned limit = 600 + mix.next() % 400;
    const auto words     = memory.template make_vector<unsigned>();
    for (unsigned factor = 2; factor < 8; ++factor)
    {
      for (unsigned multiple = factor * factor; multiple < limit; multiple += factor)
      {
        if (multiple / 32 == words->size())
        {
          words->push_back(0U);
        }
        (*words)[multiple / 32] |= 1U << (multiple % 32);
      }
    }
    for (const unsigned word : *words)
    {
      mix.add(word);
    }
    memory.drop(words);
  }
};

// A power of a 6 by 6 matrix, with a new one for each product.
struct matrix
{
  static constexpr const char* name = "matrix";
  static constexpr int rounds       = 2;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    constexpr std::size_t side = 6;
    auto power                 = memory.template make_vector<unsigned>(side * side);
    for (unsigned& entry : *power)
    {
      entry = mix.next();
    }
    for (int squaring = 0; squaring < 5; ++squaring)
    {
      const auto product = memory.template make_vector<unsigned>(side * side);
      for (std::size_t entry = 0; entry < side * side; ++entry)
      {
        unsigned sum = 0;
        for (std::size_t inner = 0; inner < side; ++inner)
        {
          sum += (*power)[entry / side * side + inner] * (*power)[inner * side + entry % side];
        }
        (*product)[entry] = sum;
      }
      memory.drop(power);
      power = product;
    }
    mix.add(power->front() + power->back());
    memory.drop(power);
  }
};

// Small arrays of a fixed size, each boxed, in a recurrence.
struct static_arrays
{
  static constexpr const char* name = "static arrays";
  static constexpr int rounds       = 2;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    using fixed = cuda::std::array<unsigned, 16>;
    auto last   = memory.template make<fixed>();
    for (int step = 0; step < 16; ++step)
    {
      const auto next = memory.template make<fixed>();
      for (std::size_t index = 0; index < 16; ++index)
      {
        (*next)[index] = 3 * (*last)[(index + 1) % 16] + mix.next();
      }
      memory.drop(last);
      last = next;
    }
    mix.add(last->front());
    memory.drop(last);
  }
};

// Four genomes. The two fittest breed, and their child replaces the least fit.
struct genetic_algorithm
{
  static constexpr const char* name = "genetic algorithm";
  static constexpr int rounds       = 1;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    using genome = vector<Memory, unsigned char>;
    cuda::std::array<pointer<Memory, genome>, 4> ranked{};
    cuda::std::array<unsigned, 4> fitness{};
    for (std::size_t birth = 0; birth < 24; ++birth)
    {
      const auto child = memory.template make_vector<unsigned char>(32);
      unsigned score   = 0;
      for (std::size_t gene = 0; gene < 32; ++gene)
      {
        const unsigned random = mix.next();
        (*child)[gene] =
          birth < 4 || random % 8 == 0 ? static_cast<unsigned char>(random >> 8) : (*ranked[random % 2])[gene];
        score += (*child)[gene];
      }
      std::size_t place = birth < 4 ? birth : 3;
      if (birth >= 4)
      {
        memory.drop(ranked[place]);
      }
      for (; place != 0 && fitness[place - 1] < score; --place)
      {
        ranked[place]  = cuda::std::move(ranked[place - 1]);
        fitness[place] = fitness[place - 1];
      }
      ranked[place]  = child;
      fitness[place] = score;
    }
    mix.add(fitness[0]);
    for (const auto& each : ranked)
    {
      memory.drop(each);
    }
  }
};

} // namespace bench
