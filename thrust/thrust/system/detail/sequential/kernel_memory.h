// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes thrust::seq(ref) take its temporary storage from an arena or a heap, in device code.
//
// They are known by their nested `kernel_ref`, so a program that does not include them compiles none of their code.

#pragma once

#include <thrust/detail/allocator_aware_execution_policy.h>
#include <thrust/detail/config.h>
#include <thrust/system/detail/sequential/execution_policy.h>

#include <cuda/std/__type_traits/remove_cvref.h>
#include <cuda/std/__type_traits/void_t.h>
#include <cuda/std/__utility/pair.h>
#include <cuda/std/cstddef>

THRUST_NAMESPACE_BEGIN
namespace detail
{

template <class Ref>
class seq_with_kernel_memory : public system::detail::sequential::execution_policy<seq_with_kernel_memory<Ref>>
{
public:
  seq_with_kernel_memory() = default;

  _CCCL_HOST_DEVICE explicit seq_with_kernel_memory(Ref source) noexcept
      : source_(source)
  {}

  // Of two systems, Thrust picks the one that the other converts to. It does not make the conversion.
  template <class Derived>
  _CCCL_HOST_DEVICE seq_with_kernel_memory(const thrust::execution_policy<Derived>& /*other*/) noexcept;

  [[nodiscard]] _CCCL_HOST_DEVICE Ref ref() const noexcept
  {
    return source_;
  }

private:
  Ref source_;
};

// Stops the kernel if there is no room: an algorithm has no way to say that it failed.
template <class T, class Ref>
_CCCL_HOST_DEVICE ::cuda::std::pair<T*, ::cuda::std::ptrdiff_t>
get_temporary_buffer(seq_with_kernel_memory<Ref>& policy, ::cuda::std::ptrdiff_t count)
{
  constexpr auto most = ~::cuda::std::size_t{0};
  const auto elements = static_cast<::cuda::std::size_t>(count);
  void* const block   = policy.ref().allocate(elements <= most / sizeof(T) ? elements * sizeof(T) : most, alignof(T));
  return {static_cast<T*>(block), count};
}

template <class Pointer, class Ref>
_CCCL_HOST_DEVICE void return_temporary_buffer(seq_with_kernel_memory<Ref>& policy, Pointer elements,
                                               ::cuda::std::ptrdiff_t count)
{
  policy.ref().deallocate(elements.get(), static_cast<::cuda::std::size_t>(count) * sizeof(*elements.get()));
}

template <class Source, class = void>
struct seq_with
{
  using type = execute_with_allocator<Source, system::detail::sequential::execution_policy>;
};

template <class Source>
struct seq_with<Source, ::cuda::std::void_t<typename ::cuda::std::remove_cvref_t<Source>::kernel_ref>>
{
  using type = seq_with_kernel_memory<typename ::cuda::std::remove_cvref_t<Source>::kernel_ref>;
};

// What `seq(source)` returns.
template <>
template <class Source>
struct allocator_aware_execution_policy<system::detail::sequential::execution_policy>::execute_with_allocator_type
    : seq_with<Source>
{};

} // namespace detail
THRUST_NAMESPACE_END
