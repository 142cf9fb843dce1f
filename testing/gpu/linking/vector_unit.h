// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A device_vector that crosses from one library to another.

#pragma once

#include <cstddef>

struct vector_unit
{
  void* (*make)(std::size_t size, int value);
  std::size_t (*sum_and_destroy)(void* vector);
};

extern const vector_unit vectors_on_stock;
extern const vector_unit vectors_on_ours;
