// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Function objects for the cases.

#pragma once

namespace test
{

struct is_odd
{
  __host__ __device__ bool operator()(int value) const
  {
    return value % 2 != 0;
  }
};

struct tripled
{
  __host__ __device__ int operator()(int value) const
  {
    return 3 * value;
  }
};

struct increment
{
  __host__ __device__ void operator()(int& value) const
  {
    ++value;
  }
};

struct seven
{
  __host__ __device__ int operator()() const
  {
    return 7;
  }
};

struct by_last_digit
{
  __host__ __device__ bool operator()(int left, int right) const
  {
    return left % 10 < right % 10;
  }
};

} // namespace test
