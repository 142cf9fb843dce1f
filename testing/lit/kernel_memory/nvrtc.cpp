// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// NVRTC compiles the kernels' side of each header, gives its types the host's sizes, and refuses an owner by name.
//
// RUN: %{cxx} %s -o %t %{nvrtc}
// RUN: %t -I%{tree} -I%{toolkit} -I%S/../../gpu

#include "../../support/nvrtc.h"

#include <cuda/arena>
#include <cuda/gc>
#include <cuda/heap>
#include <cuda/host_function>
#include <cuda/kernel_mutex>
#include <cuda/kernel_vector>

#include <iostream>

namespace
{

template <class T>
std::string same_layout(const std::string& name)
{
  return "static_assert(sizeof(" + name + ") == " + std::to_string(sizeof(T)) + " && alignof(" + name
         + ") == " + std::to_string(alignof(T)) + ");\n";
}

#define SAME_LAYOUT(...) same_layout<__VA_ARGS__>(#__VA_ARGS__)

// What the host passes to kernels, or lays out for them.
std::string shared_types()
{
  return SAME_LAYOUT(cuda::mr::arena_ref) + SAME_LAYOUT(cuda::mr::heap_ref) + SAME_LAYOUT(cuda::gc::heap_ref)
         + SAME_LAYOUT(cuda::host_function_ref<int(int)>) + SAME_LAYOUT(cuda::kernel_mutex<>)
         + SAME_LAYOUT(cuda::gc::member<int>) + SAME_LAYOUT(cuda::gc::md_array<int, 2>)
         + SAME_LAYOUT(cuda::kernel_vector<int, cuda::mr::heap_ref>) + SAME_LAYOUT(cccl_async::arena_state)
         + SAME_LAYOUT(cccl_async::heap_detail::header) + SAME_LAYOUT(cccl_async::gc_detail::state)
         + SAME_LAYOUT(cccl_async::host_call_detail::post_office<double, char, size_t>)
         + SAME_LAYOUT(cccl_async::host_call_detail::call_queue<double>);
}

} // namespace

int main(int count, char** arguments)
{
  const std::vector<std::string> options{arguments + 1, arguments + count};
  int failures      = 0;
  const auto expect = [&](const std::string& source, auto holds) {
    if (const test::compiled result = test::compile(source, options); !holds(result))
    {
      std::cerr << source << result.log;
      ++failures;
    }
  };
  const auto is_clean        = [](const test::compiled& result) { return !result.ptx.empty() && result.log.empty(); };
  const auto says_what_to_do = [](const test::compiled& result) {
    return result.ptx.empty() && result.log.find("made_only_by_host_code_so_pass_its_ref") != std::string::npos;
  };

  for (const std::string header : {"arena", "heap", "gc", "host_function", "kernel_mutex", "kernel_vector"})
  {
    expect("#include <cuda/" + header + ">\n", is_clean);
  }
  expect("#include <nvrtc/kernels.cu>\n" + shared_types(), is_clean);
  expect("#include <cuda/arena>\n__global__ void kernel(cuda::mr::arena owner) {}\n", says_what_to_do);
  expect("#include <cuda/gc>\n__global__ void kernel() { cuda::gc::host_root<int> owner; }\n", says_what_to_do);
  return failures;
}
