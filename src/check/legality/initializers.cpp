#include <bit>
#include <utility>

#include "check/legality/rules.hpp"
#include "check/legality/types.hpp"

namespace warploom::legality {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Space;
using ptx::Type;

class InitializerCheck {
 public:
  InitializerCheck(Context& context, const ptx::Variable& variable)
      : context_(context), variable_(variable) {}

  void run() {
    const ptx::Operand& initializer = *variable_.initializer;
    if (variable_.linkage == ptx::Linkage::external) return refuse(initializer, "it is .extern");
    if (variable_.space != Space::global && variable_.space != Space::constant) {
      return refuse(initializer, "only .global and .const variables take one");
    }
    if (is_opaque(variable_.type)) return;
    if (variable_.type == Type::f16 || variable_.type == Type::f16x2) {
      return refuse(initializer, "halves take none; declare it as bits");
    }
    check_level(initializer, 0);
  }

 private:
  /// Reports the first fault only: a wrong type would repeat for each element.
  void refuse(const ptx::Operand& operand, std::string_view reason) {
    if (std::exchange(refused_, true)) return;
    const std::string name = context_.text(variable_.name);
    context_.error(operand.position, "invalid-initializer", "invalid initializer for '{}': {}", name, reason)
        .with("name", name);
  }

  /// Each dimension takes one level of braces, and so does a vector.
  void check_level(const ptx::Operand& operand, size_t depth) {
    const size_t rank = variable_.dimensions.size();
    if (depth == rank + (variable_.vector > 1 ? 1 : 0)) return check_scalar(operand);
    if (operand.kind != Kind::vector) return refuse(operand, "an array or vector needs braces here");
    const uint64_t extent = depth < rank ? variable_.dimensions[depth] : variable_.vector;
    if (depth < rank ? extent != 0 && operand.count > extent : operand.count != extent) {
      return refuse(operand,
                    fmt::format("it has {} elements where there is room for {}", operand.count, extent));
    }
    for (const ptx::Operand& element : operand.elements()) check_level(element, depth + 1);
  }

  void check_scalar(const ptx::Operand& operand) {
    const Type type = variable_.type;
    switch (operand.kind) {
      case Kind::integer:
        if (is_float(type)) refuse(operand, "it is floating-point, so write 1.0 for 1");
        return;
      case Kind::f32:
      case Kind::f64:
        if (is_integer(type)) refuse(operand, "it is an integer, and this is floating-point");
        return;
      case Kind::name:
      case Kind::generic:
        check_address(operand);
        if (type != Type::u32 && type != Type::u64 && type != Type::b32 && type != Type::b64) {
          refuse(operand, "an address needs the type .u64");
        }
        return;
      case Kind::masked: return check_masked(operand.elements()[0], operand.elements()[1]);
      default: return refuse(operand, "a single value belongs here");
    }
  }

  void check_masked(const ptx::Operand& mask, const ptx::Operand& value) {
    const auto bits = static_cast<uint64_t>(mask.value);
    const int shift = std::countr_zero(bits);
    if (bits == 0 || shift % 8 != 0 || bits >> shift != 0xFF) refuse(mask, "a mask selects one whole byte");
    if (is_float(variable_.type)) refuse(mask, "it is floating-point, and a mask gives an integer");
    context_.require(value.is_constant() ? "7.3" : "7.1", "a mask in an initializer", mask.position);
    if (!value.is_constant()) check_address(value);
  }

  void check_address(const ptx::Operand& operand) {
    const ptx::Symbol symbol = context_.resolved.find(operand.name);
    if (!symbol || !is_declared_earlier(operand.name)) {
      const std::string name = context_.text(operand.name);
      context_
          .error(operand.position, "undefined-symbol", "'{}' is not declared before this initializer", name)
          .with("name", name);
    } else if (symbol.kind == ptx::Symbol::Kind::function) {
      if (operand.kind == Kind::generic || operand.value != 0) {
        refuse(operand, "a function's address takes neither generic() nor an offset");
      }
    } else if (const Space space = context_.module.variables[symbol.index].space;
               space != Space::global && space != Space::constant) {
      refuse(operand, "only .global and .const variables have an address that is known at load time");
    }
  }

  bool is_declared_earlier(ptx::Name name) const {
    const Position first = context_.resolved.first_declared(name);
    // A generated module has no positions.
    return first < variable_.position || first.line == 0;
  }

  Context& context_;
  const ptx::Variable& variable_;
  bool refused_ = false;
};

}  // namespace

void check_initializer(Context& context, const ptx::Variable& variable) {
  InitializerCheck(context, variable).run();
}

}  // namespace warploom::legality
