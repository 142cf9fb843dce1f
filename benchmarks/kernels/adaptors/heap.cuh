// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Our heap, for the comparison. It has no settings.

#pragma once

#include <cuda/heap>

#include <string>

namespace bench
{

class adaptor
{
public:
  static constexpr const char* name = "heap";

  [[nodiscard]] static std::string setting()
  {
    return "2 GiB";
  }

  [[nodiscard]] cuda::mr::heap_ref ref() const
  {
    return heap_.ref();
  }

private:
  cuda::mr::heap heap_{std::size_t{2} << 30};
};

} // namespace bench
