// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Puts the pool of cccl-async over PyTorch's caching allocator, so that PyTorch owns all of the GPU's memory.

#pragma once

#include <cuda/stream_pool>

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

// PyTorch keeps blocks by their stream's handle, and calls the legacy stream 0.
inline cudaStream_t torch_handle(cudaStream_t stream)
{
  return stream == cudaStreamLegacy ? nullptr : stream;
}

// All threads' own streams share one handle, so PyTorch must not take it for a stream. The legacy one precedes them.
inline cudaStream_t stream_to_allocate_on(cudaStream_t stream)
{
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const bool is_shared = stream == cudaStreamPerThread && cudaStreamIsCapturing(stream, &capture) == cudaSuccess
                         && capture == cudaStreamCaptureStatusNone;
  return is_shared ? nullptr : torch_handle(stream);
}

inline void use_torch_memory(c10::DeviceIndex device)
{
  namespace torch_allocator = c10::cuda::CUDACachingAllocator;
  cuda::mr::default_stream_pool(device).set_upstream(
    [](std::size_t bytes, cudaStream_t stream) {
      return torch_allocator::raw_alloc_with_stream(bytes, stream_to_allocate_on(stream));
    },
    [device](void* address, std::size_t /*bytes*/, cudaStream_t stream) {
      // PyTorch reuses a block in the order of the stream that it came on, unless it is told of another.
      c10::DataPtr block{address, address, torch_allocator::get()->raw_deleter(), {c10::kCUDA, device}};
      torch_allocator::recordStream(block, c10::cuda::getStreamFromExternal(torch_handle(stream), device));
      torch_allocator::raw_delete(block.release_context()); // It may throw, which a destructor must not.
    });
}
