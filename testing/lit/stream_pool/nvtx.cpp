// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A profiler sees the slow paths of units from nvcc and from the host compiler, whichever the linker meets first.
//
// RUN: %{cxx} -DPROFILER -shared -fPIC %s -o %t.so
// RUN: %{nvcc} -x cu -c %s -o %t.nvcc.o -DUNIT=first
// RUN: %{cxx} -c %s -o %t.host.o -DUNIT=second -DMAIN
// RUN: %{bare-nvcc} %t.host.o %t.nvcc.o -o %t
// RUN: env NVTX_INJECTION64_PATH=%t.so %t | grep -Fx 'cccl-async(first)(second)'
//
// Without a unit that has NVTX, the program links and marks nothing.
//
// RUN: %{cxx} -c %s -o %t.plain.o -DUNIT=first
// RUN: %{bare-nvcc} %t.host.o %t.plain.o -o %t
// RUN: env NVTX_INJECTION64_PATH=%t.so %t | not grep .

#ifdef PROFILER

#  include <nvtx3/nvToolsExt.h>

#  include <cstdio>

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
  NvtxFunctionTable table = nullptr;
  unsigned size           = 0;
  static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS))
    ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  const auto set = [&](int id, auto* function) {
    *table[id] = reinterpret_cast<NvtxFunctionPointer>(reinterpret_cast<void*>(function));
  };
  set(
    NVTX_CBID_CORE2_DomainCreateA, +[](const char* name) {
      std::fputs(name, stdout);
      return nvtxDomainHandle_t{};
    });
  set(
    NVTX_CBID_CORE2_DomainRangePushEx,
    +[](nvtxDomainHandle_t, const nvtxEventAttributes_t* range) { return std::printf("(%s", range->message.ascii); });
  set(NVTX_CBID_CORE2_DomainRangePop, +[](nvtxDomainHandle_t) { return std::printf(")"); });
  return 1;
}

#elif defined(UNIT)

#  include <cuda/__stream_pool/source.h>

void first();

void UNIT()
{
  const cccl_async::source memory{0, 0, nullptr};
  const cccl_async::source::slow_path marked{memory, __func__};
}

#  ifdef MAIN
int main()
{
  first();
  second();
}
#  endif

#endif
