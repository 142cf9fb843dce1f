// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Finds a block's record from its address.

#pragma once

#include <cuda/__stream_pool/block.h>

#include <array>
#include <cstdint>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// An intrusive hash table, so that no operation can fail. Not thread-safe.
class block_registry
{
public:
  block_registry() = default;

  // Deletes the records that remain. Their memory belongs to users who never freed it.
  ~block_registry()
  {
    for (block* entry : buckets_)
    {
      while (entry != nullptr)
      {
        block* const next = entry->next_in_bucket;
        delete entry;
        entry = next;
      }
    }
  }

  block_registry(const block_registry&)            = delete;
  block_registry& operator=(const block_registry&) = delete;

  void insert(block& added) noexcept
  {
    block*& head         = bucket(added.address);
    added.next_in_bucket = head;
    head                 = &added;
  }

  [[nodiscard]] block* find(const void* address) noexcept
  {
    return link_to(address);
  }

  void erase(const block& present) noexcept
  {
    link_to(present.address) = present.next_in_bucket;
  }

private:
  static constexpr unsigned bucket_bits = 12;

  block*& bucket(const void* address) noexcept
  {
    return buckets_[bucket_of(reinterpret_cast<std::uintptr_t>(address) >> 8U, bucket_bits)];
  }

  block*& link_to(const void* address) noexcept
  {
    block** link = &bucket(address);
    while (*link != nullptr && (*link)->address != address)
    {
      link = &(*link)->next_in_bucket;
    }
    return *link;
  }

  std::array<block*, std::size_t{1} << bucket_bits> buckets_{};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
