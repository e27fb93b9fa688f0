#pragma once

#include <map>
#include <unordered_map>

#include "emulator/translate/translate.hpp"

namespace warploom::emulator {

/// Where the variables of one function are, and what is done with its registers.
struct FunctionLayout {
  std::vector<Slot> registers;
  /// Of `Function::variables`: an offset into the frame, or a shared address.
  std::vector<uint32_t> variables;
  std::vector<ptx::Symbol> origins;  ///< See `origins_of`.
  std::vector<uint32_t> reads;       ///< How often the text reads it.
  /// How often it is the address of an atomic `min` or `max`, which working code precedes by a plain
  /// load.
  std::vector<uint32_t> peeks;
  /// The factors of the products that are fused into an addition, by that instruction and the operand's
  /// place.
  std::map<std::pair<uint32_t, int>, std::array<Slot, 2>> contractions;
};

/// A program under construction: its slots, and the places of functions and variables.
class ProgramBuilder {
 public:
  /// Finds what the kernel can reach, and lays out its registers, frames and shared memory.
  explicit ProgramBuilder(const Setting& setting);

  Slot new_slot(Width width);
  Slot constant(uint64_t bits, Width width);
  Slot preset(ptx::Symbol special, Width width);
  /// The rank of the block, where a shared address has it.
  Slot rank_bits() { return preset({}, Width::word); }
  /// A slot that is free again after `release_temporaries`.
  Slot temporary(Width width);
  void release_temporaries() { temporaries_used_ = {}; }

  const Setting& setting;
  Program program;
  Slot carry = 0;
  std::vector<uint32_t> functions;                    ///< Of each routine, its index in the module.
  std::unordered_map<uint32_t, uint32_t> routine_of;  ///< The reverse.
  std::vector<FunctionLayout> layouts;                ///< Of each routine.
  std::map<uint32_t, uint32_t> shared_addresses;      ///< Of the module's variables.
  std::unordered_map<const ptx::Form*, std::shared_ptr<const void>> details;

 private:
  void find_reachable();
  void lay_out_routine(uint32_t routine);
  void lay_out_shared_memory();

  std::array<std::unordered_map<uint64_t, Slot>, 3> constants_;
  std::array<std::vector<Slot>, 3> temporaries_;
  std::array<size_t, 3> temporaries_used_{};
};

/// A value of 128 bits takes two wide slots.
Width width_of(ptx::Type type);

}  // namespace warploom::emulator
