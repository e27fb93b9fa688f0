#include "call.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "problem/epilogue_tree.hpp"
#include "support/fail.hpp"
#include "torch.hpp"

namespace warploom::python {
namespace {

Tensor with_true_values(Tensor tensor) {
  if (!tensor.framework->is_torch() || !torch::is_lazily_negated(tensor)) return tensor;
  return read_tensor(tensor.array.attr("resolve_neg")(), tensor.name);
}

const View& checked_factor(const Tensor& a, const Tensor& b, bool is_linear) {
  if (a.element() != b.element()) {
    fail<InputTypeError>("{} and {} must have the same dtype, but have {} and {}", a.name, b.name,
                         dtype_name(a.type), dtype_name(b.type));
  }
  if (is_linear && b.axes.size() > 2)
    fail("w must have the shape (N, K) or (K,), but has {}", to_string(b.shape()));
  return b;
}

PlanLimits read_limits(const Arguments& arguments) {
  PlanLimits limits;
  if (!nb::try_cast(arguments.batch_invariant, limits.batch_invariant)) {
    fail<InputTypeError>("batch_invariant must be True or False, not {}",
                         nb::repr(arguments.batch_invariant).c_str());
  }
  const nb::handle cap = arguments.max_workspace_bytes;
  if (!cap.is_none() && (!nb::try_cast(cap, limits.workspace_bytes) || limits.workspace_bytes < 0)) {
    fail("max_workspace_bytes must be None or an integer from 0 to 2^63 - 1, not {}", nb::repr(cap).c_str());
  }
  return limits;
}

Element parse_out_dtype(nb::handle dtype) {
  // Guarded by the GIL, and never destroyed. It only holds spellings that are right, so it stays small.
  static PyObject* const known = PyDict_New();
  if (PyObject* number = PyDict_GetItem(known, dtype.ptr()))
    return static_cast<Element>(nb::cast<int>(nb::handle(number)));
  const nb::object name = nb::module_::import_("warploom._frameworks").attr("dtype_name")(dtype);
  try {
    const Element element = parse_element(nb::cast<std::string_view>(name));
    nb::borrow(known)[dtype] = static_cast<int>(element);
    return element;
  } catch (const InputError& error) {
    fail<InputTypeError>("out_dtype: {}", error.what());
  }
}

bool is_same_view(const View& first, const View& second) {
  const auto same = [](Axis one, Axis other) {
    return one.size == other.size && (one.size == 1 || one.stride == other.stride);
  };
  return first.data == second.data && first.type == second.type &&
         std::ranges::equal(first.axes, second.axes, same);
}

}  // namespace

Call::Call(const Arguments& arguments)
    : a(with_true_values(read_tensor(arguments.a, arguments.is_linear ? "x" : "a"))),
      b(with_true_values(read_beside_a(arguments.b, arguments.is_linear ? "w" : "b"))),
      geometry(a, checked_factor(a, b, arguments.is_linear), arguments.is_linear),
      recipe(Recipe::of(arguments.epilogue, !arguments.bias.is_none())),
      limits(read_limits(arguments)) {
  if (!arguments.out.is_none()) d = {read_beside_a(arguments.out, "out"), recipe ? recipe->d : Extent()};
  if (recipe) {
    attach_operands(arguments.bias, arguments.operands);
  } else if (!arguments.operands.is_none() && nb::len(arguments.operands) > 0) {
    fail("operands are an epilogue's, but there is no epilogue");
  }
}

Tensor Call::read_beside_a(nb::handle array, std::string_view name) const {
  Tensor tensor = read_tensor(array, name);
  const nb::handle adapter = tensor.framework->adapter();
  if (!adapter.is(framework().adapter())) {
    fail<InputTypeError>("{} and {} must be arrays of the same library, but are {} and {} arrays", a.name,
                         name, nb::cast<std::string>(framework().adapter().attr("name")),
                         nb::cast<std::string>(adapter.attr("name")));
  }
  if (tensor.gpu != a.gpu) {
    fail("{} and {} must be on the same device, but are on {} and {}", a.name, name, a.device(),
         tensor.device());
  }
  return tensor;
}

void Call::attach_operands(nb::handle bias, nb::handle operands) {
  const Epilogue& epilogue = recipe->epilogue;
  if (const int64_t n = geometry.b().columns.size; recipe->pairs_columns && n % 2 != 0) {
    epilogue.tree().fail_at(epilogue.tree().pairing_position,
                            fmt::format("pairing the columns needs an even N, got {}", n));
  }
  if (!operands.is_none() && !nb::hasattr(operands, "keys")) {
    fail<InputTypeError>("operands must map names to arrays and numbers, but is a {}",
                         nb::inst_name(operands).c_str());
  }
  // A copy, from which each is taken as it is used.
  nb::dict unused;
  if (!operands.is_none()) unused.update(operands);
  if (!bias.is_none()) {
    if (unused.contains("bias")) fail("bias is given twice: by itself, and among the operands");
    unused["bias"] = bias;
  }
  const auto take = [&unused](const std::string& name) -> nb::object {
    return unused.attr("pop")(name, nb::none());
  };

  inputs.reserve(recipe->operands.size());
  for (size_t index = 0; index < recipe->operands.size(); ++index) {
    const std::string& name = epilogue.operand_names()[index];
    attach_input(take(name), name, recipe->operands[index]);
  }
  for (size_t index = 0; index < recipe->outputs.size(); ++index) {
    const std::string& name = epilogue.output_names()[index];
    const nb::object array = take(name);
    outputs.emplace_back();
    if (!array.is_none()) outputs.back() = {read_beside_a(array, name), recipe->outputs[index]};
  }
  if (!unused.empty()) fail("the epilogue does not use the operand {}", nb::repr(unused.keys()[0]).c_str());
}

void Call::attach_input(nb::handle value, std::string_view name, Extent extent) {
  const Epilogue::Tree& tree = recipe->epilogue.tree();
  if (value.is_none()) tree.fail_at_name(name, fmt::format("unknown name '{}'; give it in operands=", name));
  // NumPy's scalars speak DLPack too, but no scalar has a length.
  if (double number = 0; !nb::hasattr(value.type(), "__len__") && nb::try_cast(value, number)) {
    scalars.emplace_back(name, static_cast<float>(number));
    return;
  }
  const Attached& input = inputs.emplace_back(with_true_values(read_beside_a(value, name)), extent);
  const Element element = input.element();
  if (element != Element::bf16 && element != Element::f16 && element != Element::f32) {
    fail<InputTypeError>("{} must be bfloat16, float16 or float32, but is {}", name, dtype_name(input.type));
  }
  const Shape shape = geometry.shape(extent);
  if (broadcasts(input, shape)) return;
  const bool is_meant_as_column = input.axes.size() == 1 && input.axes[0].size == geometry.a().rows.size;
  tree.fail_at_name(
      name, fmt::format("{} {} does not broadcast to {}{}", name, to_string(input.shape()), to_string(shape),
                        is_meant_as_column ? fmt::format("; for one value in each row, reshape it to ({}, 1)",
                                                         input.axes[0].size)
                                           : ""));
}

template <typename Visit>
void Call::for_each_output(Visit&& visit) const {
  if (d) visit(*d);
  for (const std::optional<Attached>& output : outputs) {
    if (output) visit(*output);
  }
}

bool Call::needs_recording() const {
  if (!framework().is_torch()) return false;
  torch::GradientNeeds needs;
  needs.add(a);
  needs.add(b);
  for (const Attached& input : inputs) needs.add(input);
  for_each_output([&needs](const Attached& output) { needs.add(output); });
  return needs.must_be_recorded();
}

void Call::check_given_output(const Attached& output) const {
  const std::string_view name = output.name;
  if (const Shape shape = geometry.shape(output.extent); output.shape() != shape) {
    fail("{} must have the result's shape {}, but has {}", name, to_string(shape), to_string(output.shape()));
  }
  if (output.read_only) fail("{} is read-only", name);
  if (framework().is_torch() && torch::is_lazily_negated(output)) fail("{} is a lazily negated view", name);
  if (overlaps_itself(output.axes))
    fail("{} overlaps itself: several of its elements share their memory", name);

  const auto keep_apart = [&](const View& other, const char* remark) {
    if (&other != &output && overlap(output.memory(), other.memory()))
      fail("{} overlaps {}{}", name, other.name, remark);
  };
  keep_apart(a, "");
  keep_apart(b, "");
  for_each_output([&](const Attached& other) { keep_apart(other, ""); });
  for (const Attached& input : inputs) {
    const bool is_in_place =
        is_same_view(output, input) && output.extent.keeps_rows && output.extent.keeps_columns;
    if (!is_in_place) keep_apart(input, ", and is not exactly the same array");
  }
}

void Call::settle_outputs(nb::handle out_dtype) {
  const Element element = out_dtype.is_none() ? (d ? *d : a).element() : parse_out_dtype(out_dtype);
  const dlpack::DataType type = dtype_of(element, "out_dtype");
  if (d && d->type != type)
    fail<InputTypeError>("out has dtype {}, but out_dtype is {}", dtype_name(d->type), dtype_name(type));
  for_each_output([this](const Attached& output) { check_given_output(output); });
  if (framework().is_torch()) for_each_output(torch::mark_modified);

  if (!d) {
    const Extent extent = recipe ? recipe->d : Extent();
    d.emplace(framework().allocate(a, geometry.shape(extent), type), extent);
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (outputs[index]) continue;
    const Extent extent = recipe->outputs[index];
    const bool is_reduction = !extent.keeps_rows || !extent.keeps_columns;
    const dlpack::DataType own_type = is_reduction ? dtype_of(Element::f32, "a reduction") : type;
    outputs[index].emplace(framework().allocate(a, geometry.shape(extent), own_type), extent);
    outputs[index]->name = recipe->epilogue.output_names()[index];
  }
}

nb::object Call::result() const {
  if (outputs.empty()) return d->array;
  nb::list all;
  for_each_output([&all](const Attached& output) { all.append(output.array); });
  return nb::tuple(all);
}

}  // namespace warploom::python
