#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ir/type.hpp"

namespace warploom::ir {

enum class OpKind : uint8_t {
#define OP(name, ...) name,
#include "ir/ops.def"
#undef OP
};

/// A set of threads, from the smallest to the largest.
enum class Scope : uint8_t { thread, warp, warpgroup, block, cluster, device };

std::string_view name(Scope scope);

/// What an op does beside giving its result.
enum Effects : uint16_t {
  pure = 0,
  reads_local = 1 << 0,
  writes_local = 1 << 1,
  reads_shared = 1 << 2,
  writes_shared = 1 << 3,
  reads_global = 1 << 4,
  writes_global = 1 << 5,
  reads_operand = 1 << 6,   ///< Reads the space that its first operand points to.
  writes_operand = 1 << 7,  ///< Writes that space.
  allocates = 1 << 8,       ///< Each execution gives a distinct result.
  orders = 1 << 9,
};

constexpr Effects operator|(Effects x, Effects y) {
  return static_cast<Effects>(static_cast<uint16_t>(x) | static_cast<uint16_t>(y));
}

/// What an operand or a result must be.
enum class Constraint : uint8_t {
  nothing,
  same,  ///< The first operand's type.
  many,  ///< Any number more of the first operand's type.
  value,
  scalar,
  data,     ///< A scalar other than a predicate.
  numeric,  ///< An integer, f32 or f64.
  integer,
  logical,  ///< An integer or a predicate.
  pred,
  u32,
  u64,
  f32,
  array,
  registers,  ///< A scalar or an array.
  local,
  shared,
  cluster,
  global,
  tensor_map,
  barrier,  ///< A shared or cluster pointer.
  address,  ///< A shared, cluster or global pointer.
  memory,   ///< An address or a local pointer.
};

/// A number that the hardware gives each thread. Blocks are one-dimensional.
enum class Special : uint8_t { thread, lane, warp, warpgroup, block, blocks, cluster_rank };

/// How long L2 should keep what a copy touches.
enum class Eviction : uint8_t { normal, first, last };

enum class AttributeKind : uint8_t { number, element, shape, special, eviction };

struct AttributeInfo {
  std::string_view name;
  AttributeKind kind;
};

/// A row of ops.def.
struct OpInfo {
  std::string_view name;
  std::vector<Constraint> operands;
  Constraint result;
  std::vector<AttributeInfo> attributes;
  Effects effects;
  Scope least_scope;
  Scope greatest_scope;
  Arch since;
};

std::span<const OpInfo> op_table();
inline const OpInfo& info(OpKind kind) { return op_table()[static_cast<size_t>(kind)]; }

/// An op's index in its kernel. An op has at most one result, so this names that value too.
enum class Id : uint32_t {};

using Block = std::vector<Id>;
using Attributes = std::array<int64_t, 3>;

/// `for` has one region, and its result is the counter, seen inside alone. `if` has two. No other op has any.
struct Op {
  OpKind kind;
  Type type;
  std::vector<Id> operands;
  Attributes attributes{};
  std::vector<Block> regions;

  template <typename T = int64_t>
  T attribute(size_t index) const {
    return static_cast<T>(attributes.at(index));
  }
};

int64_t to_attribute(MmaShape shape);
MmaShape shape_from_attribute(int64_t attribute);

/// `matrix.mma_manual` by its parts: `*d = a @ b + c`, by the 32 lanes of a warp together.
struct MmaManual {
  Id a;  ///< Arrays of registers, each as long as its fragment.
  Id b;
  Id c;
  Id d;  ///< A pointer to a local array like c.
  MmaShape shape;
  Element a_element;
  Element b_element;

  static MmaManual from(const Op& op);
  Op to_op() const;
};

}  // namespace warploom::ir
