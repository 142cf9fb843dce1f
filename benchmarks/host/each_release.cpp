// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "harness/baseline_name.h"
#include "release.h"

namespace bench
{

std::vector<contender> on_each_release(const std::function<std::vector<contender>(const release&)>& make)
{
  std::vector<contender> contenders = make(our_release);
#ifdef BENCH_HAS_BASELINE
  for (contender& each : make(baseline_release))
  {
    each.name = baseline_name(each.name);
    contenders.push_back(std::move(each));
  }
#endif
  return contenders;
}

} // namespace bench
