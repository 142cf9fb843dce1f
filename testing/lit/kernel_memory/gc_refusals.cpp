// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the collector cannot manage safely does not compile, and the message says why.
//
// RUN: not %{cxx} -fsyntax-only %s -DMISTAKES 2> %t.log
// RUN: grep -c 'error: .*The collector runs no destructors' %t.log | grep -x 2
// RUN: grep 'error: .*Use cuda::gc::array for several' %t.log
// RUN: grep 'error: .*has_no_pointers must be trivially copyable' %t.log
// RUN: grep 'error: .*must not be packed' %t.log
//
// RUN: %{cxx} -fsyntax-only %s

#include <cuda/gc>

#include <string>
#include <type_traits>

using link_type = cuda::gc::member<int>;

static_assert(!std::is_convertible_v<link_type&, link_type>, "`auto next = node->next;` would keep nothing alive.");
static_assert(!std::is_convertible_v<int*, cuda::gc::root<int>> && !std::is_assignable_v<link_type&, int*>);

struct holds_a_root
{
  cuda::gc::root<int> held;
};

struct hides_a_member
{
  link_type held;
};

template <>
inline constexpr bool cuda::gc::has_no_pointers<hides_a_member> = true;

#pragma pack(push, 1)
struct packs_a_member
{
  char before;
  link_type held;
};
#pragma pack(pop)

bool make_each(cuda::gc::heap_ref heap)
{
#ifdef MISTAKES
  static_cast<void>(heap.make<std::string>());
  static_cast<void>(heap.make<holds_a_root>());
  static_cast<void>(heap.make<hides_a_member>());
  static_cast<void>(heap.make<packs_a_member>());
  static_cast<void>(heap.make<int[4]>());
#endif
  return static_cast<bool>(heap.try_make<link_type>());
}
