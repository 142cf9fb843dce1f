// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.cuh"

#ifdef CCCL_ASYNC_VERSION
#  error "This file must be built on stock CCCL."
#endif

namespace bench
{
namespace
{

struct attached_allocator
{
  using value_type = char;

  [[nodiscard]] char* allocate(std::size_t bytes) const
  {
    return static_cast<char*>(from->allocate(*on, bytes));
  }

  void deallocate(char* address, std::size_t bytes) const
  {
    from->deallocate(*on, address, bytes);
  }

  storage* from;
  const lane* on;
};

} // namespace

void call_stock_par(algorithm what, lane& on)
{
  call(thrust::cuda::par.on(on.stream), what, on);
}

void call_stock_nosync(algorithm what, lane& on)
{
  call(thrust::cuda::par_nosync.on(on.stream), what, on);
}

void call_stock_nosync(algorithm what, lane& on, storage& attached)
{
  call(thrust::cuda::par_nosync(attached_allocator{&attached, &on}).on(on.stream), what, on);
}

} // namespace bench
