#include "ir/printer.hpp"

#include <fmt/core.h>

#include "formats/codec.hpp"

namespace warploom::ir {
namespace {

std::string attribute_text(AttributeKind kind, int64_t value) {
  constexpr std::array specials{"thread", "lane", "warp", "warpgroup", "block", "blocks", "cluster_rank"};
  constexpr std::array evictions{"normal", "first", "last"};
  switch (kind) {
    case AttributeKind::number: break;
    case AttributeKind::element: return std::string(warploom::name(static_cast<Element>(value)));
    case AttributeKind::shape: return warploom::name(shape_from_attribute(value));
    case AttributeKind::special: return specials.at(value);
    case AttributeKind::eviction: return evictions.at(value);
  }
  return std::to_string(value);
}

class Printer {
 public:
  explicit Printer(const Kernel& kernel) : kernel_(kernel), numbers_(kernel, -1) {}

  std::string print() && {
    text_ = fmt::format("kernel {} arch={} threads={} cluster={} resident={} shared={} {{\n", kernel_.name,
                        warploom::name(kernel_.arch), kernel_.threads, kernel_.blocks_per_cluster,
                        kernel_.blocks_per_multiprocessor, kernel_.shared_bytes);
    for (const Parameter& parameter : kernel_.parameters) {
      text_ += fmt::format("  param {} : {}\n", parameter.name, to_string(parameter.type));
    }
    block(kernel_.body, 1);
    return text_ + "}\n";
  }

 private:
  /// Constants and parameters are written where they are used.
  std::string value(Id id) const {
    const Op& op = kernel_[id];
    if (op.kind == OpKind::parameter) return kernel_.parameters.at(op.attribute(0)).name;
    if (op.kind != OpKind::constant) return fmt::format("%{}", numbers_[id]);
    const Scalar scalar = op.type.scalar;
    if (is_float(scalar))
      return fmt::format("{}:{}", decode(element_of(scalar), op.attribute(0)), name(scalar));
    if (scalar == Scalar::u32) return std::to_string(op.attribute(0));
    return fmt::format("{}:{}", op.attribute(0), name(scalar));
  }

  void block(const Block& ops, size_t depth) {
    for (const Id id : ops) {
      const Op& op = kernel_[id];
      if (op.kind == OpKind::constant || op.kind == OpKind::parameter) continue;
      text_.append(2 * depth, ' ');
      line(id);
      for (size_t index = 0; index < op.regions.size(); ++index) {
        if (index > 0 && op.regions[index].empty()) continue;
        text_ += index == 0 ? " {\n" : " else {\n";
        block(op.regions[index], depth + 1);
        text_.append(2 * depth, ' ') += '}';
      }
      text_ += '\n';
    }
  }

  void line(Id id) {
    const Op& op = kernel_[id];
    const OpInfo& row = info(op.kind);
    if (!op.type.is_none()) {
      numbers_[id] = next_number_++;
      text_ += value(id) + " = ";
    }
    text_ += row.name;
    for (size_t index = 0; index < op.operands.size(); ++index) {
      text_ += (index == 0 ? " " : ", ") + value(op.operands[index]);
    }
    for (size_t index = 0; index < row.attributes.size(); ++index) {
      const AttributeInfo& attribute = row.attributes[index];
      text_ += fmt::format(" {}={}", attribute.name, attribute_text(attribute.kind, op.attribute(index)));
    }
    if (!op.type.is_none()) text_ += " : " + to_string(op.type);
  }

  const Kernel& kernel_;
  PerOp<int> numbers_;
  int next_number_ = 0;
  std::string text_;
};

}  // namespace

std::string to_string(const Kernel& kernel) { return Printer(kernel).print(); }

}  // namespace warploom::ir
