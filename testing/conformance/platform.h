// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the conformance suite runs on. The host tests define it over the model, and the GPU tests over a device.

#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

namespace test
{

class platform
{
public:
  // Null if there is no device.
  static std::unique_ptr<platform> open();

  platform()                           = default;
  platform(const platform&)            = delete;
  platform& operator=(const platform&) = delete;
  virtual ~platform()                  = default;

  [[nodiscard]] virtual int device() const = 0;
  virtual cudaStream_t new_stream()        = 0;
  virtual cudaMemPool_t new_driver_pool()  = 0; // Null if the device has none.

  // These three queue work, and are thread-safe. `expect` takes up to 64 KiB, and fails the test by `finish` at the
  // latest.
  virtual void fill(cudaStream_t stream, void* address, std::size_t bytes, unsigned char value)         = 0;
  virtual void expect(cudaStream_t stream, const void* address, std::size_t bytes, unsigned char value) = 0;
  virtual void order(cudaStream_t earlier, cudaStream_t later)                                          = 0;

  // Keeps the stream's next work from running for a while.
  virtual void delay(cudaStream_t stream) = 0;
  virtual void finish()                   = 0;
};

} // namespace test
