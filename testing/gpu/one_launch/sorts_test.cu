// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sorts give stock's order in one launch: of equal keys, of the two zeroes and of NaNs too.

#include "against_stock.cuh"

#include <thrust/sort.h>

#include <cuda_fp16.h>

namespace test
{
namespace
{

class OneLaunchSort : public OneLaunch
{
protected:
  // Below the least, stock's one block may do it.
  static constexpr expectation sorting{values::any_bits, 9001};

  template <class Key, class Compare>
  void expect_keys_as_stock(Compare compare)
  {
    expect_as_stock<Key>(
      [=](auto on, auto r) {
        thrust::sort(on, r.in, r.end, compare);
        return 0;
      },
      sorting);
  }

  template <class Key, class Value = Key, class Compare>
  void expect_pairs_as_stock(Compare compare)
  {
    // A column has room for the wider type, and the random bytes of `more` serve as values.
    expect_as_stock<Key, Value>(
      [=](auto on, auto r) {
        thrust::stable_sort_by_key(on, r.in, r.end, reinterpret_cast<Value*>(r.more), compare);
        return 0;
      },
      sorting);
  }
};

TEST_F(OneLaunchSort, Keys)
{
  expect_keys_as_stock<unsigned>(cuda::std::less<unsigned>{});
  expect_keys_as_stock<signed char>(cuda::std::greater<>{});
}

TEST_F(OneLaunchSort, FloatingPointKeys)
{
  expect_keys_as_stock<double>(cuda::std::greater<double>{});
  expect_keys_as_stock<__half>(cuda::std::less<>{});
  expect_pairs_as_stock<float>(cuda::std::less<>{});
  expect_pairs_as_stock<float>(cuda::std::greater<>{});
}

TEST_F(OneLaunchSort, Pairs)
{
  expect_pairs_as_stock<long long, bytes<12>>(cuda::std::less<>{});
}

} // namespace
} // namespace test
