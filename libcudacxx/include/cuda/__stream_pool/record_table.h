// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A hash table of any size, in which a record is found without a lock.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <thread>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Readers follow these links while a writer changes them, so stores release and loads acquire.
struct record
{
  std::atomic<std::uint64_t> key{0}; // 0 while the record is spare.
  std::atomic<record*> next{nullptr}; // In its bucket, or among the spare ones.
  std::atomic<record*> younger{nullptr}; // Links all that the table has made.
};

// One thread at a time may add or remove. A removed record is kept for reuse, and nothing is deleted before the table
// is, so a reader never touches freed memory. But a record that the reader does not own may get another key at any
// time.
class record_table
{
public:
  record_table() = default;

  ~record_table()
  {
    for (const buckets* gone = buckets_.load(std::memory_order_relaxed); gone != nullptr;)
    {
      delete[] gone->heads;
      delete std::exchange(gone, gone->outgrown);
    }
  }

  record_table(const record_table&)            = delete;
  record_table& operator=(const record_table&) = delete;

  // Null only if the key was absent at some moment during the call.
  [[nodiscard]] record* find(std::uint64_t key) const noexcept
  {
    record* const found = glance(key);
    return CCCL_ASYNC_DETAIL_MOSTLY(found) ? found : find_for_certain(key);
  }

  // Never waits, but may also give null while records move.
  [[nodiscard]] record* glance(std::uint64_t key) const noexcept
  {
    const buckets* const now = buckets_.load(std::memory_order_acquire);
    record* found = CCCL_ASYNC_DETAIL_MOSTLY(now) ? now->head_of(key).load(std::memory_order_acquire) : nullptr;
    while (CCCL_ASYNC_DETAIL_MOSTLY(found)
           && !CCCL_ASYNC_DETAIL_MOSTLY(found->key.load(std::memory_order_acquire) == key))
    {
      found = found->next.load(std::memory_order_acquire);
    }
    return found;
  }

  // Starts the list of all records, spare ones too, which any thread may walk.
  [[nodiscard]] record* oldest() const noexcept
  {
    return oldest_.load(std::memory_order_acquire);
  }

  // Gives a spare record, with what its last use left in it, or a new one. Null if the host is out of memory.
  template <class Record>
  [[nodiscard]] Record* add(std::uint64_t key) noexcept
  {
    const bool has_spare = spare_ != nullptr || (make_room() && adopt(new (std::nothrow) Record));
    return has_spare ? static_cast<Record*>(use_spare(key)) : nullptr;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void remove(record& present) noexcept
  {
    std::atomic<record*>* link =
      &buckets_.load(std::memory_order_relaxed)->head_of(present.key.load(std::memory_order_relaxed));
    while (link->load(std::memory_order_relaxed) != &present)
    {
      link = &link->load(std::memory_order_relaxed)->next;
    }
    advance_version();
    link->store(present.next.load(std::memory_order_relaxed), std::memory_order_release);
    present.key.store(0, std::memory_order_release);
    present.next.store(spare_, std::memory_order_release);
    advance_version();
    spare_ = &present;
  }

  // For the owner's destructor, since only it knows their type.
  template <class Record>
  void delete_records() const noexcept
  {
    for (record* gone = oldest(); gone != nullptr;)
    {
      delete static_cast<Record*>(std::exchange(gone, gone->younger.load(std::memory_order_relaxed)));
    }
  }

private:
  [[nodiscard]] CCCL_ASYNC_DETAIL_SECOND_TRY record* find_for_certain(std::uint64_t key) const noexcept
  {
    for (;; std::this_thread::yield())
    {
      const unsigned version = version_.load(std::memory_order_acquire);
      record* const found    = glance(key);
      if (found != nullptr || (version % 2 == 0 && version_.load(std::memory_order_relaxed) == version))
      {
        return found;
      }
    }
  }

  struct buckets
  {
    unsigned bits;
    std::atomic<record*>* heads;
    const buckets* outgrown;

    [[nodiscard]] std::atomic<record*>& head_of(std::uint64_t key) const noexcept
    {
      return heads[(key * 0x9E3779B97F4A7C15ULL) >> (64U - bits)]; // The golden ratio spreads keys that step evenly.
    }

    void link(record& added) const noexcept
    {
      std::atomic<record*>& head = head_of(added.key.load(std::memory_order_relaxed));
      added.next.store(head.load(std::memory_order_relaxed), std::memory_order_release);
      head.store(&added, std::memory_order_release);
    }
  };

  void advance_version() noexcept
  {
    version_.store(version_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  // Keeps two buckets for each record. There is no spare one.
  CCCL_ASYNC_DETAIL_SLOW_PATH bool make_room() noexcept
  {
    const buckets* const now = buckets_.load(std::memory_order_relaxed);
    if (now != nullptr && (2 * made_) >> now->bits == 0)
    {
      return true;
    }
    const unsigned bits = now != nullptr ? now->bits + 1 : 8;
    auto* const heads   = new (std::nothrow) std::atomic<record*>[std::size_t{1} << bits]();
    auto* const larger  = heads != nullptr ? new (std::nothrow) buckets{bits, heads, now} : nullptr;
    if (larger == nullptr)
    {
      delete[] heads;
      return false;
    }
    advance_version();
    for (record* moved = oldest(); moved != nullptr; moved = moved->younger.load(std::memory_order_relaxed))
    {
      larger->link(*moved);
    }
    buckets_.store(larger, std::memory_order_release);
    advance_version();
    return true;
  }

  bool adopt(record* made) noexcept
  {
    if (made != nullptr)
    {
      list_end_->store(made, std::memory_order_release);
      list_end_ = &made->younger;
      spare_    = made;
      ++made_;
    }
    return made != nullptr;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH record* use_spare(std::uint64_t key) noexcept
  {
    record* const used = spare_;
    spare_             = used->next.load(std::memory_order_relaxed);
    used->key.store(key, std::memory_order_release);
    buckets_.load(std::memory_order_relaxed)->link(*used);
    return used;
  }

  // Odd while records move, which can lead a reader astray. One that sees any store of the move sees the odd number.
  std::atomic<unsigned> version_{0};
  std::atomic<const buckets*> buckets_{nullptr};
  std::atomic<record*> oldest_{nullptr};
  // The writer's own.
  std::atomic<record*>* list_end_ = &oldest_;
  record* spare_                  = nullptr;
  std::size_t made_               = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
