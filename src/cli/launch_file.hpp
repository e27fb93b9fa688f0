#pragma once

#include <optional>
#include <string>
#include <vector>

#include "warploom/array.hpp"
#include "warploom/emulate.hpp"

namespace warploom::cli {

/// A buffer or a variable of a launch file. Its name is safe as that of a file.
struct NamedArray {
  std::string name;
  Array array;
  bool is_variable = false;
  /// Of a buffer, whether its contents are defined; of a variable, whether they replace its initializer.
  bool has_value = true;
};

/// A launch.json, with all the files that it names read.
struct LaunchFile {
  std::string ptx_path;
  std::string ptx;
  std::string kernel;
  LaunchShape shape;
  std::vector<NamedArray> arrays;  ///< The buffers, then the variables.
  std::vector<Argument> arguments;
  std::vector<std::string> paths;  ///< Of every file read.

  /// A launch on `arrays` in place.
  HostLaunch launch();
};

/// Arrays that are declared by their shape may take `most_bytes` in all. An error names the file and the key.
LaunchFile read_launch_file(const std::string& path, uint64_t most_bytes);

/// Values agree if they are within `atol + rtol * |expected|`, or are both NaN.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  std::optional<Element> as;  ///< The format of arrays that hold its bits.
};

Tolerance read_tolerance_file(const std::string& path);

}  // namespace warploom::cli
