#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "warploom/array.hpp"
#include "warploom/problem.hpp"

namespace warploom::cli {

/// A problem, with its operands if they come from files.
struct GemmRequest {
  Problem problem;
  std::vector<std::string> input_paths;  ///< Of a and b, or none.
  Array a;
  Array b;
  std::vector<std::string> conversions;  ///< A line for each file whose values were converted.

  bool has_files() const { return !input_paths.empty(); }
};

/// The options of `warploom gemm` that say what to compute.
class GemmRequestOptions {
 public:
  void declare(Options& options);

  /// Reads the files that they name.
  GemmRequest resolve() const;

 private:
  std::vector<std::string> input_paths() const;
  void read_operands(GemmRequest& request, std::optional<Element> a, std::optional<Element> b) const;

  std::optional<int64_t> m_;
  std::optional<int64_t> n_;
  std::optional<int64_t> k_;
  std::optional<std::string> a_;
  std::optional<std::string> b_;
  std::optional<std::string> d_;
  std::string a_layout_;
  std::string b_layout_;
  std::string d_layout_;
  std::vector<std::string> inputs_;
};

/// An array of zeros that can hold the problem's output.
Array output_array(const Problem& problem);

/// The output as it is saved. A format that NumPy lacks is widened to f32, which is exact, unless `as_bits`.
Array saved_form(Array output, Element element, bool as_bits);

}  // namespace warploom::cli
