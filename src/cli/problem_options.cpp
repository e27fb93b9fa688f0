#include "cli/problem_options.hpp"

#include <algorithm>

#include "formats/element.hpp"
#include "problem/epilogue_tree.hpp"
#include "support/fail.hpp"

namespace warploom::cli {
namespace {

Element default_output(Element a) {
  if (!info(a).is_float()) return Element::i32;
  return bits(a) >= 16 ? a : Element::bf16;
}

/// What an operand is by custom, so that the usual epilogues need no --operand.
std::string_view customary_kind(std::string_view name) {
  if (name == "bias") return "row";
  if (name == "skip" || name == "residual" || name == "c" || name == "C") return "matrix";
  return name == "alpha" || name == "beta" ? "scalar" : "";
}

bool is_kind(std::string_view word) {
  return word == "row" || word == "col" || word == "matrix" || word == "scalar";
}

}  // namespace

MatrixFormat dense_format(Element element, int64_t rows, int64_t columns, bool by_columns, int64_t batch) {
  MatrixFormat format = by_columns ? column_major(element, rows) : row_major(element, columns);
  // Larger sizes are refused later, by name.
  if (batch != 1 && std::max(rows, columns) <= INT32_MAX) format.batch_stride = rows * columns;
  return format;
}

void DeviceOptions::declare(Options& options) {
  options.add("--arch", "ARCH", arch_, "The architecture to compile for or to emulate, such as sm_90a");
  options.add("--device", "NAME", device_, "The same by a GPU's name: see warploom devices");
}

std::optional<Device> DeviceOptions::named() const {
  if (arch_ && device_) fail<UsageError>("--arch and --device both name a GPU; give one of them");
  if (device_) return parse_option("--device", *device_, device_named);
  if (!arch_) return std::nullopt;
  return parse_option("--arch", *arch_, [](const std::string& text) { return device_for(parse_arch(text)); });
}

bool DeviceOptions::admit(const Device& gpu) const {
  const std::optional<Device> wanted = named();
  return !wanted || (wanted->arch == gpu.arch && (arch_ || wanted->multiprocessors == gpu.multiprocessors));
}

void ProblemOptions::declare(Options& options) {
  options.add("--a", "FORMAT", a_, "A's format (bf16)");
  options.add("--b", "FORMAT", b_, "B's format (A's)");
  options.add("--d", "FORMAT", d_, "D's format (A's, if that is a float of 16 bits or more)");
  options.add_choice("--a-layout", {"row", "col"}, a_layout_, "A's order in memory (row)");
  options.add_choice("--b-layout", {"row", "col"}, b_layout_,
                     "B's order in memory (col, as a weight [N, K] lies)");
  options.add_choice("--d-layout", {"row", "col"}, d_layout_, "D's order in memory (row)");
  options.add("--batch", "COUNT", batch_, "That many products in one launch (1)");
  options.add("--epilogue", "EXPR", epilogue_,
              "What to make of the product, acc: 'gelu(0.5 * acc + bias) + skip'");
  options.add("--operand", "NAME=KIND[:FORMAT]", operands_,
              "What an epilogue's name is: row, col, matrix or scalar; or NAME=FORMAT alone");
  options.add("--max-workspace", "BYTES", most_workspace_, "Use no plan that needs more scratch memory");
  options.add_flag("--batch-invariant", batch_invariant_, "Give a row's result the same bits whatever M is");
}

PlanLimits ProblemOptions::limits() const {
  if (most_workspace_.value_or(0) < 0)
    fail<UsageError>("--max-workspace cannot be negative, got {}", *most_workspace_);
  return {.workspace_bytes = most_workspace_.value_or(INT64_MAX), .batch_invariant = batch_invariant_};
}

ProblemOptions::OperandOption ProblemOptions::operand_option(std::string_view name) const {
  OperandOption option;
  for (const std::string& text : operands_) {
    if (!text.starts_with(std::string(name) + "=")) continue;
    std::string rest = text.substr(name.size() + 1);
    if (const std::string first = rest.substr(0, rest.find(':')); is_kind(first)) {
      option.kind = first;
      rest.erase(0, first.size() + 1);
    }
    if (rest.empty() && !option.kind.empty()) continue;
    option.element =
        parse_option("--operand takes row, col, matrix, scalar or a format", rest, parse_element);
  }
  return option;
}

std::optional<Element> ProblemOptions::element(std::string_view operand) const {
  const auto parse = [](const char* option, const std::optional<std::string>& text) {
    return text ? std::optional(parse_option(option, *text, parse_element)) : std::nullopt;
  };
  if (operand == "a" || (operand == "b" && !b_)) return parse("--a", a_);
  if (operand == "b") return parse("--b", b_);
  return operand == "d" ? parse("--d", d_) : operand_option(operand).element;
}

void ProblemOptions::add_unbound_operand(Problem& problem, const std::string& name) const {
  const OperandOption option = operand_option(name);
  const std::string_view kind = option.kind.empty() ? customary_kind(name) : option.kind;
  if (kind.empty()) {
    problem.epilogue.tree().fail_at_name(name,
                                         fmt::format("unknown name '{0}'; bind it with --in {0}=FILE, or "
                                                     "draw it with --operand {0}=row|col|matrix|scalar",
                                                     name));
  }
  if (kind == "scalar") return problem.scalars.push_back(name);
  ArrayFormat& array =
      problem.inputs.emplace_back(name, option.element.value_or(default_output(problem.a.element)));
  if (kind == "matrix" && problem.batch != 1) array.shape.push_back(problem.batch);
  if (kind != "row") array.shape.push_back(problem.m);
  array.shape.push_back(kind == "col" ? 1 : operand_width(problem, name));
}

void ProblemOptions::add_outputs(Problem& problem) const {
  problem.epilogue = epilogue();
  const auto [rows, columns] = d_sizes(problem);
  const Element d = element("d").value_or(default_output(problem.a.element));
  problem.d = dense_format(d, rows, columns, d_layout_ == "col", problem.batch);
  for (const std::string& name : problem.epilogue.output_names()) {
    std::vector<int64_t> shape = output_shape(problem, name);
    const bool is_reduction = shape.size() == (problem.batch == 1 ? 1 : 2);
    problem.outputs.push_back(
        {name, operand_option(name).element.value_or(is_reduction ? Element::f32 : d), std::move(shape)});
  }
  for (const std::string& text : operands_) {
    const std::string name = text.substr(0, text.find('='));
    const Epilogue& used = problem.epilogue;
    if (name == text ||
        std::ranges::count(used.operand_names(), name) + std::ranges::count(used.output_names(), name) == 0) {
      fail<UsageError>("--operand takes a name of the epilogue, '=' and what it is, got '{}'", text);
    }
  }
}

Problem ProblemOptions::problem(int64_t m, int64_t n, int64_t k, Problem bound) const {
  Problem problem = std::move(bound);
  problem.m = m;
  problem.n = n;
  problem.k = k;
  problem.batch = batch_.value_or(1);
  if (std::min({m, n, k}) < 0) fail<UsageError>("sizes cannot be negative, got {} {} {}", m, n, k);
  if (problem.batch < 0) fail<UsageError>("--batch cannot be negative, got {}", problem.batch);
  problem.a = dense_format(element("a").value_or(Element::bf16), m, k, a_layout_ == "col", problem.batch);
  problem.b = dense_format(element("b").value_or(Element::bf16), k, n, b_layout_ != "row", problem.batch);
  add_outputs(problem);
  for (const std::string& name : problem.epilogue.operand_names()) {
    if (std::ranges::count(problem.scalars, name) +
            std::ranges::count(problem.inputs, name, &ArrayFormat::name) ==
        0) {
      add_unbound_operand(problem, name);
    }
  }
  return problem;
}

}  // namespace warploom::cli
