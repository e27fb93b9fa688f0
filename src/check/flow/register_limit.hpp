#pragma once

#include "ptx/function.hpp"

namespace warploom::analysis {

struct RegisterLimit {
  int registers = 255;
  const char* reason = "the most that a thread can have";
};

/// The registers that a function's directives leave each of its threads, before any `setmaxnreg`, on a GPU
/// whose multiprocessors each hold `resident_warps`.
RegisterLimit register_limit_of(const ptx::Function& function, int resident_warps = 64);

}  // namespace warploom::analysis
