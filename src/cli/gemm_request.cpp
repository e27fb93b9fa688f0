#include "cli/gemm_request.hpp"

#include <algorithm>
#include <charconv>

#include "problem/buffers.hpp"
#include "problem/epilogue_tree.hpp"
#include "support/fail.hpp"

namespace warploom::cli {
namespace {

/// A file's sizes as a batch of matrices.
struct Sizes {
  int64_t batch;
  int64_t rows;
  int64_t columns;

  explicit Sizes(const Array& array)
      : batch(array.shape.size() == 3 ? array.shape[0] : 1),
        rows(array.shape.end()[-2]),
        columns(array.shape.back()) {}
};

}  // namespace

std::vector<std::string> GemmRequest::input_paths() const {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const auto& [name, file] : files) paths.push_back(file.path);
  return paths;
}

Operands GemmRequest::given() const {
  const auto address = [this](const std::string& name) -> const void* {
    const auto file = files.find(name);
    return file == files.end() ? nullptr : file->second.array.data.data();
  };
  Operands operands{address("a"), address("b")};
  for (const ArrayFormat& input : problem.inputs) operands.inputs.push_back(address(input.name));
  for (const float scalar : scalars) operands.scalars.push_back(scalar);
  return operands;
}

OperandFile GemmRequest::make_output(const std::string& name) const {
  OperandFile file;
  Array& array = file.array;
  if (const auto output = std::ranges::find(problem.outputs, name, &ArrayFormat::name);
      output != problem.outputs.end()) {
    file.element = output->element;
    array.shape = output->shape;
  } else {
    const auto [rows, columns] = d_sizes(problem);
    file.element = problem.d.element;
    array.shape = {rows, columns};
    array.column_major = problem.d.column_stride != 1;
    if (files.at("a").array.shape.size() == 3 || files.at("b").array.shape.size() == 3) {
      array.shape.insert(array.shape.begin(), problem.batch);
    }
  }
  array.type = data_type_of(file.element);
  array.data.resize(byte_count(array.type, array.shape));
  return file;
}

void GemmRequestOptions::declare(Options& options) {
  options.add("M", "", m_, "The rows of A and D");
  options.add("N", "", n_, "The columns of B and D");
  options.add("K", "", k_, "The columns of A and the rows of B");
  options.add("--in", "NAME=FILE", inputs_,
              "Read a, b or an epilogue's operand from a .npy file; NAME=NUMBER for a scalar");
  problem_options_.declare(options);
}

std::map<std::string, std::string> GemmRequestOptions::bindings(const Epilogue& epilogue) const {
  for (const char* taken : {"a", "b"}) {
    if (std::ranges::count(epilogue.operand_names(), taken) +
            std::ranges::count(epilogue.output_names(), taken) >
        0) {
      epilogue.tree().fail_at_name(
          taken, fmt::format("'{}' is the name of a matrix of the product; choose another", taken));
    }
  }
  std::map<std::string, std::string> values;
  for (const std::string& input : inputs_) {
    std::string name = input.substr(0, input.find('='));
    const bool is_read = std::ranges::count(epilogue.operand_names(), name) > 0;
    if (!is_read && (name == "A" || name == "B")) name = name == "A" ? "a" : "b";
    if (input.size() <= name.size() + 1 || (!is_read && name != "a" && name != "b")) {
      fail<UsageError>("--in takes a=FILE, b=FILE or a name that the epilogue reads, got '{}'", input);
    }
    if (!values.emplace(name, input.substr(name.size() + 1)).second)
      fail<UsageError>("--in {} is given twice", name);
  }
  if (values.contains("a") != values.contains("b"))
    fail<UsageError>("--in {}=FILE is missing", values.contains("a") ? 'b' : 'a');
  return values;
}

void GemmRequestOptions::bind_epilogue_operand(GemmRequest& request, const std::string& name,
                                               const std::string& value) const {
  float number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (end == value.data() + value.size()) {
    if (error != std::errc()) fail<UsageError>("--in {}: {} is outside f32's range", name, value);
    request.problem.scalars.push_back(name);
    request.scalars.push_back(number);
    return;
  }
  OperandFile& file = request.files[name] =
      read_operand(value, problem_options_.element(name), "--operand " + name + "=");
  // An epilogue computes in f32, so NumPy's default type would be rounded to that in any case.
  if (file.element == Element::f64) convert(file, Element::f32);
  file.array = to_row_major(std::move(file.array));
  request.problem.inputs.push_back({name, file.element, file.array.shape});
}

MatrixFormat GemmRequestOptions::read_matrix(GemmRequest& request, char operand,
                                             const std::string& path) const {
  const std::string name(1, operand);
  OperandFile& file = request.files[name] =
      read_operand(path, problem_options_.element(name), "--" + name + " ");
  const size_t rank = file.array.shape.size();
  if (rank != 2 && rank != 3)
    fail("cannot use {}: a matrix has 2 dimensions and a batch 3, and it has {}", path, rank);
  if (rank == 3 && (problem_options_.layout(operand) == "col" || problem_options_.layout('d') == "col")) {
    fail<UsageError>("{} is a batch, whose files are read and written by rows; leave out the col layout",
                     path);
  }
  file.array = in_layout(std::move(file.array), rank == 3 ? "row" : problem_options_.layout(operand));
  const Sizes sizes(file.array);
  return dense_format(file.element, sizes.rows, sizes.columns, file.array.column_major, sizes.batch);
}

void GemmRequestOptions::take_sizes_from_files(GemmRequest& request) const {
  const OperandFile& a_file = request.files.at("a");
  const OperandFile& b_file = request.files.at("b");
  const Sizes a(a_file.array);
  const Sizes b(b_file.array);
  const std::string shapes =
      fmt::format("{} is {} and {} is {}", a_file.path, describe_shape(a_file.array.shape), b_file.path,
                  describe_shape(b_file.array.shape));
  if (a.columns != b.rows) {
    fail("A's columns have to match B's rows, but {}{}", shapes,
         a.columns == b.columns ? "; if B is a weight [N, K], save its transpose" : "");
  }
  if (a.batch != b.batch && a.batch != 1 && b.batch != 1)
    fail("two batches have to be of one size, but {}", shapes);
  Problem& problem = request.problem;
  problem.m = a.rows;
  problem.n = b.columns;
  problem.k = a.columns;
  problem.batch = a.batch == 1 ? b.batch : a.batch;
  if (m_ && (m_ != problem.m || n_ != problem.n || k_ != problem.k))
    fail("M N K are given as {} {} {}, but {}", *m_, *n_, *k_, shapes);
  if (const auto batch = problem_options_.batch(); batch && batch != problem.batch)
    fail("--batch is {}, but {}", *batch, shapes);
}

GemmRequest GemmRequestOptions::resolve() const {
  const std::map<std::string, std::string> values = bindings(problem_options_.epilogue());
  if (!k_ && (m_ || !values.contains("a"))) {
    fail<UsageError>(
        "gemm takes the three sizes M N K, or --in a=FILE --in b=FILE (see warploom gemm --help)");
  }
  GemmRequest request;
  for (const auto& [name, value] : values) {
    if (name != "a" && name != "b") bind_epilogue_operand(request, name, value);
  }
  if (!values.contains("a")) {
    request.problem = problem_options_.problem(*m_, *n_, *k_, request.problem);
    return request;
  }
  request.problem.a = read_matrix(request, 'a', values.at("a"));
  request.problem.b = read_matrix(request, 'b', values.at("b"));
  take_sizes_from_files(request);
  problem_options_.add_outputs(request.problem);
  for (const std::string& name : request.problem.epilogue.operand_names()) {
    if (values.contains(name)) continue;
    request.problem.epilogue.tree().fail_at_name(
        name, fmt::format("unknown name '{0}'; bind it with --in {0}=FILE or --in {0}=NUMBER", name));
  }
  return request;
}

}  // namespace warploom::cli
