#include "ir/lower/lower.hpp"

#include <gmock/gmock.h>

#include "expect_error.hpp"
#include "ir/hardware.hpp"
#include "ptx/printer.hpp"
#include "warploom/check.hpp"

namespace warploom::ir {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string ptx_of(Arch arch, const std::function<void(Builder&, Value out)>& build) {
  Builder b("k", arch, 128);
  build(b, b.parameter("out", Type::pointer(Space::global)));
  return ptx::print(compile(std::move(b).finish()));
}

/// A loop of `mma_manual` on one accumulator, of which `index` is then stored.
std::string warp_loop(const std::function<Value(Builder&)>& index) {
  return ptx_of(sm_80, [&](Builder& b, Value out) {
    const MmaInstruction mma =
        *find_mma(MmaFamily::warp, {16, 8, 16}, Element::f16, Element::f16, Element::f32);
    const Value sums = b.variable(load(out, Type::array(Scalar::f32, 4)));
    b.loop(0, 9, 1, [&](Value) {
      mma_manual(mma, load(out, Type::array(Scalar::u32, 4)), load(out, Type::array(Scalar::u32, 2)),
                 load(sums), sums);
    });
    store(out, load(part(sums, index(b))));
  });
}

TEST(Lowering, AccumulatesInPlace) {
  const std::string ptx = warp_loop([](Builder& b) { return b.u32(3); });
  const std::string from_loop = ptx.substr(ptx.find("nounroll"));
  EXPECT_THAT(from_loop, HasSubstr("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"));
  EXPECT_THAT(from_loop, Not(HasSubstr("mov.")));
  EXPECT_EQ(check(ptx).diagnostics, std::vector<Diagnostic>{});
}

TEST(Lowering, RefusesAnAccumulatorInLocalMemory) {
  EXPECT_EQ(error_of([] { warp_loop([](Builder& b) { return b.special(Special::lane) % 4; }); }),
            "matrix.mma_manual: its accumulator must be in registers, so every index into that local must be "
            "constant");
}

TEST(Lowering, DeclaresTheLowestVersionThatItNeeds) {
  EXPECT_THAT(ptx_of(sm_80, [](Builder& b, Value out) { store(out, b.u32(1)); }),
              HasSubstr(".version 7.0\n"));
  EXPECT_THAT(ptx_of(sm_90a, [](Builder& b, Value) { wgmma_fence(b); }), HasSubstr(".version 8.0\n"));
  EXPECT_THAT(ptx_of(sm_90a,
                     [](Builder& b, Value) {
                       const Value remote = in_block(b.shared(16, 16), 1);
                       store_async(remote, b.array({b.u32(1), b.u32(2)}), remote + 8);
                     }),
              HasSubstr(".version 8.1\n"));
}

}  // namespace
}  // namespace warploom::ir
