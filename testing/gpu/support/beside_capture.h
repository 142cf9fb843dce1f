// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes calls while a graph is being captured in global mode, on a stream that they do not use.

#pragma once

#include "handles.h"
#include "support/refusal.h"

#include <gtest/gtest.h>

#include <future>

namespace test
{

// The policy says whether another thread makes the call, or the one that captures.
template <class Call>
void expect_harmless_to_a_capture(std::launch caller, Call call)
{
  const stream_owner capturing = make_stream();
  check(cudaStreamBeginCapture(capturing.get(), cudaStreamCaptureModeGlobal));
  EXPECT_NO_THROW(std::async(caller, call).get());
  cudaGraph_t made = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(capturing.get(), &made), cudaSuccess);
  check(cudaGraphDestroy(made));
}

inline constexpr std::launch another_thread   = std::launch::async;
inline constexpr std::launch capturing_thread = std::launch::deferred;

// First cold, then warm.
template <class Call>
void expect_harmless_to_any_capture(const char* name, Call call)
{
  SCOPED_TRACE(name);
  for (const std::launch caller : {another_thread, capturing_thread, another_thread})
  {
    expect_harmless_to_a_capture(caller, call);
  }
}

// Gives the message with which `call` is refused on a capturing stream, and expects a valid graph with nothing in it.
template <class Call>
std::string refusal_under_capture(cudaStream_t stream, const Call& call)
{
  std::string message;
  const graph captured{stream, [&] { message = refusal_of<std::runtime_error>(call); }};
  std::size_t nodes = 0;
  check(cudaGraphGetNodes(captured.get(), nullptr, &nodes));
  EXPECT_EQ(nodes, 0U);
  return message;
}

} // namespace test
