// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What compiles with stock CCCL compiles with ours, and the attached policies keep their types.
//
// RUN: %{bare-nvcc} -std=c++17 -I%{stock-libcudacxx} -I%{stock-cub} -I%{stock-thrust} -c %s -o %t.o
// RUN: %{nvcc} -c %s -o %t.o

#include <thrust/device_malloc_allocator.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/new.h>
#include <thrust/reduce.h>

#include <memory>

template <class Allocator>
using attached = thrust::detail::execute_with_allocator<Allocator, thrust::cuda_cub::execute_on_stream_nosync_base>;

using allocator = thrust::device_malloc_allocator<char>;
extern allocator lvalue;
extern thrust::mr::new_delete_resource resource;

static_assert(std::is_same_v<decltype(thrust::cuda::par_nosync(allocator{})), attached<allocator>>);
static_assert(std::is_same_v<decltype(thrust::cuda::par_nosync(lvalue).on(nullptr)), attached<allocator&>>);
static_assert(sizeof(attached<allocator&>) == 2 * sizeof(void*));
static_assert(
  std::is_same_v<decltype(thrust::cuda::par_nosync(&resource).get_allocator().resource()), decltype(&resource)>);

// Lookup by argument finds nothing that it does not find with stock.
namespace app
{
struct total
{
  int value;
};

struct add
{
  __host__ __device__ total operator()(total left, total right) const
  {
    return {left.value + right.value};
  }
};

template <class Reader>
bool get_value(Reader& reader, total* read);

total sum(const total* first, const total* last)
{
  return thrust::reduce(thrust::device, first, last, total{}, add{});
}
} // namespace app

// Our public traits are declared only by their own header, so they clash with nothing here.
namespace both_namespaces
{
using namespace std;
using namespace thrust;
static_assert(sizeof(allocator_traits<std::allocator<int>>::value_type) == sizeof(int));
} // namespace both_namespaces

// The template behind the CUDA resources takes any pair of functions, and raw pointers.
cudaError_t quiet_free(void* address);
thrust::system::cuda::detail::cuda_memory_resource<cudaMalloc, quiet_free, void*> with_own_free;
thrust::system::cuda::detail::cuda_memory_resource<cudaMalloc, cudaFree, void*> with_raw_pointers;
