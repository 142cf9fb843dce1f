// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime_spy.h"

#include <cuda_runtime_api.h>

namespace test
{
namespace
{

std::atomic<runtime_spy*> active{nullptr};

bool is_pageable(const void* address)
{
  cudaPointerAttributes found{};
  return cudaPointerGetAttributes(&found, address) == cudaSuccess && found.type == cudaMemoryTypeUnregistered;
}

} // namespace

runtime_spy::runtime_spy()
{
  active = this;
}

runtime_spy::~runtime_spy()
{
  active = nullptr;
}

} // namespace test

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
extern "C" {

decltype(cudaStreamSynchronize) __real_cudaStreamSynchronize;
decltype(cudaMemcpyAsync) __real_cudaMemcpyAsync;
decltype(cudaHostAlloc) __real_cudaHostAlloc;

cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t stream)
{
  if (test::runtime_spy* const spy = test::active)
  {
    ++spy->waits;
    if (spy->fails_next_wait.exchange(false))
    {
      return cudaErrorUnknown;
    }
  }
  return __real_cudaStreamSynchronize(stream);
}

cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
{
  if (test::runtime_spy* const spy = test::active)
  {
    ++spy->copies;
    spy->copies_to_pageable_memory += test::is_pageable(to) ? 1 : 0;
  }
  return __real_cudaMemcpyAsync(to, from, bytes, kind, stream);
}

cudaError_t __wrap_cudaHostAlloc(void** address, size_t bytes, unsigned flags)
{
  if (test::runtime_spy* const spy = test::active)
  {
    ++spy->pinned_allocations;
    flags = spy->refuses_pinned_memory ? ~0U : flags; // So that the runtime itself fails, and leaves its error behind.
  }
  return __real_cudaHostAlloc(address, bytes, flags);
}
}
// NOLINTEND(bugprone-reserved-identifier)
