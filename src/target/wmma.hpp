#pragma once

#include "target/mma.hpp"

namespace warploom {

enum class MmaOperand : uint8_t { a, b, accumulator };

/// A fragment of `wmma`. The manual calls these opaque, but kernels rely on how sm_80 and later lay them out:
/// as the fragments of the `mma.sync` steps that cover the shape. Inputs of f16 repeat until they fill eight
/// registers, which the layout leaves out.
Fragment wmma_fragment(MmaShape shape, MmaOperand operand, Element element);

}  // namespace warploom
