#pragma once

#include <optional>
#include <vector>

#include "warploom/problem.hpp"

// An epilogue as the kernels and the reference both read it: steps on one grid of [m, width] elements, with
// all broadcasting and pairing turned into strides.
namespace warploom {

enum class Function : uint8_t {
  sum,     ///< The product's element. `x` says which of a pair: 0 or 1.
  input,   ///< `inputs[x]`.
  scalar,  ///< `scalars[x]`.
  // The rest take the results of the earlier steps `x` and, if they have two operands, `y`.
  add,
  subtract,
  multiply,
  divide,
  min,  ///< NaN if either operand is, as in NumPy. Likewise max.
  max,
  negate,
  gelu,
  gelu_tanh,
  silu,
  sigmoid,
  tanh,
  exp,
};

/// Every step computes in f32.
struct Step {
  Function function = Function::sum;
  int x = 0;
  int y = 0;

  bool operator==(const Step&) const = default;
};

/// Which two of the product's n columns make column j of a grid that is n / 2 wide.
enum class Pairing : uint8_t {
  none,
  halves,       ///< j and n / 2 + j.
  interleaved,  ///< 2 j and 2 j + 1.
};

enum class Reduction : uint8_t { none, sum, mean, max, min };

/// The grid's elements in one of a launch's buffers. A stride is zero along what is broadcast or reduced.
struct GridView {
  static constexpr int in_d = -1;

  int buffer = in_d;  ///< An index into the launch's extra operands, or `in_d`.
  int64_t byte_offset = 0;
  MatrixFormat format;  ///< Its alignment is that of the view's own first element.
};

struct ProgramOutput {
  int step = 0;
  GridView view;
  Reduction reduction = Reduction::none;
  bool keeps_rows = true;  ///< A reduction gives one value for each row; else one for each column.
};

struct ProgramScalar {
  float literal = 0;
  std::optional<int> argument;  ///< An index into the launch's scalars, which then stands for the literal.
};

struct Program {
  Pairing pairing = Pairing::none;
  std::vector<Step> steps;
  std::vector<GridView> inputs;  ///< Of f32, f16 or bf16. One may be exactly an output.
  std::vector<ProgramScalar> scalars;
  std::vector<ProgramOutput> outputs;  ///< Of f32, f16 or bf16.
};

/// Of a valid problem. With no epilogue, it is one step that is written to D.
Program program_of(const Problem& problem);

}  // namespace warploom
