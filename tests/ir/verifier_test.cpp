#include "ir/verifier.hpp"

#include <gtest/gtest.h>

#include "expect_error.hpp"
#include "ir/hardware.hpp"

namespace warploom::ir {
namespace {

std::string verdict(const std::function<void(Builder&)>& build, Arch arch = sm_90a) {
  return error_of([&] {
    Builder b("k", arch, 128);
    build(b);
    verify(std::move(b).finish());
  });
}

const MmaInstruction m16n8k16 =
    *find_mma(MmaFamily::warp, {16, 8, 16}, Element::bf16, Element::bf16, Element::f32);

Value zeros(Builder& b, Scalar scalar, int count) {
  return b.array(std::vector(count, b.constant(scalar, 0)));
}

void multiply(Builder& b, const MmaInstruction& mma = m16n8k16, int a_registers = 4, Scalar c = Scalar::f32) {
  mma_manual(mma, zeros(b, Scalar::u32, a_registers), zeros(b, Scalar::u32, 2), zeros(b, c, 4),
             b.local(Type::local(m16n8k16.accumulator_fragment())));
}

/// Starts an m64n16k16 on tiles of `rows` rows of A, and gives its accumulator.
Value start_wgmma(Builder& b, int rows = 64, int k = 0) {
  const MmaInstruction mma =
      *find_mma(MmaFamily::warpgroup, {64, 16, 16}, Element::f16, Element::f16, Element::f32);
  const auto tile = [&](int lines) {
    return tile_at(b.shared(lines * 128, 1024), 0, shared_tile(Element::f16, lines, 64, false));
  };
  const Value accumulator = b.local(Type::local(mma.accumulator_fragment()));
  wgmma(accumulator, tile(rows), tile(16), k, b.constant(Scalar::pred, 0));
  return accumulator;
}

TEST(Verifier, ChecksOperandsAgainstTheTable) {
  EXPECT_EQ(verdict([](Builder& b) { b.u32(1) + b.f32(1); }),
            "add: operand 2 must be of the first operand's type, got f32");
  EXPECT_EQ(verdict([](Builder& b) { b.when(b.u32(1), [] {}); }),
            "if: operand 1 must be a predicate, got u32");
  EXPECT_EQ(verdict([](Builder& b) { b.append(OpKind::add, Scalar::u32, {b.u32(1)}); }),
            "add: takes 2 operands, got 1");
  EXPECT_EQ(verdict([](Builder& b) { b.u32(1).as(Scalar::u64); }),
            "bitcast: cannot change the width, from u32 to u64");
  EXPECT_EQ(verdict([](Builder& b) { zeros(b, Scalar::f32, 2)[2]; }),
            "extract: the index must be from 0 to 1, got 2");
  EXPECT_EQ(verdict([](Builder& b) { store(b.variable(b.f32(0)), b.u32(0)); }),
            "store: the value must be f32, got u32");
  EXPECT_EQ(verdict([](Builder& b) { load(b.shared(64, 16), Type::array(Scalar::f32, 3)); }),
            "load: one access moves 1, 2 or 4 numbers of 16 bytes at most, got f32[3]");
  EXPECT_EQ(verdict([](Builder& b) { b.parameter("p", Type::pointer(Space::global)) + b.u32(4); }),
            "offset: global pointers take 64-bit offsets and others 32-bit ones, got u32");
  EXPECT_EQ(verdict([](Builder& b) { grow_registers(b, 100); }),
            "registers.grow: the count must be a multiple of 8 from 24 to 256, got 100");
}

TEST(Verifier, ChecksTheTargetAndTheNames) {
  EXPECT_EQ(verdict(wgmma_fence, sm_90), "matrix.wgmma_fence: needs sm_90a, and the target is sm_90");
  EXPECT_EQ(verdict([](Builder& b) { b.parameter("x); trap", Scalar::u32); }),
            "a parameter's name is a letter, then letters, digits and underscores; got 'x); trap'");
}

TEST(Verifier, KeepsValuesInsideTheirBlocks) {
  EXPECT_EQ(verdict([](Builder& b) {
              Value escaped;
              b.loop(0, 4, 1, [&](Value counter) { escaped = counter; });
              escaped + 1;
            }),
            "add: operand 1 is used outside the block that defines it");
}

TEST(Verifier, ChecksMmaManualAgainstItsFragments) {
  EXPECT_EQ(verdict([](Builder& b) { multiply(b); }), "(no error)");
  EXPECT_EQ(verdict([](Builder& b) { multiply(b, m16n8k16, 2); }),
            "matrix.mma_manual: m16n8k16 takes 4 registers of a, got 2");
  EXPECT_EQ(verdict([](Builder& b) { multiply(b, m16n8k16, 4, Scalar::i32); }),
            "matrix.mma_manual: m16n8k16 takes c in registers of f32, got i32");
  EXPECT_EQ(verdict([](Builder& b) { multiply(b); }, sm_75),
            "matrix.mma_manual: m16n8k16 for bf16 needs sm_80, and the target is sm_75");
  MmaInstruction missing = m16n8k16;
  missing.shape.n = 16;
  EXPECT_EQ(verdict([&](Builder& b) { multiply(b, missing); }),
            "matrix.mma_manual: no GPU has m16n16k16 for bf16 x bf16 into f32");
}

TEST(Verifier, WantsWholeWarpsAtAnMma) {
  const auto under = [](const std::function<Value(Builder&)>& condition) {
    return verdict([&](Builder& b) { b.when(condition(b), [&] { multiply(b); }); });
  };
  const std::string divergent =
      "matrix.mma_manual: a whole warp must reach it together, but its control flow may differ from thread "
      "to thread";
  EXPECT_EQ(under([](Builder& b) { return b.special(Special::warp) == 1; }), "(no error)");
  EXPECT_EQ(under([](Builder& b) { return b.special(Special::thread) < 64; }), "(no error)");
  EXPECT_EQ(under([](Builder& b) { return b.special(Special::thread) < 48; }), divergent);
  EXPECT_EQ(under([](Builder& b) {
              const Value flag = b.variable(b.u32(0));
              b.when(elect(b), [&] { store(flag, 1); });
              return load(flag) == 0;
            }),
            divergent);
}

TEST(Verifier, ChecksWgmmasTiles) {
  EXPECT_EQ(verdict([](Builder& b) { start_wgmma(b, 32); }),
            "matrix.wgmma: m64n16k16 takes 64 rows of a and 16 columns from a multiple of that, got 32 x 64 "
            "from column 0");
  EXPECT_EQ(verdict([](Builder& b) { start_wgmma(b, 64, 64); }),
            "matrix.wgmma: m64n16k16 takes 64 rows of a and 16 columns from a multiple of that, got 64 x 64 "
            "from column 64");
}

TEST(Verifier, WantsAWaitBeforeAnAccumulatorIsTouched) {
  const auto after_wait = [](int pending) {
    return verdict([&](Builder& b) {
      const Value accumulator = start_wgmma(b);
      wgmma_commit(b);
      wgmma_wait(b, pending);
      load(accumulator);
    });
  };
  EXPECT_EQ(after_wait(0), "(no error)");
  EXPECT_EQ(after_wait(1),
            "load: touches an accumulator that a wgmma may still be writing; commit and wait first");
}

TEST(MmaManual, IsRebuiltFromItsPartsAndDeclaresItsEffects) {
  Builder b("k", sm_80, 32);
  multiply(b);
  const Kernel kernel = std::move(b).finish();
  const Op& op = kernel[kernel.body.back()];
  const MmaManual parts = MmaManual::from(op);
  EXPECT_EQ(parts.shape, m16n8k16.shape);
  EXPECT_EQ(parts.to_op().operands, op.operands);
  EXPECT_EQ(parts.to_op().attributes, op.attributes);
  EXPECT_TRUE(op.type.is_none());
  EXPECT_EQ(kernel.effects(op), writes_local);
  EXPECT_EQ(kernel.accessed_local(op), parts.d);
  EXPECT_EQ(info(op.kind).least_scope, Scope::warp);
  EXPECT_EQ(info(op.kind).greatest_scope, Scope::warp);
}

}  // namespace
}  // namespace warploom::ir
