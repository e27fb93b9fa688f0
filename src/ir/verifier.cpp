#include "ir/verifier.hpp"

#include <algorithm>
#include <cctype>

#include "ir/matrix_ops.hpp"
#include "ir/uniformity.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::ir {
namespace {

struct Verdict {
  bool holds;
  std::string_view wanted;
};

Verdict judge(Constraint constraint, const Type& type, const Type& first) {
  const bool scalar = type.is_scalar();
  const bool integer = scalar && is_integer(type.scalar);
  const bool barrier = type.space == Space::shared || type.space == Space::cluster;
  const bool address = barrier || type.space == Space::global;
  switch (constraint) {
    case Constraint::nothing: return {type.is_none(), "nothing"};
    case Constraint::same:
    case Constraint::many: return {type == first, "of the first operand's type"};
    case Constraint::value:
      return {(scalar && type.scalar != Scalar::pred) || type.space == Space::global ||
                  type.space == Space::tensor_map,
              "a number, a global pointer or a tensor map"};
    case Constraint::scalar: return {scalar, "a scalar"};
    case Constraint::data: return {scalar && type.scalar != Scalar::pred, "a number"};
    case Constraint::numeric:
      return {integer || (scalar && bits(type.scalar) >= 32), "an integer, f32 or f64"};
    case Constraint::integer: return {integer, "an integer"};
    case Constraint::logical: return {integer || type == Scalar::pred, "an integer or a predicate"};
    case Constraint::pred: return {type == Scalar::pred, "a predicate"};
    case Constraint::u32: return {type == Scalar::u32, "a u32"};
    case Constraint::u64: return {type == Scalar::u64, "a u64"};
    case Constraint::f32: return {type == Scalar::f32, "an f32"};
    case Constraint::array: return {type.is_array(), "an array"};
    case Constraint::registers: return {scalar || type.is_array(), "a scalar or an array"};
    case Constraint::local:
      return {type.space == Space::local && type.scalar != Scalar::none, "a local pointer"};
    case Constraint::shared: return {type.space == Space::shared, "a shared pointer"};
    case Constraint::cluster: return {type.space == Space::cluster, "a cluster pointer"};
    case Constraint::global: return {type.space == Space::global, "a global pointer"};
    case Constraint::tensor_map: return {type.space == Space::tensor_map, "a tensor map"};
    case Constraint::barrier: return {barrier, "a shared or cluster pointer"};
    case Constraint::address: return {address, "a shared, cluster or global pointer"};
    case Constraint::memory: return {address || type.space == Space::local, "a pointer to memory"};
  }
  bug("a constraint has no rule");
}

void expect_identifier(std::string_view what, const std::string& text) {
  const auto is_word = [](unsigned char c) { return (c < 128 && std::isalnum(c) != 0) || c == '_'; };
  if (text.empty() || !std::ranges::all_of(text, is_word) ||
      std::isalpha(static_cast<unsigned char>(text[0])) == 0) {
    fail("a {}'s name is a letter, then letters, digits and underscores; got '{}'", what, text);
  }
}

void expect_type(const Type& actual, const Type& expected, std::string_view what) {
  if (actual != expected) fail("{} must be {}, got {}", what, to_string(expected), to_string(actual));
}

void expect_between(int64_t value, int64_t least, int64_t most, int64_t multiple, std::string_view what) {
  if (value >= least && value <= most && value % multiple == 0) return;
  fail("{} must be {}from {} to {}, got {}", what,
       multiple > 1 ? fmt::format("a multiple of {} ", multiple) : "", least, most, value);
}

class Verifier {
 public:
  explicit Verifier(const Kernel& kernel) : kernel_(kernel), visible_(kernel) {}

  void check(const Block& block) {
    for (const Id id : block) {
      const Op& op = kernel_[id];
      try {
        check_row(op);
        check_own_rules(op);
      } catch (const InputError& error) {
        fail("{}: {}", info(op.kind).name, error.what());
      }
      visible_[id] = 1;
      for (const Block& region : op.regions) check(region);
      if (!op.regions.empty()) visible_[id] = 0;
    }
    for (const Id id : block) visible_[id] = 0;
  }

 private:
  const Type& operand(const Op& op, size_t index) const { return kernel_[op.operands[index]].type; }

  void check_row(const Op& op) const {
    const OpInfo& row = info(op.kind);
    if (!provides(kernel_.arch, row.since))
      fail("needs {}, and the target is {}", name(row.since), name(kernel_.arch));
    const bool variadic = !row.operands.empty() && row.operands.back() == Constraint::many;
    if (variadic ? op.operands.empty() : op.operands.size() != row.operands.size()) {
      fail("takes {} operands, got {}", row.operands.size() - (variadic ? 1 : 0), op.operands.size());
    }
    const size_t regions = op.kind == OpKind::loop ? 1 : op.kind == OpKind::branch ? 2 : 0;
    if (op.regions.size() != regions) fail("has {} regions, got {}", regions, op.regions.size());
    for (size_t index = 0; index < op.operands.size(); ++index) {
      if (static_cast<size_t>(op.operands[index]) >= kernel_.ops.size() ||
          visible_[op.operands[index]] == 0) {
        fail("operand {} is used outside the block that defines it", index + 1);
      }
      const Constraint constraint = row.operands[std::min(index, row.operands.size() - 1)];
      const Verdict verdict = judge(constraint, operand(op, index), operand(op, 0));
      if (!verdict.holds) {
        fail("operand {} must be {}, got {}", index + 1, verdict.wanted, to_string(operand(op, index)));
      }
    }
    const Verdict verdict = judge(row.result, op.type, op.operands.empty() ? op.type : operand(op, 0));
    if (!verdict.holds) fail("the result must be {}, got {}", verdict.wanted, to_string(op.type));
  }

  void check_own_rules(const Op& op) const {
    switch (op.kind) {
      case OpKind::parameter:
        expect_between(op.attribute(0), 0, std::ssize(kernel_.parameters) - 1, 1, "the index");
        return expect_type(op.type, kernel_.parameters[op.attribute(0)].type, "the result");
      case OpKind::bitcast:
        if (bits(op.type.scalar) == bits(operand(op, 0).scalar)) return;
        fail("cannot change the width, from {} to {}", to_string(operand(op, 0)), to_string(op.type));
      case OpKind::convert:
        if (bits(op.type.scalar) > 16 || !is_float(op.type.scalar) || operand(op, 0) == Scalar::f32) {
          if (bits(operand(op, 0).scalar) > 16 || !is_float(operand(op, 0).scalar) || op.type == Scalar::f32)
            return;
        }
        fail("16-bit floats convert to and from f32 alone, got {} to {}", to_string(operand(op, 0)),
             to_string(op.type));
      case OpKind::unpack: expect_between(op.attribute(1), 0, 1, 1, "the half"); [[fallthrough]];
      case OpKind::pack:
        if (op.attribute<Element>(0) == Element::f16 || op.attribute<Element>(0) == Element::bf16) return;
        fail("a pair is of f16 or bf16, got {}", warploom::name(op.attribute<Element>(0)));
      case OpKind::make_array:
        return expect_type(op.type, Type::array(operand(op, 0).scalar, static_cast<int>(op.operands.size())),
                           "the result");
      case OpKind::extract:
        expect_between(op.attribute(0), 0, operand(op, 0).length - 1, 1, "the index");
        return expect_type(op.type, operand(op, 0).scalar, "the result");
      case OpKind::part: return expect_type(op.type.scalar, operand(op, 0).scalar, "the part's scalar");
      case OpKind::offset:
        expect_type(Type::pointer(op.type.space), Type::pointer(operand(op, 0).space), "the result");
        if (bits(operand(op, 1).scalar) == (op.type.space == Space::global ? 64 : 32)) return;
        fail("global pointers take 64-bit offsets and others 32-bit ones, got {}", to_string(operand(op, 1)));
      case OpKind::load:
      case OpKind::load_if: return check_access(operand(op, 0), op.type);
      case OpKind::store_async:
        if (bits(operand(op, 1).scalar) == 32 && (operand(op, 1).length == 2 || operand(op, 1).length == 4))
          return;
        fail("stores 2 or 4 registers of 32 bits, got {}", to_string(operand(op, 1)));
      case OpKind::shuffle_xor: return expect_between(op.attribute(0), 0, warp_size - 1, 1, "lanes");
      case OpKind::store: return check_access(operand(op, 0), operand(op, 1));
      case OpKind::named_barrier: return expect_between(op.attribute(0), 32, kernel_.threads, 32, "threads");
      case OpKind::grow_registers:
      case OpKind::shrink_registers: return expect_between(op.attribute(0), 24, 256, 8, "the count");
      case OpKind::mbarrier_init: return expect_between(op.attribute(0), 1, (1 << 20) - 1, 1, "arrivals");
      case OpKind::copy_async:
        if (op.attribute(0) == 4 || op.attribute(0) == 8 || op.attribute(0) == 16) return;
        fail("copies 4, 8 or 16 bytes, got {}", op.attribute(0));
      case OpKind::tma_prefetch:
      case OpKind::tma_load:
      case OpKind::tma_store:
        if (operand(op, 1).length <= 5 && is_integer(operand(op, 1).scalar) &&
            bits(operand(op, 1).scalar) == 32)
          return;
        fail("a position is 1 to 5 integers of 32 bits, got {}", to_string(operand(op, 1)));
      case OpKind::ldmatrix: return check_matrices(op.type);
      case OpKind::stmatrix: return check_matrices(operand(op, 1));
      case OpKind::mma_manual:
      case OpKind::wgmma: mma_instruction_of(kernel_, op); return;
      default: return;
    }
  }

  static void check_access(const Type& pointer, const Type& value) {
    if (pointer.space == Space::local) return expect_type(value, pointer.pointee(), "the value");
    if (value.scalar == Scalar::pred || !is_power_of_two(value.count()) || value.count() > 4 ||
        value.count() * bits(value.scalar) > 128) {
      fail("one access moves 1, 2 or 4 numbers of 16 bytes at most, got {}", to_string(value));
    }
  }

  static void check_matrices(const Type& registers) {
    if (registers.scalar == Scalar::u32 && is_power_of_two(registers.length) && registers.length <= 4) return;
    fail("moves u32[1], u32[2] or u32[4], got {}", to_string(registers));
  }

  const Kernel& kernel_;
  PerOp<uint8_t> visible_;
};

void verify_convergence(const Kernel& kernel) {
  const Uniformity uniformity = analyse_uniformity(kernel);
  walk(kernel, kernel.body, [&](Id id) {
    const OpInfo& row = info(kernel[id].kind);
    if (uniformity.control[id] < row.least_scope) {
      fail("{}: a whole {} must reach it together, but its control flow may differ from {} to {}", row.name,
           name(row.least_scope), name(uniformity.control[id]), name(uniformity.control[id]));
    }
  });
}

}  // namespace

void verify(const Kernel& kernel) {
  expect_identifier("kernel", kernel.name);
  for (const Parameter& parameter : kernel.parameters) expect_identifier("parameter", parameter.name);
  expect_between(kernel.threads, warp_size, 1024, warp_size, "a block's threads");
  Verifier(kernel).check(kernel.body);
  verify_convergence(kernel);
  verify_accumulators_are_awaited(kernel);
}

}  // namespace warploom::ir
