#include "kernels/parameters.hpp"

#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {
namespace {

ir::Type type_of(const Argument& argument) {
  if (std::holds_alternative<int32_t>(argument)) return ir::Scalar::u32;
  if (std::holds_alternative<float>(argument) || std::holds_alternative<LaunchScalar>(argument))
    return ir::Scalar::f32;
  if (std::holds_alternative<int64_t>(argument)) return ir::Scalar::i64;
  return ir::Type::pointer(std::holds_alternative<Address>(argument) ? ir::Space::global
                                                                     : ir::Space::tensor_map);
}

}  // namespace

Parameters::Parameters(ir::Builder& builder, const NamedArguments& arguments) : builder_(builder) {
  for (size_t index = 0; index < arguments.names.size(); ++index) {
    const std::string& name = arguments.names[index];
    values_.emplace_back(name, builder.parameter(name, type_of(arguments.values[index])));
  }
}

ir::Value Parameters::operator[](std::string_view name) const {
  for (const auto& [declared, value] : values_) {
    if (declared == name) return value;
  }
  bug(fmt::format("the kernel has no parameter '{}'", name));
}

void Divisor::add_arguments(NamedArguments& arguments, const std::string& name, int64_t divisor) {
  // x / d is x * (2^32 + multiplier) >> (32 + shift), with 2^32 + multiplier just above 2^(32 + shift) / d.
  const int shift = ceil_log2(divisor);
  arguments.add_count(name, divisor);
  arguments.add_count(name + "_mul", (((int64_t{1} << shift) - divisor) << 32) / divisor + 1);
  arguments.add_count(name + "_shr", shift);
}

Divisor::Divisor(const Parameters& parameters, const std::string& name)
    : divisor_(parameters[name]), multiplier_(parameters[name + "_mul"]), shift_(parameters[name + "_shr"]) {}

Divisor::Result Divisor::divide(ir::Value dividend) const {
  const ir::Value quotient = (mul_high(dividend, multiplier_) + dividend) >> shift_;
  return {quotient, dividend - quotient * divisor_};
}

Divisor select(ir::Value condition, Divisor if_true, const Divisor& if_false) {
  for (const auto member : {&Divisor::divisor_, &Divisor::multiplier_, &Divisor::shift_}) {
    if_true.*member = select(condition, if_true.*member, if_false.*member);
  }
  return if_true;
}

}  // namespace warploom::kernels
