// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The resources that users have set in place of default pools, and which of them each block came from.

#pragma once

#include <cuda/__cccl_async/source_scope.h>
#include <cuda/__stream_pool/default_pool.h>
#include <cuda/__stream_pool/erased_resource.h>

#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. No code of a resource's runs under the mutex, not even its destructor.
class resource_table
{
public:
  // Null gives the device its pool back.
  static void set(int device, std::shared_ptr<erased_resource> resource) noexcept
  {
    static constexpr resource_router router{allocate, deallocate, serves};
    if (resource != nullptr)
    {
      resource->router = &router;
    }
    resource_table& table = instance();
    const std::scoped_lock lock{table.mutex_};
    table.resources_[static_cast<std::size_t>(device)].swap(resource);
    table.publish();
  }

private:
  struct loan
  {
    std::shared_ptr<erased_resource> from;
    std::size_t bytes     = 0;
    std::size_t alignment = 0;
  };

  // A resource may itself call Thrust, or sit on stream_allocator. Those calls go to the pool, or they would never end.
  CCCL_ASYNC_DETAIL_PROCESS_WIDE static bool& inside_resource() noexcept
  {
    static thread_local bool inside = false;
    return inside;
  }

  // Never destroyed, so that static destructors can free, and no resource makes a CUDA call at exit.
  CCCL_ASYNC_DETAIL_PROCESS_WIDE static resource_table& instance() noexcept
  {
    alignas(resource_table) static std::array<unsigned char, sizeof(resource_table)> storage;
    static auto* const table = new (storage.data()) resource_table;
    return *table;
  }

  static std::shared_ptr<erased_resource> resource_of(int device) noexcept
  {
    resource_table& table = instance();
    const std::scoped_lock lock{table.mutex_};
    return device >= 0 && device < max_devices ? table.resources_[static_cast<std::size_t>(device)] : nullptr;
  }

  static bool serves(int device) noexcept
  {
    resource_table& table = instance();
    const std::scoped_lock lock{table.mutex_};
    return table.resources_[static_cast<std::size_t>(device)] != nullptr; // A copy could end up the last owner.
  }

  // Bad requests and streams are left to the pool, which has the words for them.
  static bool allocate(const stream_state& stream, const request& asked, outcome& result)
  {
    if (inside_resource() || asked.count == 0 || asked.flaw() != refusal::none)
    {
      return false;
    }
    const loan made{resource_of(locate_stream(stream).device), asked.bytes(),
                    asked.alignment > driver_alignment ? asked.alignment : driver_alignment};
    if (made.from == nullptr)
    {
      return false;
    }
    const inside_scope inside{inside_resource()};
    const auto scope     = source_scope(*made.from, stream.handle);
    const auto give_back = [&](void* block) {
      made.from->deallocate(stream.handle, block, made.bytes, made.alignment);
    };
    std::unique_ptr<void, decltype(give_back)> block{made.from->allocate(stream.handle, made.bytes, made.alignment),
                                                     give_back};
    if (block == nullptr || aligned_up(block.get(), asked.alignment) != block.get())
    {
      result.reason = refusal::unfit_default_resource;
      return true;
    }
    resource_table& table = instance();
    const std::scoped_lock lock{table.mutex_};
    table.loans_.emplace(block.get(), made);
    table.publish();
    result.address = block.release();
    return true;
  }

  static bool deallocate(const stream_state& stream, void* address) noexcept
  {
    loan ended;
    {
      resource_table& table = instance();
      const std::scoped_lock lock{table.mutex_};
      const auto [first, last] = table.loans_.equal_range(address);
      if (first == last)
      {
        return false;
      }
      const auto newest = std::prev(last);
      ended             = std::move(newest->second);
      table.loans_.erase(newest);
      table.publish();
    }
    const inside_scope inside{inside_resource()};
    const auto scope = source_scope(*ended.from, stream.handle);
    ended.from->deallocate(stream.handle, address, ended.bytes, ended.alignment);
    return true;
  }

  // Once nothing is set and nothing is out, warm calls share no lock again, and the router's code may be unloaded.
  void publish() noexcept
  {
    const erased_resource* live = loans_.empty() ? nullptr : loans_.begin()->second.from.get();
    for (std::size_t device = 0; live == nullptr && device < resources_.size(); ++device)
    {
      live = resources_[device].get();
    }
    active_router.store(live != nullptr ? live->router : nullptr, std::memory_order_release);
  }

  std::mutex mutex_; // Guards what follows, and stores to `active_router`.
  std::array<std::shared_ptr<erased_resource>, max_devices> resources_;
  // A resource may be carved out of another's block, and so repeat its address. Equal keys stay in order of arrival.
  std::multimap<void*, loan> loans_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
