// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Every header here that NVRTC accepts from stock CCCL, it accepts from our tree.
//
// RUN: %{bare-cxx} %s -o %t %{nvrtc}
// RUN: %t %{toolkit} %{tree} %{stock-libcudacxx} %{stock-cub} %{stock-thrust}

#include "../../support/nvrtc.h"

#include <iostream>
#include <string>
#include <vector>

namespace
{

// Empty on success.
std::string errors_of(const std::string& header, const std::vector<std::string>& directories)
{
  std::vector<std::string> options;
  options.reserve(directories.size());
  for (const std::string& directory : directories)
  {
    options.push_back("-I" + directory);
  }
  const test::compiled result = test::compile("#include <" + header + ">\n", options);
  return result.ptx.empty() ? result.log : "";
}

} // namespace

int main(int /*count*/, char** arguments)
{
  const std::vector<std::string> ours{arguments[2], arguments[1]};
  const std::vector<std::string> stock{arguments[3], arguments[4], arguments[5], arguments[1]};
  int accepted = 0;
  for (const char* header : {"cuda/std/atomic", "cub/block/block_load.cuh", "cub/block/block_reduce.cuh",
                             "thrust/iterator/counting_iterator.h", "thrust/iterator/zip_iterator.h",
                             "thrust/execution_policy.h", "thrust/memory.h", "thrust/device_ptr.h", "thrust/sort.h",
                             "thrust/reduce.h", "cub/detail/temporary_storage.cuh", "thrust/system/cuda/detail/util.h",
                             "thrust/system/cuda/execution_policy.h"})
  {
    const std::string errors = errors_of(header, ours);
    if (!errors.empty() && errors_of(header, stock).empty())
    {
      std::cerr << header << ":\n" << errors;
      return 1;
    }
    accepted += errors.empty() ? 1 : 0;
  }
  return accepted >= 3 ? 0 : 1;
}
