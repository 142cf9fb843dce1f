// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Compiles CUDA source at run time, which needs no GPU.

#pragma once

#include <nvrtc.h>

#include <string>
#include <vector>

namespace test
{

struct compiled
{
  std::string ptx; // Empty on failure.
  std::string log;
};

inline compiled compile(const std::string& source, const std::vector<std::string>& options)
{
  std::vector<const char*> words{"-std=c++17", "-arch=compute_75"};
  for (const std::string& option : options)
  {
    words.push_back(option.c_str());
  }
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "test.cu", 0, nullptr, nullptr);
  const auto text_of = [&](auto get_size, auto get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::vector<char> text(size + 1);
    get(program, text.data());
    return std::string{text.data()};
  };
  const bool built = nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data()) == NVRTC_SUCCESS;
  compiled result{built ? text_of(nvrtcGetPTXSize, nvrtcGetPTX) : "",
                  text_of(nvrtcGetProgramLogSize, nvrtcGetProgramLog)};
  nvrtcDestroyProgram(&program);
  return result;
}

} // namespace test
