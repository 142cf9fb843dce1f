// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// SELECT shop, SUM(amount) FROM sales WHERE amount > AVG(amount) GROUP BY shop, and then the best of those shops. The
// whole query is one graph, and the host waits once.

#include <thrust/iterator/zip_iterator.h>
#include <thrust/system/cuda/deferred.h>

#include <cuda/stream_pool>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <vector>

namespace
{

namespace deferred = thrust::cuda::deferred;
using thrust::cuda::deferred_range;
using thrust::cuda::device_value;
using thrust::cuda::stream_vector;

constexpr int most_sales = 1 << 20;
constexpr int most_shops = 1000;

// It reads two values that are only on the device.
struct is_above_average
{
  const long long* total;
  const int* count;

  __device__ bool operator()(int amount) const
  {
    return static_cast<long long>(amount) * *count > *total;
  }
};

struct query
{
  cudaStream_t stream;
  stream_vector<int> shops;
  stream_vector<int> amounts;
  stream_vector<int> large_shops{most_sales, thrust::cuda::no_init, stream};
  stream_vector<int> large_amounts{most_sales, thrust::cuda::no_init, stream};
  stream_vector<int> names{most_shops, thrust::cuda::no_init, stream};
  stream_vector<int> sums{most_shops, thrust::cuda::no_init, stream};
  device_value<long long> total{stream};
  device_value<int> sales{stream};
  device_value<int> large{stream};
  device_value<int> groups{stream};
  device_value<int> best{stream};

  void queue(cuda::mr::workspace& storage)
  {
    const auto policy = thrust::cuda::par_nosync(storage).on(stream);
    const deferred_range rows{thrust::make_zip_iterator(shops.begin(), amounts.begin()), most_sales, sales.data()};
    const deferred_range large_rows{thrust::make_zip_iterator(large_shops.begin(), large_amounts.begin()), most_sales,
                                    large.data()};
    const deferred_range keys{large_shops, large.data()};
    const deferred_range group_sums{sums, groups.data()};

    deferred::reduce(policy, deferred_range{amounts, sales.data()}, total.data());
    deferred::copy_if(policy, rows, amounts, large_rows, is_above_average{total.data(), sales.data()});
    deferred::sort_by_key(policy, keys, large_amounts);
    deferred::reduce_by_key(policy, keys, large_amounts, names, group_sums);
    deferred::max_element(policy, group_sums, best.data());
    deferred::gather(policy, deferred_range{best.data(), 1}, names, best.data());
  }
};

long best_on_host(const std::vector<int>& shops, const std::vector<int>& amounts, int count)
{
  const long long total = std::accumulate(amounts.begin(), amounts.begin() + count, 0LL);
  std::vector<int> sums(most_shops);
  for (int sale = 0; sale < count; ++sale)
  {
    sums[shops[sale]] += static_cast<long long>(amounts[sale]) * count > total ? amounts[sale] : 0;
  }
  return std::max_element(sums.begin(), sums.end()) - sums.begin();
}

} // namespace

int main()
try
{
  cudaStream_t stream = nullptr;
  if (const cudaError_t status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking); status != cudaSuccess)
  {
    std::printf("No usable GPU (%s).\n", cudaGetErrorName(status));
    return 77; // What test runners take for "skipped".
  }
  std::mt19937 random{std::random_device{}()};
  std::vector<int> shops(most_sales);
  std::vector<int> amounts(most_sales);
  std::generate(shops.begin(), shops.end(), [&] { return static_cast<int>(random() % most_shops); });
  std::generate(amounts.begin(), amounts.end(), [&] { return static_cast<int>(random() % 100); });
  query best_shop{stream, {shops.begin(), shops.end(), stream}, {amounts.begin(), amounts.end(), stream}};

  cuda::mr::workspace storage{
    cuda::mr::workspace::measure([&](cuda::mr::workspace& meter) { best_shop.queue(meter); })};
  cudaGraph_t graph          = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  best_shop.queue(storage);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);

  bool right = cudaGetLastError() == cudaSuccess;
  for (const int count : {most_sales, 5000, 300'000})
  {
    best_shop.sales.set(count);
    cudaGraphLaunch(executable, stream);
    const int best = best_shop.best.get();
    right          = right && best == best_on_host(shops, amounts, count) && best_shop.groups.get() <= most_shops;
    std::printf("Of %7d sales, shop %3d has the most in large ones: %s\n", count, best, right ? "correct" : "WRONG");
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  return right ? 0 : 1;
}
catch (const std::exception& error)
{
  std::fprintf(stderr, "query: %s\n", error.what());
  return 1;
}
