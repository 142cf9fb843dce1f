// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What one of our contenders is called when it runs on the earlier release.

#pragma once

#include <string>

namespace bench
{

inline std::string baseline_name(const std::string& ours)
{
  return "baseline" + (ours.rfind("ours", 0) == 0 ? ours.substr(4) : ", " + ours);
}

} // namespace bench
