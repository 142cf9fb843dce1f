// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A program that loads, uses and closes a library again and again, and has no pool of its own.

#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"
#include "gpu/support/memory.h"
#include "scan_unit.h"

#include <dlfcn.h>

namespace test
{
namespace
{

class WholeDevice : public GpuTest
{
protected:
  // Returns whether the library was gone in the end.
  bool reload_without_growth(const std::string& name, bool then_trim)
  {
    constexpr int loads    = 8;
    const std::string file = "lib" + name + ".so";
    const keys data{100000};
    std::size_t after_second = 0;
    for (int load = 1; load <= loads; ++load)
    {
      void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (library == nullptr)
      {
        throw std::runtime_error{dlerror()};
      }
      reinterpret_cast<scan_function*>(dlsym(library, name.c_str()))(
        {stream, data.begin(), data.end(), nullptr, then_trim});
      check(cudaStreamSynchronize(stream));
      EXPECT_EQ(dlclose(library), 0);
      after_second = load == 2 ? free_memory() : after_second;
    }
    EXPECT_TRUE(data.are_scanned(loads));
    EXPECT_TRUE(under_a_tool() || free_memory() + 16 * mib >= after_second);
    return dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr;
  }
};

TEST_F(WholeDevice, ReloadedLibraryFindsItsPoolAgain)
{
  reload_without_growth("scan_in_plugin", false);
}

TEST_F(WholeDevice, LibraryThatReallyUnloadsLeavesNothingIfItTrims)
{
  EXPECT_TRUE(reload_without_growth("scan_in_unloadable_plugin", true));
}

} // namespace
} // namespace test
