// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Element types, operators and random values that show up a wrong order.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <random>

namespace test
{

// Composition does not commute.
struct affine
{
  unsigned factor;
  unsigned offset;
};

struct compose
{
  __host__ __device__ affine operator()(const affine& first, const affine& then) const
  {
    return {first.factor * then.factor, (first.offset * then.factor) + then.offset};
  }
};

template <std::size_t Size>
struct bytes
{
  unsigned char at[Size]; // NOLINT(modernize-avoid-c-arrays): device code uses it.
};

// It does not commute either: the first byte is the earlier one's.
struct add_bytes
{
  template <std::size_t Size>
  __host__ __device__ bytes<Size> operator()(bytes<Size> earlier, const bytes<Size>& later) const
  {
    for (std::size_t index = 1; index < Size; ++index)
    {
      earlier.at[index] = static_cast<unsigned char>(earlier.at[index] + later.at[index]);
    }
    return earlier;
  }
};

template <class T>
__host__ __device__ unsigned low_byte(const T& value)
{
  return *reinterpret_cast<const unsigned char*>(&value);
}

struct is_wanted
{
  template <class T>
  __host__ __device__ bool operator()(const T& value) const
  {
    return (low_byte(value) & 6U) != 0;
  }
};

// Coarser than equality, so that it shows which of a run's keys is kept.
struct is_alike
{
  template <class T>
  __host__ __device__ bool operator()(const T& one, const T& other) const
  {
    return low_byte(one) / 2 == low_byte(other) / 2;
  }
};

enum class values : unsigned char
{
  any_bits,
  moderate, // Floating-point numbers of both signs and many sizes, which sum without overflow.
  whole // So few and small that floating-point sums are exact.
};

template <class T>
T random_value(std::mt19937_64& random, values kind, unsigned long long varying_bits)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    if (kind != values::any_bits)
    {
      const auto whole = static_cast<T>(static_cast<int>(random() % 2001) - 1000);
      return kind == values::whole ? std::fmod(whole, T{3}) + 0 : std::ldexp(whole / 7, static_cast<int>(random() % 9));
    }
  }
  std::array<unsigned long long, (sizeof(T) + 7) / 8> words{};
  std::generate(words.begin(), words.end(), [&] { return random() & varying_bits; });
  T value;
  std::memcpy(static_cast<void*>(&value), words.data(), sizeof(T));
  if constexpr (std::is_same_v<T, affine>)
  {
    value.factor |= 1U; // Or a product would soon be 0, whatever its order.
  }
  return value;
}

} // namespace test
