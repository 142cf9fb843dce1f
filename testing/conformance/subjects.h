// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Every resource that we have, behind one interface.

#pragma once

#include "platform.h"

#include <functional>
#include <optional>
#include <vector>

namespace test
{

struct subject
{
  using order = std::optional<cudaStream_t>; // None for the synchronous pair.

  std::function<void*(order, std::size_t bytes, std::size_t alignment)> allocate;
  std::function<void(order, void* address, std::size_t bytes, std::size_t alignment)> deallocate;
  std::function<std::size_t()> bytes_in_use;
  bool has_synchronous_pair = true;
};

struct subject_kind
{
  static constexpr std::size_t least_capacity = std::size_t{16} << 20U;

  using test_body = std::function<void(const subject&)>;

  const char* name;
  // Makes the resource and calls the body, unless the platform cannot have it.
  void (*with)(platform& on, const test_body& body);
};

std::vector<subject_kind> every_subject();

} // namespace test
