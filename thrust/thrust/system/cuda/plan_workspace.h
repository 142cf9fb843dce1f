// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::cuda::plan_workspace: the size of workspace that calls need, found without running them.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/planner.h>

#include <type_traits>
#include <utility>

// Makes an argument of an algorithm's name, which as a set of function templates cannot be one.
#define CCCL_ASYNC_THRUST(...)                                                                                         \
  THRUST_NS_QUALIFIER::cuda_cub::name_algorithm(                                                                       \
    #__VA_ARGS__,                                                                                                      \
    [](auto&&... cccl_async_arguments) -> decltype(static_cast<void>(__VA_ARGS__(cccl_async_arguments...))) {          \
      static_cast<void>(__VA_ARGS__(cccl_async_arguments...));                                                         \
    })

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class Call>
struct named_algorithm
{
  const char* name;
  Call call;
};

template <class Call>
[[nodiscard]] named_algorithm<Call> name_algorithm(const char* name, Call call)
{
  return {name, call};
}

template <class Calls>
[[nodiscard]] ::std::size_t run_planner(const char* algorithm, Calls&& calls)
{
  planner storage{algorithm};
  auto policy = par_nosync_t{}(storage);
  ::std::forward<Calls>(calls)(policy);
  return storage.finish();
}

// For `calls(policy)`, none of which may wait. Nothing is launched or read, so their pointers may be null.
template <class Calls>
[[nodiscard]] ::std::size_t plan_workspace(Calls&& calls)
{
  static_assert(::std::is_invocable_v<Calls, planned_policy&>,
                "plan_workspace calls its argument with a policy. Give it a lambda that takes `auto policy`, or an "
                "algorithm's name in CCCL_ASYNC_THRUST.");
  return cuda_cub::run_planner("these calls", ::std::forward<Calls>(calls));
}

// For one call, `algorithm(policy, arguments...)`, which may return a value. The size is enough for any data.
template <class Call, class... Arguments>
[[nodiscard]] ::std::size_t plan_workspace(named_algorithm<Call> algorithm, Arguments&&... arguments)
{
  static_assert(::std::is_invocable_v<Call&, planned_policy&, Arguments&...>,
                "plan_workspace calls algorithm(policy, arguments...). Give it the arguments that follow the policy.");
  return cuda_cub::run_planner(algorithm.name, [&](planned_policy& policy) { algorithm.call(policy, arguments...); });
}

} // namespace cuda_cub

namespace cuda
{
using cuda_cub::plan_workspace;
} // namespace cuda
THRUST_NAMESPACE_END
