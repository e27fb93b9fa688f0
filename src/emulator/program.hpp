#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/lanes.hpp"
#include "ptx/isa/resolve.hpp"

// A kernel and all that it calls, translated for the interpreter. Every operand, be it a register, a constant
// or a special register, is a slot of the warp's register file, and what an instruction does around its main
// work (adding an offset, flushing, widening) is an op of its own. So a handler is a plain loop over 32
// lanes.

namespace warploom::emulator {

struct Warp;
struct Op;

/// 128 bytes of a warp's register file.
using Slot = uint32_t;
inline constexpr size_t slot_words = warp_size;

enum class Width : uint8_t {
  predicate,  ///< A LaneMask.
  word,       ///< 32 bits a lane. Above a narrower value there may be anything.
  wide,       ///< 64 bits a lane, in two slots.
};

/// Executes an op for some lanes, at least one.
using Handler = void (*)(Warp&, const Op&, LaneMask);

struct Op {
  enum Trait : uint16_t {
    collective = 1 << 0,  ///< Waits for the lanes in `members`, and orders their accesses.
    aligned = 1 << 1,     ///< Those have to reach this very op, not another of its kind.
    watched = 1 << 2,     ///< Touches a register that a wgmma may be using.
    own_taint = 1 << 3,   ///< Its handler says what becomes of undefined values.
    decides = 1 << 4,     ///< No source of it may be undefined.
    ends_flow = 1 << 5,   ///< Does not go on to the next op.
    copies = 1 << 6,      ///< A plain move between registers.
    exchanges = 1 << 7,   ///< A collective of registers alone, which orders no accesses.
  };

  Handler run = nullptr;
  std::vector<Slot> slots;  ///< The results, then the sources.
  Slot guard = 0;
  LaneMask guard_flip = 0;
  uint32_t rank =
      0;  ///< Of two diverged paths, the one at the lower rank runs first, which makes them meet again.
  uint16_t traits = 0;
  uint16_t result_count = 0;
  bool begins_instruction = false;

  uint32_t mode = 0;  ///< For the handler to interpret, like `inner` and `detail`.
  Handler inner = nullptr;
  std::shared_ptr<const void> detail;
  Slot members = 0;               ///< Unless it is the whole warp, also the last source.
  std::vector<uint32_t> targets;  ///< The ops that it can jump to.

  const ptx::Form* form = nullptr;
  const ptx::Function* function = nullptr;
  uint32_t instruction = 0;
  const Op* original =
      nullptr;  ///< The op of the program that this one stands in for, if it is not itself one.

  bool has(Trait trait) const { return (traits & trait) != 0; }
  Slot result(int index = 0) const { return slots[index]; }
  Slot source(int index) const { return slots[result_count + index]; }
  int source_count() const { return static_cast<int>(slots.size()) - result_count; }
  Position position() const;

  template <typename Detail>
  const Detail& as() const {
    return *static_cast<const Detail*>(detail.get());
  }
};

/// Where an argument or result of a call is kept: in a register, or in its function's frame.
struct Binding {
  bool in_frame = false;
  uint32_t where = 0;  ///< A slot or an offset.
  uint32_t bytes = 0;
};

/// A function's registers have fixed slots, which a recursive call saves. Its `.local` and `.param` variables
/// lie in a frame on the thread's stack.
struct Routine {
  const ptx::Function* function = nullptr;
  uint32_t entry = 0;
  Slot frame = 0;             ///< Holds the frame's local address.
  Slot end_of_registers = 0;  ///< They begin at `frame`.
  uint32_t frame_bytes = 0;
  uint32_t frame_alignment = 16;
  std::vector<Binding> parameters;
  std::vector<Binding> results;
};

/// A slot that is set when a block starts.
struct Preset {
  Slot slot = 0;
  ptx::Symbol symbol;  ///< A special register; or none, for the rank bits of the block's shared addresses.
};

struct Program {
  /// Holds all lanes: the guard of an op that has none, and the members of a whole warp.
  static constexpr Slot always = 0;

  const ptx::Module* module = nullptr;
  std::vector<Op> ops;            ///< The kernel starts at 0.
  std::vector<Routine> routines;  ///< The kernel is the first.

  std::vector<uint32_t> image;  ///< The register file at the start, with the constants in it.
  std::vector<Width> widths;    ///< Of each slot.
  std::vector<Preset> presets;
  /// Room for the operands of collective ops that diverged lanes execute as one, by Width.
  std::array<std::array<Slot, 6>, 3> staging{};

  uint32_t shared_begin = 0;           ///< The address of a block's first byte.
  uint32_t reserved_shared_bytes = 0;  ///< The driver's, which come first, if the kernel asks where they are.
  uint32_t static_shared_bytes = 0;    ///< With the padding before the dynamic part.
  bool acquires = false;               ///< Whether anything could see a release through memory.
  bool has_wgmma = false;
  bool has_grid_wait = false;

  uint32_t index_of(const Op& op) const {
    return static_cast<uint32_t>((op.original == nullptr ? &op : op.original) - ops.data());
  }
  std::string_view mnemonic(const Op& op) const;
};

/// Sets the ranks of the ops from `first` on, which are one function: each op comes after all that lead to
/// it, and a loop's body before what follows the loop.
void rank_ops(std::vector<Op>& ops, uint32_t first);

/// What it means that lanes executed a store and exited, without coming to a barrier.
enum class Bypass : uint8_t {
  none,         ///< The store is not behind the barrier.
  merged_exit,  ///< It stores what each way has brought, as when a compiler merges it with an early return's.
  onward,
};
Bypass bypass_of(const Program& program, uint32_t barrier, uint32_t store);

}  // namespace warploom::emulator
