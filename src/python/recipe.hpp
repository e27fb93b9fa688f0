#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <vector>

#include "geometry.hpp"
#include "warploom/epilogue.hpp"

namespace warploom::python {

/// An epilogue, with the extent of all that it reads and writes.
struct Recipe {
  /// That of a call's `epilogue=`, which may be None. With a bias that it does not name, `acc` stands for
  /// `acc + bias`. Recent ones are remembered. Null stands for the plain product.
  static std::shared_ptr<const Recipe> of(nanobind::handle epilogue, bool has_bias);

  explicit Recipe(Epilogue parsed);

  Epilogue epilogue;
  Extent d;
  std::vector<Extent> operands;  ///< For each of `epilogue.operand_names()`.
  std::vector<Extent> outputs;   ///< For each of `epilogue.output_names()`.
  bool reduces_rows = false;
  bool pairs_columns = false;
};

}  // namespace warploom::python
