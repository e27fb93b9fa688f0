#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/builder.hpp"
#include "kernels/plan.hpp"

namespace warploom::kernels {

/// A launch's arguments, each with its parameter's name. Each part of a kernel adds those that it reads, so
/// the host's values and the kernel's signature come from one list, and cannot disagree.
struct NamedArguments {
  std::vector<std::string> names;
  std::vector<Argument> values;

  void add(std::string name, Argument value) {
    names.push_back(std::move(name));
    values.push_back(std::move(value));
  }
  /// A number under 2^32, which the kernel reads as a u32.
  void add_count(std::string name, int64_t value) { add(std::move(name), static_cast<int32_t>(value)); }
};

/// The kernel's side of such a list.
class Parameters {
 public:
  /// Declares a parameter for each argument, of which only the name and kind matter.
  Parameters(ir::Builder& builder, const NamedArguments& arguments);

  ir::Value operator[](std::string_view name) const;
  ir::Builder& builder() const { return builder_; }

 private:
  ir::Builder& builder_;
  std::vector<std::pair<std::string, ir::Value>> values_;
};

/// Division by a launch argument, as a multiplication and a shift. Dividends are under 2^31.
class Divisor {
 public:
  static void add_arguments(NamedArguments& arguments, const std::string& name, int64_t divisor);
  Divisor(const Parameters& parameters, const std::string& name);

  struct Result {
    ir::Value quotient;
    ir::Value remainder;
  };
  Result divide(ir::Value dividend) const;
  ir::Value value() const { return divisor_; }

  friend Divisor select(ir::Value condition, Divisor if_true, const Divisor& if_false);

 private:
  ir::Value divisor_;
  ir::Value multiplier_;
  ir::Value shift_;
};

}  // namespace warploom::kernels
