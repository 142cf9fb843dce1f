// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One of each class whose destructor waits for the kernels that may use its memory.

#pragma once

#include "sizes.h"

#include <cuda/arena>
#include <cuda/gc>
#include <cuda/heap>
#include <cuda/host_function>
#include <cuda/stream_pool>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace test
{

struct any_owner
{
  // Does what comes before work on the stream, whose context is current. It keeps the owner alive.
  std::function<void(cudaStream_t)> use;
};

struct owner_kind
{
  std::string name;
  any_owner (*make)();
};

template <class Owner, class... Arguments>
any_owner owner_with_a_ref(Arguments... arguments)
{
  return {
    [owner = std::make_shared<Owner>(arguments...)](cudaStream_t /*stream*/) { static_cast<void>(owner->ref()); }};
}

inline any_owner owning_workspace()
{
  return {[owner = std::make_shared<cuda::mr::workspace>(mib)](cudaStream_t stream) {
    owner->deallocate(stream, owner->allocate(stream, kib), kib);
  }};
}

inline any_owner last_host_root()
{
  return {[owner = std::make_shared<cuda::gc::host_root<int>>(cuda::gc::heap{mib})](cudaStream_t /*stream*/) {
    static_cast<void>(owner->get());
  }};
}

inline std::vector<owner_kind> owner_kinds()
{
  return {{"arena", [] { return owner_with_a_ref<cuda::mr::arena>(mib); }},
          {"heap", [] { return owner_with_a_ref<cuda::mr::heap>(mib); }},
          {"growing heap", [] { return owner_with_a_ref<cuda::mr::heap>(mib, 64 * mib); }},
          {"collected heap", [] { return owner_with_a_ref<cuda::gc::heap>(mib, 64 * mib); }},
          {"host function", [] { return owner_with_a_ref<cuda::host_function<int()>>([] { return 1; }); }},
          {"host root", last_host_root},
          {"workspace", owning_workspace}};
}

} // namespace test
