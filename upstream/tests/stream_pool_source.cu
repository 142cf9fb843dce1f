// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The source keeps a block that may be busy in its backlog, and frees it after a wait for the device.

#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/source.h>

#include <unittest/unittest.h>

void TestSourceFreesItsBacklogOnlyAfterAWait()
{
  const cccl_async::stream_state stream      = cccl_async::inspect_stream(cudaStreamPerThread);
  const cccl_async::stream_location location = cccl_async::locate_stream(stream);
  cccl_async::source source{location.device, std::size_t{1} << 30U, nullptr};
  cccl_async::allocation memory;
  memory.bytes = 1024;
  memory.from  = cccl_async::origin::cuda_malloc;
  ASSERT_EQUAL(source.find_home(&stream, location.context, memory.home), cudaSuccess);
  ASSERT_EQUAL(source.allocate(memory, &stream, false), cudaSuccess);

  source.defer(memory);
  source.clear_backlog(false);
  ASSERT_EQUAL(source.reserved_bytes(), memory.bytes);
  source.clear_backlog(true);
  ASSERT_EQUAL(source.reserved_bytes(), std::size_t{0});
}
DECLARE_UNITTEST(TestSourceFreesItsBacklogOnlyAfterAWait);
