// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A kernel that makes objects can have blocks of 1,024 threads, and its stack is sized for all of its calls, also
// beside virtual functions and with relocatable device code.
//
// RUN: %{bare-nvcc} -std=c++17 -arch=sm_90 -I%{tree} -DNDEBUG -cubin -Xptxas -v %s -o %t.cubin 2> %t.log
// RUN: grep -cE 'Used ([1-5][0-9]|6[0-4]) registers.* [0-9]{3} bytes cumulative stack' %t.log | grep -x 2
// RUN: %{bare-nvcc} -std=c++17 -arch=sm_90 -I%{tree} -rdc=true -dlink -Xnvlink -Werror %s -o %t.o

#include <cuda/gc>

struct node
{
  int value;
  cuda::gc::member<node> next;
};

struct maker
{
  __device__ virtual void make()
  {
    static_cast<void>(heap.make<node>());
  }

  cuda::gc::heap_ref heap;
};

__global__ void make_list(cuda::gc::heap_ref heap, int length, cuda::gc::member<node>* head)
{
  cuda::gc::root<node> list;
  for (int value = 0; value < length; ++value)
  {
    list = heap.make<node>(value, list);
  }
  *head = list;
}

__global__ void make_virtually(maker** any)
{
  maker own;
  any[1] = &own;
  any[0]->make();
}
