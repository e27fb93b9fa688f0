#pragma once

#include "ir/builder.hpp"
#include "problem/program.hpp"

namespace warploom::kernels {

/// One of an epilogue's functions of f32 values, without branches or calls. A unary one ignores `y`.
ir::Value apply(Function function, ir::Value x, ir::Value y);

}  // namespace warploom::kernels
