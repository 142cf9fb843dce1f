// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Blocks that are filled with a pattern of their own, so that an overlap shows. For host threads and kernels alike.

#pragma once

#include <cuda/std/detail/__config>

#include <cstddef>
#include <cstdint>

namespace test
{

[[nodiscard]] _CCCL_HOST_DEVICE constexpr std::uint64_t hashed(std::uint64_t value)
{
  value = (value + 1) * 0x9E3779B97F4A7C15ULL;
  value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93ULL;
  return value ^ (value >> 32);
}

struct block_shape
{
  std::size_t bytes;
  std::size_t alignment;
};

// Sizes below 2^`order`, with each power of two as likely as another. One in eight is aligned to more than 16.
[[nodiscard]] _CCCL_HOST_DEVICE constexpr block_shape mixed_shape(std::uint64_t seed, unsigned order)
{
  const std::uint64_t random = hashed(seed);
  const std::size_t range    = std::size_t{2} << (random % order);
  return {(random >> 32) % range, std::size_t{1} << ((random >> 8) % 8 == 0 ? (random >> 16) % order : 3)};
}

struct block
{
  unsigned char* address = nullptr;
  block_shape shape{};
  std::uint64_t seed = 0;

  // Has no address if the allocation is refused.
  template <class Ref>
  [[nodiscard]] _CCCL_HOST_DEVICE static block filled(const Ref& from, block_shape shape, std::uint64_t seed)
  {
    const block made{static_cast<unsigned char*>(from.try_allocate(shape.bytes, shape.alignment)), shape, seed};
    for (std::size_t index = 0; made.address != nullptr && index < shape.bytes; index = made.after(index))
    {
      made.address[index] = made.byte_at(index);
    }
    return made;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool is_intact() const
  {
    bool intact = reinterpret_cast<std::uintptr_t>(address) % (shape.alignment != 0 ? shape.alignment : 1) == 0;
    for (std::size_t index = 0; address != nullptr && index < shape.bytes; index = after(index))
    {
      intact = intact && address[index] == byte_at(index);
    }
    return intact;
  }

  // Gives whether it was intact.
  template <class Ref>
  [[nodiscard]] _CCCL_HOST_DEVICE bool free_to(const Ref& owner)
  {
    const bool intact = is_intact();
    owner.deallocate(address, shape.bytes, shape.alignment);
    address = nullptr;
    return intact;
  }

private:
  // Blocks begin at multiples of 16, so any overlap has a byte that both have written. Past 64 bytes only those and the
  // last are visited.
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t after(std::size_t index) const
  {
    return index < 64 || index + 16 >= shape.bytes ? index + 1 : index + 16;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned char byte_at(std::size_t index) const
  {
    return static_cast<unsigned char>((hashed(seed) >> (8 * ((index + index / 16) % 8))) + index / 128);
  }
};

} // namespace test
