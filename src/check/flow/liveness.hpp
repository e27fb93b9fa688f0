#pragma once

#include <bit>

#include "check/flow/control_flow.hpp"

namespace warploom::analysis {

/// Some of the 64 registers from `64 * group` on.
struct RegisterWord {
  uint32_t group = 0;
  uint64_t bits = 0;
};

template <typename Visit>
void for_each_register(std::span<const RegisterWord> words, Visit&& visit) {
  for (const RegisterWord& word : words) {
    for (uint64_t bits = word.bits; bits != 0; bits &= bits - 1)
      visit(64 * word.group + std::countr_zero(bits));
  }
}

/// The registers that are live on entry to each block. A guarded write ends no life.
///
/// Each group of 64 registers is followed backwards from its reads, as far as it is live. That has the speed
/// of bit vectors without their cost of blocks times registers, which a long function could not pay.
Lists<RegisterWord> find_live_registers(const Code& code, const ControlFlow& flow, Budget& budget);

}  // namespace warploom::analysis
