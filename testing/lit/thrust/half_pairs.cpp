// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Half a stream-ordered pair, with no synchronous pair beside it, is an error that names the missing half.
//
// RUN: %{cxx} -fsyntax-only %s
// RUN: not %{cxx} -fsyntax-only %s -DATTACH=only_allocates 2>&1 | grep 'error.*lacks deallocate_async(p, n, stream)'
// RUN: not %{cxx} -fsyntax-only %s -DATTACH=only_frees 2>&1 | grep 'error.*lacks allocate_async(n, stream)'
// RUN: not %{cxx} -fsyntax-only %s -DTRAITS=only_allocates 2>&1 | grep 'error.*lacks deallocate_async(p, n, stream)'
// RUN: not %{cxx} -fsyntax-only %s -DTRAITS=only_frees 2>&1 | grep 'error.*lacks allocate_async(n, stream)'
// RUN: not %{cxx} -fsyntax-only %s -DATTACH=half_resource 2>&1 | grep 'error.*lacks deallocate(stream, p, bytes'

#include <thrust/allocator_traits.h>
#include <thrust/execution_policy.h>
#include <thrust/memory.h>

struct only_allocates
{
  using value_type = char;
  char* allocate_async(std::size_t, cudaStream_t);
};

struct only_frees
{
  using value_type = char;
  void deallocate_async(char*, std::size_t, cudaStream_t);
};

struct half_resource
{
  void* allocate(cudaStream_t, std::size_t, std::size_t);
};

// Asking is no error.
static_assert(!thrust::is_stream_ordered_allocator_v<only_allocates>);
static_assert(!thrust::is_stream_ordered_allocator_v<only_frees>);

#ifdef ATTACH
auto buffer = thrust::get_temporary_buffer<int>(thrust::cuda::par_nosync(ATTACH{}), 1);
#endif

#ifdef TRAITS
TRAITS allocator;
char* block = thrust::allocator_traits<TRAITS>::allocate_async(allocator, 1, nullptr);
#endif
