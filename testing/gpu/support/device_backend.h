// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Device memory for attached allocators. It overwrites each block as it is freed, which exposes a use after the free.

#pragma once

#include "check.h"
#include "support/allocators.h"

namespace test
{

class device_backend final : public backend
{
public:
  void* allocate(std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    return stream ? pool_.allocate(*stream, bytes) : pool_.allocate_sync(bytes);
  }

  void deallocate(void* address, std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    if (stream)
    {
      check(cudaMemsetAsync(address, 0xCD, bytes, *stream));
      pool_.deallocate(*stream, address, bytes);
    }
    else
    {
      pool_.deallocate_sync(address, bytes); // Waits, as cudaFree does.
    }
  }

private:
  cuda::mr::stream_pool_ref pool_ = cuda::mr::default_stream_pool(0);
};

} // namespace test
