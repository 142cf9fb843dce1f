// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Finds the shop with the highest sales, as one writes it for stock Thrust. On cccl-async, run it with
// CCCL_ASYNC_SCOPE=all.

#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <random>
#include <vector>

namespace
{

constexpr std::size_t sales = 1 << 20;
constexpr int shop_count    = 1000;
constexpr int repeats       = 200;

#ifdef CCCL_ASYNC_VERSION
constexpr const char* library = "cccl-async";
#else
constexpr const char* library = "stock CCCL";
#endif

int best_shop(thrust::device_vector<int> shops, thrust::device_vector<int> amounts)
{
  thrust::sort_by_key(shops.begin(), shops.end(), amounts.begin());
  thrust::device_vector<int> names(shops.size());
  thrust::device_vector<int> totals(shops.size());
  const auto ends = thrust::reduce_by_key(shops.begin(), shops.end(), amounts.begin(), names.begin(), totals.begin());
  return names[thrust::max_element(totals.begin(), ends.second) - totals.begin()];
}

} // namespace

int main()
try
{
  if (const cudaError_t status = cudaFree(nullptr); status != cudaSuccess)
  {
    std::printf("No usable GPU (%s), so the examples were built but not run.\n", cudaGetErrorName(status));
    return 77; // What test runners take for "skipped".
  }
  std::mt19937 random{std::random_device{}()};
  std::vector<int> shops(sales);
  std::vector<int> amounts(sales);
  std::vector<int> totals(shop_count);
  for (std::size_t sale = 0; sale < sales; ++sale)
  {
    shops[sale]   = static_cast<int>(random() % shop_count);
    amounts[sale] = static_cast<int>(random() % 100);
    totals[shops[sale]] += amounts[sale];
  }
  const auto expected = std::max_element(totals.begin(), totals.end()) - totals.begin();

  const thrust::device_vector<int> shops_on_device   = shops;
  const thrust::device_vector<int> amounts_on_device = amounts;
  bool right       = best_shop(shops_on_device, amounts_on_device) == expected; // Loads the kernels.
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < repeats; ++done)
  {
    right = best_shop(shops_on_device, amounts_on_device) == expected && right;
  }
  const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%16s: %7.1f us to group %zu sales, result %s\n", library, elapsed.count() / repeats, sales,
              right ? "correct" : "WRONG");
  return right ? 0 : 1;
}
catch (const std::exception& error)
{
  std::fprintf(stderr, "%s: %s\n", library, error.what());
  return 1;
}
