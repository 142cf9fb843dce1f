// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gate.h"

#include "check.h"

#include <cuda/atomic>
#include <cuda/std/chrono>

#include <new>

namespace test
{

struct gate::flags
{
  cuda::atomic<bool, cuda::thread_scope_system> opened{false};
  cuda::atomic<bool, cuda::thread_scope_system> passed{false};
};

namespace
{

__global__ void hold(gate::flags* flags, long long milliseconds)
{
  using clock         = cuda::std::chrono::system_clock;
  const auto deadline = clock::now() + cuda::std::chrono::milliseconds{milliseconds};
  while (!flags->opened.load() && clock::now() < deadline)
  {
    __nanosleep(1000);
  }
  flags->passed.store(true);
}

} // namespace

// The flags are never freed: cudaFreeHost would wait for every other gate.
gate::gate(cudaStream_t stream, std::chrono::milliseconds deadline)
{
  void* storage = nullptr;
  check(cudaMallocHost(&storage, sizeof(flags)));
  flags_ = new (storage) flags;
  hold<<<1, 1, 0, stream>>>(flags_, deadline.count());
  check(cudaGetLastError());
}

gate::~gate()
{
  open();
}

bool gate::is_shut() const
{
  return !flags_->opened.load() && !flags_->passed.load();
}

void gate::open()
{
  flags_->opened.store(true);
}

} // namespace test
