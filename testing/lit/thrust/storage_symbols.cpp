// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// No function that takes or gives back an algorithm's storage has a name that stock has too, even if its policy has.
//
// RUN: %{cxx} -c %s -o %t.o
// RUN: nm -C --defined-only %t.o | grep -E 'temporary_allocator|::~?temporary_array|::~?_?trivial_sequence' > %t
// RUN: grep '~trivial_sequence' %t
// RUN: not grep -vE 'abi[0-9]+' %t

#include <thrust/detail/trivial_sequence.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/reverse_iterator.h>

void hold(thrust::cuda::tag waiting, thrust::cpp::tag on_host, thrust::reverse_iterator<int*> scattered)
{
  const thrust::detail::temporary_array<int, thrust::cuda::tag> storage{0, waiting, 1};
  const thrust::detail::trivial_sequence<decltype(scattered), thrust::cpp::tag> gathered{on_host, scattered, scattered};
}
