#pragma once

#include "emulator/translate/translator.hpp"

// The steps of which the translations of many instructions are made.

namespace warploom::emulator {

void do_nothing(Warp& warp, const Op& op, LaneMask lanes);

Lanewise mover(Width width);
Lanewise adder(Width width);
/// From a word to a wide value, or back.
Lanewise resizer(Width to, bool is_signed);
/// Of an integer type of 8 or 16 bits.
Lanewise extender(ptx::Type type);
/// Of a base, an offset, and the rank bits for an address that has none: the generic address.
Lanewise shared_addresser();
/// For `and_`, `or_` and `xor_`.
Lanewise predicate_logic(ptx::Operation operation);
/// Applies the `.and`, `.or` or `.xor` of an instruction.
Slot combine_predicates(Translator& t, Slot x, Slot y);
/// `condition ? x : y`
Slot select(Translator& t, Slot condition, Slot x, Slot y);

/// Part `index` of a value that is made of parts of `bits` bits.
Slot part_of(Translator& t, Slot whole, int bits, int index);
/// The reverse, lowest part first.
Slot joined_parts(Translator& t, const Slots& parts, int bits);

/// Whether the instruction has `.rz`, `.rm` or `.rp`.
bool is_directed(const Translator& t);
/// Makes the last op run under the rounding mode that the instruction names.
void apply_rounding(Translator& t);

// Floats of 16 bits are computed as f32.
Slot widen_half(Translator& t, Slot code, ptx::Type type);
Slot narrow_to_half(Translator& t, Slot value, ptx::Type type);
/// Element `index` of a floating-point operand, as an f32 or f64, flushed if the instruction has `.ftz`.
Slot real_element(Translator& t, Slot operand, ptx::Type type, int index);
Slot flush(Translator& t, Slot value);
Slot flush_half(Translator& t, Slot code);

/// `f16` for `f16x2`, and the type itself if it is not packed.
ptx::Type element_type(ptx::Type type);
int element_count(ptx::Type type);
bool is_signed(ptx::Type type);
bool is_integer(ptx::Type type);
ptx::Space space_of(ptx::AddressSpace space);

}  // namespace warploom::emulator
