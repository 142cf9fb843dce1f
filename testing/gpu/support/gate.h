// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Holds a stream shut, so that a test can see whether a call waits for it.

#pragma once

#include <cuda_runtime_api.h>

#include <chrono>

namespace test
{

// The first launch of a kernel waits for the device, so launch each once before shutting a gate.
class gate
{
public:
  // For a test that expects the wait.
  static constexpr std::chrono::milliseconds brief{300};

  // A gate that nobody opens gives way at its deadline.
  explicit gate(cudaStream_t stream, std::chrono::milliseconds deadline = std::chrono::seconds{10});
  ~gate();

  gate(const gate&)            = delete;
  gate& operator=(const gate&) = delete;

  // False once it has been opened, or something has waited it out.
  [[nodiscard]] bool is_shut() const;
  void open();

  struct flags;

private:
  flags* flags_ = nullptr;
};

} // namespace test
