// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A kernel that leaves other work one multiprocessor.

#pragma once

#include "handles.h"

#include <cuda/std/chrono>

#include <new>

namespace test
{

struct hog_flags
{
  volatile int started;
  volatile int released;
  volatile int gave_up;
};

template <class = void>
__global__ void __launch_bounds__(1024) occupy(hog_flags* flags)
{
  using clock         = cuda::std::chrono::system_clock;
  const auto deadline = clock::now() + cuda::std::chrono::seconds{20};
  if (threadIdx.x == 0)
  {
    if (blockIdx.x + 1 == gridDim.x)
    {
      flags->started = 1;
    }
    while (flags->released == 0 && clock::now() < deadline)
    {
      __nanosleep(100'000);
    }
    if (flags->released == 0)
    {
      flags->gave_up = 1;
    }
  }
  __syncthreads();
}

inline int multiprocessors()
{
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

// Runs while this lives, or until its deadline.
class hog
{
public:
  hog()
  {
    int all_shared = 0;
    check(cudaDeviceGetAttribute(&all_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    check(cudaFuncSetAttribute(occupy<>, cudaFuncAttributeMaxDynamicSharedMemorySize, all_shared));
    check(cudaMallocHost(&flags_, sizeof(hog_flags)));
    new (flags_) hog_flags{};
    occupy<>
      <<<static_cast<unsigned>(multiprocessors() - 1), 1024, static_cast<std::size_t>(all_shared), stream_.get()>>>(
        flags_);
    while (flags_->started == 0 && cudaStreamQuery(stream_.get()) == cudaErrorNotReady)
    {
    }
  }

  ~hog()
  {
    flags_->released = 1;
    cudaStreamSynchronize(stream_.get());
    cudaFreeHost(flags_);
  }

  hog(const hog&)            = delete;
  hog& operator=(const hog&) = delete;

  [[nodiscard]] bool is_running() const
  {
    return flags_->started != 0 && flags_->gave_up == 0;
  }

private:
  stream_owner stream_ = make_stream();
  hog_flags* flags_    = nullptr;
};

} // namespace test
