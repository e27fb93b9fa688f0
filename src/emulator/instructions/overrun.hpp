#pragma once

#include "emulator/translate/translator.hpp"

namespace warploom::emulator {

/// Emits a check that `address`, the slot of the operand "a", stays in the shared variable that it comes
/// from.
void check_overrun(Translator& t, Slot address);

}  // namespace warploom::emulator
