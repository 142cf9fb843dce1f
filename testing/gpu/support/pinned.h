// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Pinned host memory.

#pragma once

#include "check.h"

#include <memory>

namespace test
{

template <class T>
std::unique_ptr<T, decltype(&cudaFreeHost)> make_pinned(std::size_t count)
{
  void* address = nullptr;
  check(cudaMallocHost(&address, count * sizeof(T)));
  return {static_cast<T*>(address), &cudaFreeHost};
}

} // namespace test
