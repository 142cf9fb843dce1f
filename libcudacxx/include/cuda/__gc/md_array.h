// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A collected array with several dimensions, whose extents are fixed when it is made.

#pragma once

#include <cuda/__gc/array.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc
{

// Made with `ref.make<md_array<T, 2>>(ref, rows, columns)`. The last index varies fastest. Debug builds check each.
template <class T, std::size_t Rank>
class md_array
{
public:
  using value_type = T;

  template <class... Extents>
  _CCCL_HOST_DEVICE explicit md_array(heap_ref heap, Extents... extents)
      : extents_{static_cast<std::size_t>(extents)...}
      , elements_(heap, count_of(extents_))
  {
    static_assert(sizeof...(Extents) == Rank, "An md_array needs one extent for each dimension.");
  }

  template <class... Indices>
  [[nodiscard]] _CCCL_HOST_DEVICE T& operator()(Indices... indices) noexcept
  {
    return data()[offset_of(indices...)];
  }

  template <class... Indices>
  [[nodiscard]] _CCCL_HOST_DEVICE const T& operator()(Indices... indices) const noexcept
  {
    return data()[offset_of(indices...)];
  }

  // clang-format off
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t extent(std::size_t dimension) const noexcept { return extents_[dimension]; }
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t size() const noexcept { return elements_.size(); }
  [[nodiscard]] _CCCL_HOST_DEVICE T* data() noexcept { return elements_.data(); }
  [[nodiscard]] _CCCL_HOST_DEVICE T* begin() noexcept { return elements_.begin(); }
  [[nodiscard]] _CCCL_HOST_DEVICE T* end() noexcept { return elements_.end(); }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* data() const noexcept { return elements_.data(); }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* begin() const noexcept { return elements_.begin(); }
  [[nodiscard]] _CCCL_HOST_DEVICE const T* end() const noexcept { return elements_.end(); }
  // clang-format on

private:
  using indices_type = ::cuda::std::array<std::size_t, Rank>;

  // Saturates.
  [[nodiscard]] _CCCL_HOST_DEVICE static std::size_t count_of(const indices_type& extents) noexcept
  {
    std::size_t count = 1;
    for (const std::size_t extent : extents)
    {
      count = extent == 0 || count <= SIZE_MAX / extent ? count * extent : SIZE_MAX;
    }
    return count;
  }

  template <class... Indices>
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t offset_of(Indices... given) const noexcept
  {
    static_assert(sizeof...(Indices) == Rank, "An md_array needs one index for each dimension.");
    const indices_type indices{static_cast<std::size_t>(given)...};
    std::size_t offset = 0;
    for (std::size_t dimension = 0; dimension < Rank; ++dimension)
    {
      if (CCCL_ASYNC_DETAIL_DEBUG_UNIT && indices[dimension] >= extents_[dimension])
      {
        ::cccl_async::stop("cccl-async: index %lld is out of range in dimension %llu of an md_array, which has %llu\n",
                           static_cast<long long>(indices[dimension]), printed_size{dimension},
                           printed_size{extents_[dimension]});
      }
      offset = offset * extents_[dimension] + indices[dimension];
    }
    return offset;
  }

  indices_type extents_;
  array<T> elements_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc

namespace cuda::gc
{
using ::cccl_async::gc::md_array;
} // namespace cuda::gc
