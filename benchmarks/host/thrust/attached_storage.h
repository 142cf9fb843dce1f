// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A `storage` as an allocator that stock Thrust accepts.

#pragma once

#include "host/stream_pool/storage.h"

namespace bench
{

struct attached_storage
{
  using value_type = char;

  [[nodiscard]] char* allocate(std::size_t bytes) const
  {
    return static_cast<char*>(from->allocate(*on, bytes));
  }

  void deallocate(char* address, std::size_t bytes) const
  {
    from->deallocate(*on, address, bytes);
  }

  storage* from;
  const lane* on;
};

} // namespace bench
