#include "target/wmma.hpp"

#include <algorithm>

namespace warploom {
namespace {

Fragment transposed(const Fragment& fragment) {
  return {fragment.element, fragment.columns, fragment.rows, transposed(fragment.layout)};
}

}  // namespace

Fragment wmma_fragment(MmaShape shape, MmaOperand operand, Element element) {
  if (shape.m == 8 && shape.n == 32) {
    // This shape is computed as its transpose.
    const MmaOperand other = operand == MmaOperand::a   ? MmaOperand::b
                             : operand == MmaOperand::b ? MmaOperand::a
                                                        : operand;
    return transposed(wmma_fragment({shape.n, shape.m, shape.k}, other, element));
  }
  const MmaInstruction step{
      MmaFamily::warp, {std::min(shape.m, 16), 8, shape.k}, element, element, element, sm_80};
  Fragment fragment = operand == MmaOperand::a   ? step.a_fragment()
                      : operand == MmaOperand::b ? step.b_fragment()
                                                 : step.accumulator_fragment();
  if (operand != MmaOperand::b && shape.m > fragment.rows) {
    fragment.layout.inner.push_back({fragment.rows, 0});
    fragment.rows = shape.m;
  }
  if (operand != MmaOperand::a && shape.n > fragment.columns) {
    fragment.layout.inner.push_back({0, fragment.columns});
    fragment.columns = shape.n;
  }
  return fragment;
}

}  // namespace warploom
