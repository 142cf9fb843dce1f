// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Kernels that NVRTC has compiled use owners that this program makes.

#include "../kernel_memory/kernels.cuh"
#include "support/nvrtc.h"

#include <cuda/arena>
#include <cuda/gc>
#include <cuda/heap>
#include <cuda/host_function>
#include <cuda/kernel_mutex>

#include <array>

namespace test
{
namespace
{

int sum_below(int number)
{
  return number * (number - 1) / 2;
}

template <class Ref>
void expect_sums(cudaLibrary_t library, const char* name, Ref ref, cudaStream_t stream)
{
  constexpr int threads = 128;
  const device_array<int> sums{threads};
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library, name));
  int* to = sums.get();
  std::array<void*, 2> arguments{static_cast<void*>(&ref), static_cast<void*>(&to)};
  check(cudaLaunchKernel(static_cast<const void*>(kernel), 1, threads, arguments.data(), 0, stream));
  const std::vector<int> found = sums.read();
  for (int thread = 0; thread < threads; ++thread)
  {
    ASSERT_EQ(found[thread], sum_below(thread)) << name << ", thread " << thread;
  }
}

// All in one, since most of the time goes on compiling.
void use_each_kind_of_owner(const char* option, cudaStream_t stream)
{
  const compiled code = compile("#include \"" KERNELS "\"\n", {"-I" TREE_INCLUDE, "-I" TOOLKIT_INCLUDE, option});
  ASSERT_FALSE(code.ptx.empty()) << code.log;
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, code.ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));

  const cuda::mr::arena arena{mib};
  expect_sums(library, "in_arena", arena.ref(), stream);
  EXPECT_GT(arena.statistics().used_bytes, 128U * 4096);

  const cuda::mr::heap heap{16 * mib};
  expect_sums(library, "in_heap", heap.ref(), stream);
  EXPECT_EQ(heap.statistics().live_blocks, 0U);

  const cuda::gc::heap collected{16 * mib};
  expect_sums(library, "in_collected_heap", collected.ref(), stream);
  EXPECT_GT(collected.statistics().collections, 0U);

  const cuda::host_function<int(int)> function{sum_below};
  expect_sums(library, "on_host", function.ref(), stream);

  const device_array<cuda::kernel_mutex<>> mutex{1};
  expect_sums(library, "under_lock", mutex.get(), stream);

  check(cudaLibraryUnload(library));
}

} // namespace

// Not in the unnamed namespace, where nvcc over Clang takes a test's members for unused.
using Nvrtc = GpuTest;

TEST_F(Nvrtc, KernelsUseEachKindOfOwner)
{
  use_each_kind_of_owner("-DNDEBUG", stream);
}

TEST_F(Nvrtc, KernelsWithChecksUseEachKindOfOwner)
{
  use_each_kind_of_owner("-UNDEBUG", stream);
}

} // namespace test
