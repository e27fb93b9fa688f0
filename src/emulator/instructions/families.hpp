#pragma once

#include "emulator/translate/translator.hpp"

// The semantics of PTX, one family of operations to a file. Each function translates the instruction and
// returns true, or returns false if the operation is not of its family.

namespace warploom::emulator {

bool translate_move(Translator& t);
bool translate_floating(Translator& t);
bool translate_integer(Translator& t);
bool translate_bits(Translator& t);
bool translate_comparison(Translator& t);
bool translate_conversion(Translator& t);
bool translate_load_store(Translator& t);
bool translate_atomic(Translator& t);
bool translate_control(Translator& t);
bool translate_call(Translator& t);
bool translate_collective(Translator& t);
bool translate_synchronisation(Translator& t);
bool translate_mbarrier(Translator& t);
bool translate_copy(Translator& t);
bool translate_tensor_copy(Translator& t);
bool translate_matrix_move(Translator& t);
bool translate_mma(Translator& t);
bool translate_wgmma(Translator& t);

/// Floating point comes before integers, with which it shares operations.
inline constexpr std::array families{translate_move,        translate_floating,   translate_integer,
                                     translate_bits,        translate_comparison, translate_conversion,
                                     translate_load_store,  translate_atomic,     translate_control,
                                     translate_call,        translate_collective, translate_synchronisation,
                                     translate_mbarrier,    translate_copy,       translate_tensor_copy,
                                     translate_matrix_move, translate_mma,        translate_wgmma};

/// Of `ret` in a routine.
Handler return_handler(uint32_t routine);
void return_from_call(Warp& warp, const Op& op, LaneMask lanes);

}  // namespace warploom::emulator
