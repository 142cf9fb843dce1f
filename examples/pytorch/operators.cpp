// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// PyTorch operators that run Thrust on the current stream. They build on stock CCCL too.

#include "sorted_sums.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <array>
#include <limits>
#include <mutex>
#include <tuple>

#if __has_include(<cuda/stream_pool>)
#  include "torch_memory.h"
#  define HAS_STREAM_POOL
#endif

namespace
{

void prepare([[maybe_unused]] c10::DeviceIndex device)
{
#ifdef HAS_STREAM_POOL
  static std::array<std::once_flag, C10_COMPILE_TIME_MAX_GPUS> prepared;
  std::call_once(prepared.at(device), use_torch_memory, device);
#endif
}

// Gives PyTorch the idle blocks of the current device back. Call it before torch.cuda.empty_cache().
void release_memory()
{
#ifdef HAS_STREAM_POOL
  cuda::mr::default_stream_pool(c10::cuda::current_device()).trim();
#endif
}

std::tuple<at::Tensor, at::Tensor> sorted_sums_of(const at::Tensor& given)
{
  TORCH_CHECK(given.is_cuda() && given.dim() == 1 && given.scalar_type() == at::kFloat
                && given.numel() <= std::numeric_limits<std::int32_t>::max(),
              "sorted_sums takes a float32 tensor on a GPU, with one dimension and fewer than 2^31 elements");
  const c10::cuda::CUDAGuard guard{given.device()};
  prepare(given.device().index());
  const at::Tensor weights = given.contiguous();
  const at::Tensor sums    = at::empty_like(weights);
  const at::Tensor order   = at::empty_like(weights, at::kInt);
  sorted_sums(c10::cuda::getCurrentCUDAStream(), weights.const_data_ptr<float>(), weights.numel(),
              sums.mutable_data_ptr<float>(), order.mutable_data_ptr<std::int32_t>());
  return {sums, order};
}

} // namespace

// So that the extension's name is expanded first.
#define OPERATORS_OF(name, library) TORCH_LIBRARY(name, library)

OPERATORS_OF(TORCH_EXTENSION_NAME, library)
{
  library.def("sorted_sums", sorted_sums_of);
  library.def("release_memory", release_memory);
}
