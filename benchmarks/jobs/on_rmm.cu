// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The jobs with every call and vector edited to use RMM's pool.

#include "jobs.cuh"

#include <rmm/device_uvector.hpp>
#include <rmm/device_vector.hpp>
#include <rmm/exec_policy.hpp>
#include <rmm/mr/device/cuda_memory_resource.hpp>
#include <rmm/mr/device/pool_memory_resource.hpp>

namespace bench
{
namespace
{

// Never destroyed, since the CUDA runtime may have gone by then.
auto& job_pool()
{
  static rmm::mr::cuda_memory_resource upstream;
  static auto* const made =
    new rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource>{&upstream, std::size_t{4} << 30U};
  return *made;
}

template <class T>
struct pooled_vector : rmm::device_vector<T>
{
  template <class... Arguments>
  explicit pooled_vector(Arguments... arguments)
      : rmm::device_vector<T>(arguments..., rmm::mr::thrust_allocator<T>{rmm::cuda_stream_default, job_pool()})
  {}
};

// An expert's: its elements are not initialised, and it never waits but to read one.
template <class T>
struct uninitialised_vector : rmm::device_uvector<T>
{
  explicit uninitialised_vector(std::size_t size)
      : rmm::device_uvector<T>(size, rmm::cuda_stream_default, job_pool())
  {}

  uninitialised_vector(thrust::device_ptr<const T> first, thrust::device_ptr<const T> last)
      : uninitialised_vector(last - first)
  {
    check(cudaMemcpyAsync(this->data(), first.get(), this->size() * sizeof(T), cudaMemcpyDeviceToDevice));
  }

  T operator[](std::size_t index) const
  {
    return this->element(index, rmm::cuda_stream_default);
  }
};

template <class Policy>
struct on_job_pool : Policy
{
  on_job_pool()
      : Policy(rmm::cuda_stream_default, job_pool())
  {}
};

} // namespace

const job_set jobs_on_rmm{jobs<pooled_vector, on_job_pool<rmm::exec_policy>>::all, nullptr};
const job_set jobs_on_rmm_without_waits{jobs<uninitialised_vector, on_job_pool<rmm::exec_policy_nosync>>::all, nullptr};

} // namespace bench
