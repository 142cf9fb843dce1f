// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The fixture of tests that attach an allocator: host memory behind a recorder, and streams that are only names.

#pragma once

#include "fake_device_test.h"
#include "support/recorder.h"

#include <thrust/memory.h>
#include <thrust/system/cuda/execution_policy.h>

#include <functional>
#include <stdexcept>

namespace test
{

// Hands out 16 bytes past a stricter boundary, like malloc.
class host_backend final : public backend
{
public:
  void* allocate(std::size_t bytes, std::optional<cudaStream_t> /*stream*/) override
  {
    on_call();
    return returns_null ? nullptr : static_cast<char*>(::operator new(bytes + offset, boundary)) + offset;
  }

  void deallocate(void* address, std::size_t /*bytes*/, std::optional<cudaStream_t> /*stream*/) override
  {
    on_call();
    ::operator delete(static_cast<char*>(address) - offset, boundary);
    if (throws_on_free)
    {
      throw std::runtime_error("cannot free");
    }
  }

  std::function<void()> on_call = [] {};
  bool returns_null             = false;
  bool throws_on_free           = false;

private:
  static constexpr std::size_t offset = 16;
  static constexpr std::align_val_t boundary{64};
};

class AttachmentTest : public FakeDeviceTest
{
protected:
  template <class T = int, class Policy>
  static void borrow_once(const Policy& policy, std::ptrdiff_t count = 100)
  {
    const auto buffer = thrust::get_temporary_buffer<T>(policy, count);
    thrust::return_temporary_buffer(policy, buffer.first, buffer.second);
  }

  host_backend memory;
  recorder calls{memory};
};

} // namespace test
