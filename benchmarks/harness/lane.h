// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One stream with its data: what each benchmark thread works on.

#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>

namespace bench
{

inline void check(cudaError_t status)
{
  if (status != cudaSuccess)
  {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

class alignas(64) lane // Threads write to their own.
{
public:
  // Fills `count` keys and values at random.
  explicit lane(std::size_t count, bool on_legacy_stream = false);
  ~lane();

  lane(const lane&)            = delete;
  lane& operator=(const lane&) = delete;

  void wait() const
  {
    check(cudaStreamSynchronize(stream));
  }

  std::size_t size;
  std::size_t preallocated_bytes;
  cudaStream_t stream                   = cudaStreamLegacy;
  unsigned* keys                        = nullptr;
  unsigned* values                      = nullptr;
  void* preallocated                    = nullptr; // The floor's storage.
  mutable std::size_t preallocated_used = 0;
};

} // namespace bench
