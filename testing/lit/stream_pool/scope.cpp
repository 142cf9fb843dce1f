// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The scope is read as people type it. Code overrides the environment, and that the build.
//
// RUN: %{cxx} -c %s -o %t.o && %{bare-nvcc} %t.o -o %t
// RUN: %t 2>&1 | tr -d '\n' | grep -x nosync
// RUN: env CCCL_ASYNC_SCOPE=all %t 2>&1 | tr -d '\n' | grep -x all
// RUN: env CCCL_ASYNC_SCOPE=' ALL ' %t 2>&1 | tr -d '\n' | grep -x all
// RUN: env CCCL_ASYNC_SCOPE='"All"' %t 2>&1 | tr -d '\n' | grep -x all
// RUN: env CCCL_ASYNC_SCOPE=NoSync %t 2>&1 | tr -d '\n' | grep -x nosync
// RUN: env CCCL_ASYNC_SCOPE=' ' %t 2>&1 | tr -d '\n' | grep -x nosync
// RUN: env CCCL_ASYNC_SCOPE=every %t 2>&1 | tr -d '\n' > %t.said
// RUN: grep -x '[^.]*_SCOPE is "every", but must be "nosync" or "all". Using the default.nosync' %t.said
// RUN: env CCCL_ASYNC_SCOPE=nosync %t all | grep -x all
// RUN: env CCCL_ASYNC_SCOPE=all %t nosync | grep -x nosync
//
// RUN: %{cxx} -DCCCL_ASYNC_DEFAULT_SCOPE=All -c %s -o %t.o && %{bare-nvcc} %t.o -o %t
// RUN: %t 2>&1 | tr -d '\n' | grep -x all
// RUN: env CCCL_ASYNC_SCOPE=nosync %t | grep -x nosync
//
// RUN: %{cxx} -DCCCL_ASYNC_DEFAULT_SCOPE -c %s -o %t.o && %{bare-nvcc} %t.o -o %t
// RUN: %t 2>&1 | grep 'CCCL_ASYNC_DEFAULT_SCOPE is "1", but must be'

#include <cuda/stream_pool>

#include <cstdio>
#include <cstring>

int main(int count, char** arguments) // NOLINT(bugprone-exception-escape)
{
  using scope = cuda::mr::stream_pool_scope;
  static_cast<void>(cuda::mr::get_stream_pool_scope()); // A bad value is reported only once.
  if (count > 1)
  {
    cuda::mr::set_stream_pool_scope(std::strcmp(arguments[1], "all") == 0 ? scope::all : scope::nosync);
  }
  std::puts(cuda::mr::get_stream_pool_scope() == scope::all ? "all" : "nosync");
}
