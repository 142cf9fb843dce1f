// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Whole pages of the host's memory, not initialised.

#pragma once

#include <cuda/__kernel_memory/bits.h>

#include <memory>

#ifdef __linux__
#  include <sys/mman.h>
#endif

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// They are huge ones if there are many, since the collector reads them at random.
class host_pages
{
public:
  explicit host_pages(std::size_t bytes)
      : bytes_(rounded_up(bytes + (bytes == 0 ? 1 : 0), page_for(bytes)))
      , memory_(static_cast<char*>(::operator new(bytes_, std::align_val_t{page_for(bytes)})),
                {std::align_val_t{page_for(bytes)}})
  {
#ifdef MADV_HUGEPAGE
    if (page_for(bytes) == huge)
    {
      madvise(get(), bytes_, MADV_HUGEPAGE);
    }
#endif
  }

  [[nodiscard]] char* get() const noexcept
  {
    return memory_.get();
  }

  [[nodiscard]] std::size_t size() const noexcept
  {
    return bytes_;
  }

  void keep_for_ever() noexcept
  {
    [[maybe_unused]] const char* const kept = memory_.release();
  }

private:
  static constexpr std::size_t huge = std::size_t{1} << 21;

  struct release
  {
    void operator()(char* memory) const noexcept
    {
      ::operator delete(memory, alignment);
    }

    std::align_val_t alignment;
  };

  [[nodiscard]] static std::size_t page_for(std::size_t bytes) noexcept
  {
    return bytes < huge ? std::size_t{1} << 16 : huge;
  }

  std::size_t bytes_;
  std::unique_ptr<char, release> memory_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
