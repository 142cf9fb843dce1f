// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A workspace for interfaces that copy their resource, as CUB's environments do.

#pragma once

#include <cuda/__workspace/workspace.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A trivially copyable reference to a workspace, which must outlive it.
class workspace_ref : public resource_interface<workspace_ref>, public environment_entry<workspace_ref>
{
public:
  workspace_ref(workspace& owner) noexcept
      : owner_(&owner)
  {}

  [[nodiscard]] friend bool operator==(const workspace_ref& left, const workspace_ref& right) noexcept
  {
    return left.owner_ == right.owner_;
  }

  [[nodiscard]] friend bool operator!=(const workspace_ref& left, const workspace_ref& right) noexcept
  {
    return left.owner_ != right.owner_;
  }

private:
  friend resource_interface;

  [[nodiscard]] void* obtain(const request& asked, const stream_state* stream) const
  {
    return owner_->obtain(asked, stream);
  }

  void give_back(void* address, const stream_state* stream) const noexcept
  {
    owner_->give_back(address, stream);
  }

  workspace* owner_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::workspace_ref;
} // namespace cuda::mr
