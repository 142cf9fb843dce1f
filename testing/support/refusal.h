// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Checks of the exception that a refused allocation throws.

#pragma once

#include <new>
#include <string>

namespace test
{

// The message of the `Error` that `call` throws, or "no exception".
template <class Error = std::bad_alloc, class Call>
std::string refusal_of(const Call& call)
{
  try
  {
    static_cast<void>(call());
  }
  catch (const Error& error)
  {
    return error.what();
  }
  return "no exception";
}

} // namespace test
