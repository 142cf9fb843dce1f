// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sets an environment variable for a scope.

#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace test
{

class scoped_variable
{
public:
  scoped_variable(const char* name, const char* value)
      : name_(name)
  {
    if (const char* const earlier = std::getenv(name))
    {
      earlier_ = earlier;
    }
    setenv(name, value, 1);
  }

  ~scoped_variable()
  {
    earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_);
  }

  scoped_variable(const scoped_variable&)            = delete;
  scoped_variable& operator=(const scoped_variable&) = delete;

private:
  const char* name_;
  std::optional<std::string> earlier_;
};

} // namespace test
