#pragma once

#include <string_view>

#include "problem/program.hpp"

namespace warploom {

/// A row of the one table of the epilogue language's functions. It is a step, a side of a pair, a reduction,
/// or defined in the language itself.
struct EpilogueFunction {
  std::string_view name;
  int arguments = 1;
  Function step = Function::sum;
  std::string_view definition;  ///< In terms of x, y and z.
  Pairing pairing = Pairing::none;
  int side = 0;
  Reduction reduction = Reduction::none;
  bool keeps_rows = true;
};

// clang-format off
inline constexpr EpilogueFunction epilogue_functions[] = {
  {"min",       2, Function::min},
  {"max",       2, Function::max},
  {"gelu",      1, Function::gelu},
  {"gelu_tanh", 1, Function::gelu_tanh},
  {"silu",      1, Function::silu},
  {"sigmoid",   1, Function::sigmoid},
  {"tanh",      1, Function::tanh},
  {"exp",       1, Function::exp},
  {.name = "clamp", .arguments = 3, .definition = "min(max(x, y), z)"},
  {.name = "relu",               .definition = "max(x, 0)"},
  {.name = "abs",                .definition = "max(x, -x)"},
  {.name = "swiglu",             .definition = "silu(gate(x)) * up(x)"},
  {.name = "geglu",              .definition = "gelu(gate(x)) * up(x)"},
  {.name = "swiglu_interleaved", .definition = "silu(even(x)) * odd(x)"},
  {.name = "geglu_interleaved",  .definition = "gelu(even(x)) * odd(x)"},
  {.name = "gate", .pairing = Pairing::halves,      .side = 0},
  {.name = "up",   .pairing = Pairing::halves,      .side = 1},
  {.name = "even", .pairing = Pairing::interleaved, .side = 0},
  {.name = "odd",  .pairing = Pairing::interleaved, .side = 1},
  {.name = "row_sum",  .reduction = Reduction::sum},
  {.name = "row_mean", .reduction = Reduction::mean},
  {.name = "row_max",  .reduction = Reduction::max},
  {.name = "row_min",  .reduction = Reduction::min},
  {.name = "col_sum",  .reduction = Reduction::sum,  .keeps_rows = false},
  {.name = "col_mean", .reduction = Reduction::mean, .keeps_rows = false},
  {.name = "col_max",  .reduction = Reduction::max,  .keeps_rows = false},
  {.name = "col_min",  .reduction = Reduction::min,  .keeps_rows = false},
};
// clang-format on

}  // namespace warploom
