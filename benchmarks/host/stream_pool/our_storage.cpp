// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "storage.h"

#include <cuda/stream_pool>

namespace bench
{
namespace
{

template <class Resource, class Argument>
class our_resource final : public storage
{
public:
  explicit our_resource(Argument argument)
      : resource_(argument)
  {}

  [[nodiscard]] const Resource& resource() const
  {
    return resource_;
  }

private:
  void* allocate(const lane& on, std::size_t bytes) override
  {
    return resource_.allocate(on.stream, bytes);
  }

  void deallocate(const lane& on, void* address, std::size_t bytes) override
  {
    resource_.deallocate(on.stream, address, bytes);
  }

  Resource resource_;
};

} // namespace

std::unique_ptr<storage> make_our_pool()
{
  return std::make_unique<our_resource<cuda::mr::stream_pool_ref, cuda::mr::stream_pool&>>(
    cuda::mr::default_stream_pool(0));
}

std::unique_ptr<storage> make_new_pool(bool caching)
{
  auto made = std::make_unique<our_resource<cuda::mr::stream_pool, int>>(0);
  made->resource().set_caching(caching);
  return made;
}

std::unique_ptr<storage> make_our_workspace(std::size_t bytes)
{
  return std::make_unique<our_resource<cuda::mr::workspace, std::size_t>>(bytes);
}

} // namespace bench
