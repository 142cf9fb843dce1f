// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Preallocated storage for Thrust calls, none of which has two blocks at once.

#pragma once

#include <cstddef>
#include <new>

namespace bench
{

struct one_block
{
  using value_type = char;

  void* storage;
  std::size_t capacity;

  [[nodiscard]] char* allocate(std::size_t bytes) const
  {
    return bytes <= capacity ? static_cast<char*>(storage) : throw std::bad_alloc{};
  }

  void deallocate(char* /*address*/, std::size_t /*bytes*/) const {}
};

} // namespace bench
