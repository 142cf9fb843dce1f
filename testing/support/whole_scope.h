// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sets the scope to `all` while it lives.

#pragma once

#include <cuda/stream_pool>

namespace test
{

class whole_scope
{
public:
  whole_scope()
  {
    cuda::mr::set_stream_pool_scope(cuda::mr::stream_pool_scope::all);
  }

  ~whole_scope() // NOLINT(bugprone-exception-escape)
  {
    cuda::mr::set_stream_pool_scope(earlier_);
  }

  whole_scope(const whole_scope&)            = delete;
  whole_scope& operator=(const whole_scope&) = delete;

private:
  cuda::mr::stream_pool_scope earlier_ = cuda::mr::get_stream_pool_scope();
};

} // namespace test
