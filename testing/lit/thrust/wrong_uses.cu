// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Wrong uses of an upstream, a plan, a copy and a span are refused by name.
//
// RUN: not %{nvcc} -ptx -DREFUSED %s -o %t.ptx > %t.log 2>&1
// RUN: grep 'set_upstream takes a memory resource' %t.log
// RUN: grep 'The first function must be like' %t.log
// RUN: grep 'The second function must be like' %t.log
// RUN: grep 'Give it a lambda that takes' %t.log
// RUN: grep 'Give it the arguments that follow the policy' %t.log
// RUN: grep 'so it needs forward iterators' %t.log
// RUN: grep 'A span does not say where its memory is' %t.log

#include <thrust/system/cuda/plan_workspace.h>
#include <thrust/system/cuda/stream_vector.h>

#include <cuda/stream_pool>

#include <iterator>

#ifdef REFUSED
void refuse(std::istream_iterator<int> read, thrust::device_ptr<int> to, cuda::std::span<short> narrow)
{
  cuda::mr::default_stream_pool(0).set_upstream(5);
  cuda::mr::default_stream_pool(0).set_upstream([](int) {}, [](int) {});
  static_cast<void>(thrust::cuda::plan_workspace([] {}));
  static_cast<void>(thrust::cuda::plan_workspace(CCCL_ASYNC_THRUST(thrust::fill), narrow.data()));
  thrust::copy_n(thrust::cuda::par_nosync, read, 3, to);
  const thrust::cuda::stream_vector<int> wide = narrow;
}
#endif
