#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "warploom/device.hpp"
#include "warploom/problem.hpp"

namespace warploom::cli {

/// --arch and --device.
class DeviceOptions {
 public:
  void declare(Options& options);

  /// The GPU that they name, if they do.
  std::optional<Device> named() const;
  /// Whether they name `gpu`, or none.
  bool admit(const Device& gpu) const;

 private:
  std::optional<std::string> arch_;
  std::optional<std::string> device_;
};

/// The options that describe a problem, but for its sizes: formats, layouts, batch, epilogue and plan limits.
class ProblemOptions {
 public:
  void declare(Options& options);

  /// With dense operands. The epilogue's are those that `bound` already has, and for the rest what --operand
  /// or their names say.
  Problem problem(int64_t m, int64_t n, int64_t k, Problem bound = {}) const;
  PlanLimits limits() const;

  // For a command that takes A, B and the batch from files.

  /// Adds D, the epilogue and its outputs to a problem that has its sizes, A, B and the epilogue's operands.
  void add_outputs(Problem& problem) const;
  /// The format that the options give an operand, "a" and "b" among them.
  std::optional<Element> element(std::string_view operand) const;
  /// "row", "col", or empty if the options are silent; of "a", "b" or "d".
  const std::string& layout(char operand) const {
    return operand == 'a' ? a_layout_ : operand == 'b' ? b_layout_ : d_layout_;
  }
  std::optional<int64_t> batch() const { return batch_; }
  Epilogue epilogue() const { return epilogue_ ? Epilogue(*epilogue_) : Epilogue(); }

 private:
  struct OperandOption {
    std::string kind;
    std::optional<Element> element;
  };

  OperandOption operand_option(std::string_view name) const;
  void add_unbound_operand(Problem& problem, const std::string& name) const;

  std::optional<std::string> a_;
  std::optional<std::string> b_;
  std::optional<std::string> d_;
  std::string a_layout_;
  std::string b_layout_;
  std::string d_layout_;
  std::optional<int64_t> batch_;
  std::optional<std::string> epilogue_;
  std::vector<std::string> operands_;
  std::optional<int64_t> most_workspace_;
  bool batch_invariant_ = false;
};

/// Dense, with the matrices of a batch one after another.
MatrixFormat dense_format(Element element, int64_t rows, int64_t columns, bool by_columns, int64_t batch);

}  // namespace warploom::cli
