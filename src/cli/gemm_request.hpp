#pragma once

#include <map>

#include "cli/operand_files.hpp"
#include "cli/problem_options.hpp"
#include "warploom/operands.hpp"

namespace warploom::cli {

/// A problem, and those of its operands that the command line gives.
struct GemmRequest {
  Problem problem;
  std::map<std::string, OperandFile> files;  ///< By operand: "a", "b", or a name of the epilogue.
  std::vector<float> scalars;                ///< The values of the problem's first scalars.

  /// If A and B come from files, nothing is random.
  bool has_all_operands() const { return files.contains("a"); }
  std::vector<std::string> input_paths() const;
  /// Null or missing for what is to be random.
  Operands given() const;
  /// Zeros, for "d" or one of the epilogue's outputs.
  OperandFile make_output(const std::string& name) const;
};

/// The options of `warploom gemm` that say what to compute.
class GemmRequestOptions {
 public:
  void declare(Options& options);

  /// Reads the files that they name.
  GemmRequest resolve() const;
  PlanLimits limits() const { return problem_options_.limits(); }

 private:
  std::map<std::string, std::string> bindings(const Epilogue& epilogue) const;
  void bind_epilogue_operand(GemmRequest& request, const std::string& name, const std::string& value) const;
  MatrixFormat read_matrix(GemmRequest& request, char operand, const std::string& path) const;
  void take_sizes_from_files(GemmRequest& request) const;

  std::optional<int64_t> m_;
  std::optional<int64_t> n_;
  std::optional<int64_t> k_;
  std::vector<std::string> inputs_;
  ProblemOptions problem_options_;
};

}  // namespace warploom::cli
