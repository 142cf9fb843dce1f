// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Stands for the launcher where only CUB's debug log shows its answer. Without the log, the driver is not asked.

#pragma once

#include <cub/util_debug.cuh>

CUB_NAMESPACE_BEGIN
namespace detail
{

template <class Launcher>
class only_if_logging
{
public:
  CUB_RUNTIME_FUNCTION explicit only_if_logging(Launcher& launcher)
      : launcher_(launcher)
  {}

  template <class... Arguments>
  // NOLINTNEXTLINE(readability-identifier-naming): the launcher's own name.
  CUB_RUNTIME_FUNCTION cudaError_t MaxSmOccupancy(int& occupancy, [[maybe_unused]] Arguments... arguments) const
  {
#ifdef CUB_DEBUG_LOG
    return launcher_.MaxSmOccupancy(occupancy, arguments...);
#else
    occupancy = 0;
    return cudaSuccess;
#endif
  }

private:
  Launcher& launcher_;
};

} // namespace detail
CUB_NAMESPACE_END
