#include "cli/launch_file.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "formats/codec.hpp"
#include "ptx/isa/form.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace warploom::cli {
namespace {

using Json = nlohmann::json;

/// A value of a JSON file, which knows the way to itself for its errors.
class Node {
 public:
  Node(const Json& value, std::string path) : value_(value), path_(std::move(path)) {}

  [[noreturn]] void reject(std::string_view why) const { fail("{} {}", path_, why); }

  const Json& json() const { return value_; }
  bool has(const std::string& key) const { return value_.is_object() && value_.contains(key); }

  Node operator[](const std::string& key) const {
    if (!has(key)) reject(fmt::format("lacks \"{}\"", key));
    return {value_.at(key), fmt::format("{}{}{}", path_, path_.ends_with(':') ? " " : ".", key)};
  }

  std::vector<std::string> keys() const {
    if (!value_.is_object()) reject("has to be an object");
    std::vector<std::string> keys;
    for (auto member = value_.begin(); member != value_.end(); ++member) keys.push_back(member.key());
    return keys;
  }

  /// `known` are separated by spaces.
  void allow_only(const std::string& known) const {
    for (const std::string& key : keys()) {
      const bool listed = key.find(' ') == std::string::npos &&
                          (" " + known + " ").find(" " + key + " ") != std::string::npos;
      if (!listed) reject(fmt::format("has the unknown key \"{}\"; it takes: {}", key, known));
    }
  }

  /// A single value counts as a list of one.
  std::vector<Node> items() const {
    if (!value_.is_array()) return {*this};
    std::vector<Node> items;
    for (const Json& item : value_) items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()));
    return items;
  }

  std::string text() const {
    if (!value_.is_string()) reject("has to be a string");
    return value_.get<std::string>();
  }

  bool truth() const {
    if (!value_.is_boolean()) reject("has to be true or false");
    return value_.get<bool>();
  }

  /// Also "inf", "-inf" and "nan", which JSON has no numbers for.
  double real() const {
    if (value_.is_number()) return value_.get<double>();
    double value = 0;
    const std::string digits = value_.is_string() ? text() : "?";
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ptr !=
            digits.data() + digits.size() ||
        digits.empty()) {
      reject("has to be a number");
    }
    return value;
  }

  /// In two's complement. A string such as "0x7f" gives bits.
  uint64_t integer(int64_t least, uint64_t most) const {
    std::optional<uint64_t> natural = hexadecimal();
    if (value_.is_number_unsigned()) natural = value_.get<uint64_t>();
    if (natural ? *natural > most : !value_.is_number_integer() || value_.get<int64_t>() < least) {
      reject(fmt::format("has to be an integer from {} to {}", least, most));
    }
    return natural ? *natural : value_.get<uint64_t>();
  }

  std::optional<uint64_t> hexadecimal() const {
    const std::string digits = value_.is_string() ? text() : "";
    if (!digits.starts_with("0x")) return std::nullopt;
    uint64_t bits = 0;
    const auto [end, error] = std::from_chars(digits.data() + 2, digits.data() + digits.size(), bits, 16);
    return error == std::errc() && end == digits.data() + digits.size() ? std::optional(bits) : std::nullopt;
  }

  template <typename Integer>
  std::vector<Integer> naturals() const {
    std::vector<Integer> values;
    for (const Node& item : items())
      values.push_back(static_cast<Integer>(item.integer(0, std::numeric_limits<Integer>::max())));
    return values;
  }

  /// What `parse` makes of a string.
  template <typename Parse>
  auto parsed(Parse parse) const {
    const std::string spelling = text();
    try {
      return parse(spelling);
    } catch (const InputError& error) {
      reject(fmt::format("is wrong: {}", error.what()));
    }
  }

 private:
  const Json& value_;
  std::string path_;
};

Json read_json(const std::string& path) {
  const std::string text = read_file(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail("{} is in UTF-16; save it as UTF-8", path);
  try {
    return Json::parse(text, nullptr, true, true);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    fail("{} is not JSON:{}", path, what.substr(what.find(']') + 1));
  }
}

Dim3 read_box(const Node& node) {
  std::vector<uint32_t> extents = node.naturals<uint32_t>();
  if (extents.empty() || extents.size() > 3) node.reject("takes one to three extents");
  extents.resize(3, 1);
  return {extents[0], extents[1], extents[2]};
}

Scalar read_scalar(const Node& node, ptx::Type type) {
  const int width = std::max(ptx::bits_of(type), 8);
  const uint64_t ones = ~uint64_t{0} >> (64 - width);
  const bool is_integer = type <= ptx::Type::s64;
  Scalar scalar{is_integer ? Scalar::Kind::integer : Scalar::Kind::floating, width / 8};
  if (node.hexadecimal()) {
    scalar.bits = node.integer(0, ones);
  } else if (!is_integer) {
    scalar.bits = encode(*ptx::element_of(type), node.real());
  } else if (node.json().is_boolean()) {
    scalar.bits = node.truth() ? 1 : 0;
  } else {
    const bool is_unsigned = type >= ptx::Type::u8 && type <= ptx::Type::u64;
    scalar.bits = node.integer(is_unsigned ? 0 : ~static_cast<int64_t>(ones / 2),
                               type >= ptx::Type::s8 ? ones / 2 : ones) &
                  ones;
  }
  return scalar;
}

class Reader {
 public:
  Reader(const std::string& path, uint64_t most_bytes)
      : folder_(std::filesystem::path(path).parent_path()), room_(most_bytes) {
    file_.paths.push_back(path);
  }

  LaunchFile read(const Node& root) {
    if (root.has("version") && root["version"].integer(0, UINT32_MAX) > 1)
      root["version"].reject("is of a later Warploom");
    root.allow_only("version ptx kernel grid block cluster shared_bytes buffers variables args");
    file_.ptx_path = resolve(root["ptx"]);
    file_.ptx = read_file(file_.ptx_path);
    if (root.has("kernel")) file_.kernel = root["kernel"].text();
    file_.shape = {read_box(root["grid"]), read_box(root["block"]),
                   root.has("cluster") ? read_box(root["cluster"]) : Dim3()};
    if (root.has("shared_bytes")) file_.shape.shared_bytes = root["shared_bytes"].integer(0, UINT32_MAX);
    if (root.has("buffers")) read_arrays(root["buffers"], false);
    if (root.has("variables")) read_arrays(root["variables"], true);
    if (root.has("args")) file_.arguments = read_arguments(root["args"], 0);
    return std::move(file_);
  }

 private:
  std::string resolve(const Node& node) { return file_.paths.emplace_back((folder_ / node.text()).string()); }

  void read_arrays(const Node& arrays, bool are_variables) {
    constexpr size_t longest_name = 240;
    for (const std::string& name : arrays.keys()) {
      const bool safe =
          std::ranges::none_of(name, [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; });
      if (!safe || name.empty() || name.size() > longest_name) {
        arrays.reject(fmt::format("has the name {}, which cannot be that of a file in the output folder",
                                  Json(name).dump()));
      }
      if (std::ranges::find(file_.arrays, name, &NamedArray::name) != file_.arrays.end())
        arrays[name].reject("is also a buffer");
      file_.arrays.push_back(read_array(arrays[name], {.name = name, .is_variable = are_variables}));
    }
  }

  NamedArray read_array(const Node& node, NamedArray named) {
    if (node.json().is_string()) {
      named.array = read_npy(resolve(node));
      return named;
    }
    node.allow_only(named.is_variable ? "dtype shape" : "dtype shape uninitialised uninitialized");
    for (const char* key : {"uninitialised", "uninitialized"})
      named.has_value &= !node.has(key) || !node[key].truth();
    Array& array = named.array;
    array.type = node["dtype"].parsed(parse_data_type);
    array.shape = node["shape"].naturals<int64_t>();
    const uint64_t bytes = byte_count(array.type, array.shape);
    if (bytes > room_) {
      fail<LimitError>("{}: '{}' takes {} bytes, and {} are left of the limit of memory (--max-memory)",
                       file_.paths[0], named.name, bytes, room_);
    }
    room_ -= bytes;
    // All ones is NaN in every format that has one.
    array.data.assign(bytes, std::byte(named.has_value ? 0 : 0xff));
    named.has_value &= !named.is_variable;
    return named;
  }

  Pointer read_pointer(const Node& node) const {
    const auto found = std::ranges::find(file_.arrays, node["buffer"].text(), &NamedArray::name);
    if (found == file_.arrays.end() || found->is_variable) {
      node["buffer"].reject(fmt::format("is '{}', which is not among the buffers", node["buffer"].text()));
    }
    return {static_cast<size_t>(found - file_.arrays.begin()),
            node.has("offset") ? static_cast<int64_t>(node["offset"].integer(INT64_MIN, INT64_MAX)) : 0};
  }

  /// Types that are no Element are copied as one of their size, which only a reduction could tell apart.
  Element read_tensor_element(const Node& node) const {
    const std::string name = node.text();
    if (name == "s32") return Element::i32;
    if (name != "u16" && name != "u32" && name != "u64" && name != "s64") return node.parsed(parse_element);
    if (file_.ptx.find("cp.reduce.async.bulk.tensor") != std::string::npos) {
      fail<LimitError>("{}: a tensor map of {} is not supported in a module that reduces into tensors",
                       file_.paths[0], name);
    }
    return name == "u16" ? Element::f16 : name == "u32" ? Element::i32 : Element::f64;
  }

  TensorMapArgument read_tensor_map(const Node& node) const {
    node.allow_only("buffer offset type dims strides box swizzle");
    return {
        read_pointer(node),
        {.element = read_tensor_element(node["type"]),
         .dims = node["dims"].naturals<uint64_t>(),
         .strides = node.has("strides") ? node["strides"].naturals<uint64_t>() : std::vector<uint64_t>(),
         .box = node["box"].naturals<uint32_t>(),
         .swizzle_bytes = node.has("swizzle") ? static_cast<int>(node["swizzle"].integer(0, INT32_MAX)) : 0}};
  }

  std::vector<Argument> read_arguments(const Node& list, int depth) const {
    constexpr int most_depth = 16;
    if (!list.json().is_array()) list.reject("has to be a list");
    if (depth > most_depth) list.reject("is nested too deeply");
    std::vector<Argument> arguments;
    for (const Node& item : list.items()) arguments.push_back(read_argument(item, depth));
    return arguments;
  }

  Argument read_argument(const Node& node, int depth) const {
    if (node.json().is_number_integer()) return static_cast<int64_t>(node.integer(INT64_MIN, UINT64_MAX));
    if (node.json().is_number()) return node.real();
    if (node.has("buffer")) {
      node.allow_only("buffer offset");
      return read_pointer(node);
    }
    const std::string kind = node.json().is_object() && node.json().size() == 1 ? node.keys()[0] : "";
    if (kind == "tensor_map") return read_tensor_map(node[kind]);
    if (kind == "struct") return Struct{read_arguments(node[kind], depth + 1)};
    if (kind == "bytes") {
      const std::vector<uint8_t> values = node[kind].naturals<uint8_t>();
      const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
      return std::vector<std::byte>(bytes.begin(), bytes.end());
    }
    const ptx::Type type = ptx::type_named(kind).value_or(ptx::Type::none);
    const bool is_integer = type >= ptx::Type::pred && type <= ptx::Type::s64 && type != ptx::Type::b128;
    if (is_integer || (ptx::element_of(type) && ptx::bits_of(type) >= 8))
      return read_scalar(node[kind], type);
    node.reject(
        R"(has to be a number, or an object with "buffer", "tensor_map", "struct", "bytes" or a type such as "s32")");
  }

  std::filesystem::path folder_;
  uint64_t room_;
  LaunchFile file_;
};

}  // namespace

HostLaunch LaunchFile::launch() {
  HostLaunch launch{.kernel = kernel, .shape = shape, .arguments = arguments};
  for (NamedArray& named : arrays) {
    if (named.is_variable) {
      launch.variables.push_back({named.name, named.array.data, named.has_value});
    } else {
      launch.buffers.push_back(
          {.name = named.name, .bytes = named.array.data, .initialised = named.has_value});
    }
  }
  return launch;
}

LaunchFile read_launch_file(const std::string& path, uint64_t most_bytes) {
  return Reader(path, most_bytes).read({read_json(path), path + ":"});
}

Tolerance read_tolerance_file(const std::string& path) {
  const Json json = read_json(path);
  const Node root(json, path + ":");
  root.allow_only("rtol atol as");
  return {root.has("rtol") ? root["rtol"].real() : 0, root.has("atol") ? root["atol"].real() : 0,
          root.has("as") ? std::optional(root["as"].parsed(parse_element)) : std::nullopt};
}

}  // namespace warploom::cli
