// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The pool and the workspace are stream-ordered resources by the base's own definition, with or without 3.0's
// experimental macro.
//
// RUN: %{cxx} -fsyntax-only %s
// RUN: %{cxx} -fsyntax-only %s -DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE
// RUN: %{nvcc} -x cu -c %s -o %t.o -DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE

#include <cuda/stream_pool>

#include <type_traits>

using cuda::mr::stream_pool;
using cuda::mr::stream_pool_ref;

static_assert(std::is_trivially_copyable_v<stream_pool_ref>);
static_assert(std::is_trivially_copyable_v<cuda::mr::workspace_ref>);
static_assert(!std::is_copy_constructible_v<stream_pool>);
static_assert(!std::is_constructible_v<stream_pool_ref, stream_pool>, "a reference to a temporary would dangle");
static_assert(noexcept(std::declval<stream_pool&>().deallocate(std::declval<cuda::stream_ref>(), nullptr, 0, 1)));

#if CCCL_ASYNC_DETAIL_HAS_RESOURCE_PROPERTIES
#  include <cuda/memory_resource>

#  if CCCL_VERSION < 3001000
template <class Resource, class Property>
constexpr bool stream_ordered_with = cuda::mr::async_resource_with<Resource, Property>;
#  else
template <class Resource, class Property>
constexpr bool stream_ordered_with = cuda::mr::resource_with<Resource, Property>;
#  endif

static_assert(stream_ordered_with<stream_pool, cuda::mr::device_accessible>);
static_assert(stream_ordered_with<stream_pool_ref, cuda::mr::device_accessible>);
static_assert(stream_ordered_with<cuda::mr::workspace, cuda::mr::device_accessible>);
static_assert(stream_ordered_with<cuda::mr::workspace_ref, cuda::mr::device_accessible>);
static_assert(!stream_ordered_with<stream_pool, cuda::mr::host_accessible>);
#endif
