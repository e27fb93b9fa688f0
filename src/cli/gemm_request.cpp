#include "cli/gemm_request.hpp"

#include <algorithm>
#include <cmath>

#include "formats/codec.hpp"
#include "formats/element.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"
#include "support/parallel.hpp"

namespace warploom::cli {
namespace {

bool has_numpy_type(Element element) { return element_of(data_type_of(element)) == element; }

std::optional<Element> element_option(const char* option, const std::optional<std::string>& text) {
  return text ? std::optional(parse_option(option, *text, parse_element)) : std::nullopt;
}

Element default_output(Element a) {
  if (!info(a).is_float()) return Element::i32;
  return bits(a) >= 16 ? a : Element::bf16;
}

MatrixFormat dense(Element element, int64_t rows, int64_t columns, bool by_columns) {
  return by_columns ? column_major(element, rows) : row_major(element, columns);
}

/// Rounds each value to nearest. A finite value that the new format cannot hold is an error, not an infinity.
Array convert(const Array& source, Element from, Element to) {
  const int64_t count = std::ssize(source.data) / bytes(from);
  Array target{data_type_of(to), source.shape, source.column_major,
               std::vector<std::byte>(count * bytes(to))};
  const double largest = largest_finite(to);
  const double first_to_overflow = largest + spacing(to, largest) / 2;
  constexpr int64_t chunk = 1 << 18;
  parallel_for(ceil_div(count, chunk), [&](int64_t part) {
    for (int64_t index = part * chunk; index < std::min(count, (part + 1) * chunk); ++index) {
      const double value = decode(from, load_code(from, source.data.data(), index));
      if (std::isfinite(value) && std::abs(value) >= first_to_overflow) {
        fail("it holds {}, and {} ends at {}", value, name(to), largest);
      }
      store_code(to, target.data.data(), index, encode(to, value));
    }
  });
  return target;
}

/// Whether a file of `type`, said to be `element`, holds that element's bits rather than values to convert.
/// PyTorch has no unsigned 16-bit view in older versions, so signed integers count where NumPy has no such
/// float.
bool holds_bits_of(DataType type, Element element) {
  if (type.kind == 'V') return true;
  return info(element).is_float() && type.bytes == bytes(element) &&
         (type.kind == 'u' || (type.kind == 'i' && !has_numpy_type(element)));
}

/// Gives `array` the element that `option` asks for, if it does, and returns its element.
Element interpret(Array& array, std::optional<Element> asked, const char* option) {
  if (array.shape.size() != 2) fail("a matrix has 2 dimensions, and it has {}", array.shape.size());
  const DataType type = array.type;
  const std::optional<Element> own = element_of(type);
  if (asked && bits(*asked) % 8 != 0)
    fail("{} is narrower than a byte, and cannot be read from a file", name(*asked));
  if (asked && holds_bits_of(type, *asked)) {
    if (type.bytes == bytes(*asked)) return *asked;
    fail("its items have {} bits, and {} {} has {}", type.bytes * 8, option, name(*asked), bits(*asked));
  }
  if (!own && (type.kind == 'V' || (type.bytes == 2 && !asked))) {
    fail("it holds raw bits ({}); say which format they are, as in {} {}", name(type), option,
         type.bytes == 1 ? "f8e4m3" : "bf16");
  }
  if (!own) fail("it holds {}, which is no matmul format; save it as float32 or float16", name(type));
  if (asked && asked != own) array = convert(array, *own, *asked);
  return asked.value_or(*own);
}

Array transposed(Array array) {
  std::swap(array.shape[0], array.shape[1]);
  array.column_major = !array.column_major;
  return array;
}

Array in_layout(Array array, const std::string& layout) {
  if (layout == "row") return to_row_major(std::move(array));
  if (layout == "col") return transposed(to_row_major(transposed(std::move(array))));
  return array;
}

}  // namespace

void GemmRequestOptions::declare(Options& options) {
  options.add("M", "", m_, "The rows of A and D");
  options.add("N", "", n_, "The columns of B and D");
  options.add("K", "", k_, "The columns of A and the rows of B");
  options.add("--in", "NAME=FILE", inputs_, "Read a or b from a .npy file, with its sizes, type and layout");
  options.add("--a", "FORMAT", a_,
              "A's format (bf16); a file is converted to it, or its raw bits are read as it");
  options.add("--b", "FORMAT", b_, "B's format (A's)");
  options.add("--d", "FORMAT", d_, "D's format (A's, if that is a float of 16 bits or more)");
  options.add_choice("--a-layout", {"row", "col"}, a_layout_, "A's order in memory (row)");
  options.add_choice("--b-layout", {"row", "col"}, b_layout_,
                     "B's order in memory (col, as a weight [N, K] lies)");
  options.add_choice("--d-layout", {"row", "col"}, d_layout_, "D's order in memory (row)");
}

std::vector<std::string> GemmRequestOptions::input_paths() const {
  if (inputs_.empty()) return {};
  std::vector<std::string> paths(2);
  for (const std::string& input : inputs_) {
    const size_t which =
        input.size() > 2 && input[1] == '=' ? std::string_view("abAB").find(input[0]) : std::string::npos;
    if (which == std::string::npos) fail<UsageError>("--in takes a=FILE or b=FILE, got '{}'", input);
    if (!paths[which % 2].empty()) fail<UsageError>("--in {} is given twice", input[0]);
    paths[which % 2] = input.substr(2);
  }
  if (inputs_.size() == 1) fail<UsageError>("--in {}=FILE is missing", paths[0].empty() ? 'a' : 'b');
  return paths;
}

void GemmRequestOptions::read_operands(GemmRequest& request, std::optional<Element> a,
                                       std::optional<Element> b) const {
  const auto read = [&request](const std::string& path, std::optional<Element> asked, const char* option,
                               const std::string& layout, Array& array) {
    array = read_npy(path);
    const DataType stored = array.type;
    Element element{};
    try {
      element = interpret(array, asked, option);
    } catch (const InputError& error) {
      fail("cannot use {}: {}", path, error.what());
    }
    if (array.type != stored) {
      request.conversions.push_back(fmt::format("{} from {} to {}", path, name(stored), name(element)));
    }
    array = in_layout(std::move(array), layout);
    return dense(element, array.shape[0], array.shape[1], array.column_major);
  };
  const std::vector<std::string>& paths = request.input_paths;
  Problem& problem = request.problem;
  problem.a = read(paths[0], a, "--a", a_layout_, request.a);
  problem.b = read(paths[1], b, "--b", b_layout_, request.b);
  problem.m = request.a.shape[0];
  problem.k = request.a.shape[1];
  problem.n = request.b.shape[1];
  if (const int64_t b_rows = request.b.shape[0]; b_rows != problem.k) {
    fail("A's columns have to match B's rows, but {} is {} x {} and {} is {} x {}{}", paths[0], problem.m,
         problem.k, paths[1], b_rows, problem.n,
         problem.n == problem.k ? "; if B is a weight [N, K], save its transpose" : "");
  }
  if (m_ && (m_ != problem.m || n_ != problem.n || k_ != problem.k)) {
    fail("M N K are given as {} {} {}, but the files have {} {} {}", *m_, *n_, *k_, problem.m, problem.n,
         problem.k);
  }
}

GemmRequest GemmRequestOptions::resolve() const {
  GemmRequest request{.input_paths = input_paths()};
  if (!k_ && (m_ || !request.has_files())) {
    fail<UsageError>(
        "gemm takes the three sizes M N K, or --in a=FILE --in b=FILE (see warploom gemm --help)");
  }
  if (k_ && std::min({*m_, *n_, *k_}) < 0)
    fail<UsageError>("sizes cannot be negative, got {} {} {}", *m_, *n_, *k_);
  const std::optional<Element> a = element_option("--a", a_);
  const std::optional<Element> b = b_ ? element_option("--b", b_) : a;
  const std::optional<Element> d = element_option("--d", d_);

  Problem& problem = request.problem;
  if (request.has_files()) {
    read_operands(request, a, b);
  } else {
    problem = {.m = *m_, .n = *n_, .k = *k_};
    problem.a = dense(a.value_or(Element::bf16), problem.m, problem.k, a_layout_ == "col");
    problem.b = dense(b.value_or(Element::bf16), problem.k, problem.n, b_layout_ != "row");
  }
  problem.d = dense(d.value_or(default_output(problem.a.element)), problem.m, problem.n, d_layout_ == "col");
  return request;
}

Array output_array(const Problem& problem) {
  Array array{.type = data_type_of(problem.d.element),
              .shape = {problem.m, problem.n},
              .column_major = problem.d != row_major(problem.d.element, problem.n)};
  array.data.resize(byte_count(array.type, array.shape));
  return array;
}

Array saved_form(Array output, Element element, bool as_bits) {
  if (as_bits) output.type.kind = 'u';
  if (as_bits || has_numpy_type(element)) return output;
  return convert(output, element, Element::f32);
}

}  // namespace warploom::cli
