#pragma once

#include <nanobind/nanobind.h>

#include <deque>
#include <string>
#include <vector>

#include "framework.hpp"
#include "warploom/emulate.hpp"

namespace warploom::python {

/// Python values as the arguments of an emulated launch. The launch borrows the arrays that this holds.
class KernelArguments {
 public:
  /// Fills in the launch's buffers, arguments and variables.
  KernelArguments(const nb::tuple& arguments, const nb::dict& variables, HostLaunch& launch);

 private:
  struct Placed {
    Tensor tensor;
    Pointer* pointer;  ///< Inside the launch's arguments.
  };

  Tensor read_host_tensor(nb::handle array, const std::string& name);
  void convert(nb::handle value, const std::string& name, Argument& argument);
  void convert_all(const nb::tuple& values, const std::string& name, std::vector<Argument>& arguments);
  void convert_tensor_map(nb::handle value, const std::string& name, TensorMapArgument& argument);
  std::vector<HostBuffer> place_in_buffers();

  nb::object python_;
  std::deque<std::string> names_;
  std::vector<Placed> pointed_at_;
  std::vector<Tensor> variables_;
};

}  // namespace warploom::python
