#include "ir/matrix_ops.hpp"

#include <algorithm>
#include <map>

#include "support/fail.hpp"

namespace warploom::ir {
namespace {

MmaInstruction find(const Kernel& kernel, MmaFamily family, MmaShape shape, Element a, Element b,
                    Element sum) {
  const std::optional<MmaInstruction> found = find_mma(family, shape, a, b, sum);
  if (!found) {
    fail("no GPU has {} for {} x {} into {}", name(shape), warploom::name(a), warploom::name(b),
         warploom::name(sum));
  }
  if (!provides(kernel.arch, found->arch)) {
    fail("{} for {} needs {}, and the target is {}", name(shape), warploom::name(a), name(found->arch),
         name(kernel.arch));
  }
  return *found;
}

void expect_fragment(const MmaInstruction& mma, std::string_view role, const Fragment& fragment,
                     const Type& type) {
  if (type.length != fragment.registers()) {
    fail("{} takes {} registers of {}, got {}", name(mma.shape), fragment.registers(), role, type.length);
  }
  if (type.scalar != register_of(fragment.element)) {
    fail("{} takes {} in registers of {}, got {}", name(mma.shape), role, name(register_of(fragment.element)),
         name(type.scalar));
  }
}

MmaInstruction warp_instruction(const Kernel& kernel, const MmaManual& op) {
  const Type& d = kernel[op.d].type;
  // The one accumulator that travels packed is f16.
  const Element sum = d.scalar == Scalar::u32 ? Element::f16 : element_of(d.scalar);
  const MmaInstruction mma = find(kernel, MmaFamily::warp, op.shape, op.a_element, op.b_element, sum);
  const Fragment accumulator = mma.accumulator_fragment();
  expect_fragment(mma, "a", mma.a_fragment(), kernel[op.a].type);
  expect_fragment(mma, "b", mma.b_fragment(), kernel[op.b].type);
  expect_fragment(mma, "c", accumulator, kernel[op.c].type);
  expect_fragment(mma, "d", accumulator, d);
  return mma;
}

void expect_operand(const MmaInstruction& mma, std::string_view role, const Tile& tile, int rows, int64_t k) {
  if (tile.rows != rows || k < 0 || k % mma.shape.k != 0 || k + mma.shape.k > tile.columns) {
    fail("{} takes {} rows of {} and {} columns from a multiple of that, got {} x {} from column {}",
         name(mma.shape), rows, role, mma.shape.k, tile.rows, tile.columns, k);
  }
  if (tile.swizzle_bytes() < 32) fail("{} must be swizzled, and its lines are 16 bytes wide", role);
  if (tile.column_major && warploom::bits(tile.element) != 16) {
    fail("only 16-bit operands can be column-major, and {} is {}", role, warploom::name(tile.element));
  }
}

MmaInstruction warpgroup_instruction(const Kernel& kernel, const Op& op) {
  const auto tile = [&](size_t operand) -> const Tile& {
    const Type& type = kernel[op.operands[operand]].type;
    if (!type.tile) fail("operand {} must carry a tile, got {}", operand + 1, to_string(type));
    return *type.tile;
  };
  const Tile& sum = tile(0);
  const Tile& a = tile(1);
  const Tile& b = tile(2);
  constexpr int bits_of_k = 256;
  const MmaShape shape{sum.rows, sum.columns, bits_of_k / warploom::bits(a.element)};
  const MmaInstruction mma = find(kernel, MmaFamily::warpgroup, shape, a.element, b.element, sum.element);
  if (sum.layout != mma.accumulator_fragment().layout) {
    fail("the accumulator of {} has the layout {}, got {}", name(shape),
         to_string(mma.accumulator_fragment().layout), to_string(sum.layout));
  }
  expect_operand(mma, "a", a, shape.m, op.attribute(0));
  expect_operand(mma, "b", b, shape.n, op.attribute(0));
  return mma;
}

/// For each accumulator that a wgmma may still be writing, the fewest commits since that wgmma.
using InFlight = std::map<Id, int64_t>;

void merge(InFlight& into, const InFlight& other) {
  for (const auto& [local, commits] : other) {
    int64_t& entry = into.try_emplace(local, commits).first->second;
    entry = std::min(entry, commits);
  }
}

InFlight follow(const Kernel& kernel, const Block& block, InFlight state) {
  for (const Id id : block) {
    const Op& op = kernel[id];
    const std::optional<Id> local = kernel.accessed_local(op);
    if (op.kind == OpKind::wgmma) {
      state[*local] = 0;
    } else if (op.kind == OpKind::wgmma_commit) {
      for (auto& entry : state) ++entry.second;
    } else if (op.kind == OpKind::wgmma_wait) {
      std::erase_if(state, [&](const auto& entry) { return entry.second > op.attribute(0); });
    } else if (op.kind == OpKind::branch) {
      const InFlight then = follow(kernel, op.regions[0], state);
      state = follow(kernel, op.regions[1], state);
      merge(state, then);
    } else if (op.kind == OpKind::loop) {
      InFlight before;
      do {
        before = state;
        merge(state, follow(kernel, op.regions[0], before));
      } while (state != before);
    } else if (local && state.contains(*local)) {
      fail("{}: touches an accumulator that a wgmma may still be writing; commit and wait first",
           info(op.kind).name);
    }
  }
  return state;
}

}  // namespace

MmaInstruction mma_instruction_of(const Kernel& kernel, const Op& op) {
  return op.kind == OpKind::wgmma ? warpgroup_instruction(kernel, op)
                                  : warp_instruction(kernel, MmaManual::from(op));
}

void verify_accumulators_are_awaited(const Kernel& kernel) { follow(kernel, kernel.body, {}); }

}  // namespace warploom::ir
