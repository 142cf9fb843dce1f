// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A backend that notes every call, and checks that each block is freed as it was allocated.

#pragma once

#include "allocators.h"

#include <gtest/gtest.h>

#include <map>
#include <vector>

namespace test
{

class recorder final : public backend
{
public:
  using call = std::optional<cudaStream_t>;

  explicit recorder(backend& upstream)
      : upstream_(&upstream)
  {}

  ~recorder() override
  {
    EXPECT_TRUE(live_.empty());
  }

  void* allocate(std::size_t bytes, call stream) override
  {
    allocations.push_back(stream);
    last_bytes          = bytes;
    void* const address = upstream_->allocate(bytes, stream);
    if (address != nullptr)
    {
      live_[address] = {bytes, stream};
    }
    return address;
  }

  void deallocate(void* address, std::size_t bytes, call stream) override
  {
    frees.push_back(stream);
    EXPECT_EQ(live_[address].first, bytes);
    EXPECT_EQ(live_[address].second, stream);
    live_.erase(address);
    upstream_->deallocate(address, bytes, stream);
  }

  // Whether there were calls, and all were on `stream`, or synchronous if there is none.
  [[nodiscard]] bool saw_only(call stream) const
  {
    return !allocations.empty() && allocations == std::vector<call>(allocations.size(), stream) && frees == allocations;
  }

  std::vector<call> allocations;
  std::vector<call> frees;
  std::size_t last_bytes = 0;

private:
  backend* upstream_;
  std::map<void*, std::pair<std::size_t, call>> live_;
};

} // namespace test
