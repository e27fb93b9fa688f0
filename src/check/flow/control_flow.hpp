#pragma once

#include <vector>

#include "check/flow/budget.hpp"
#include "check/flow/code.hpp"

namespace warploom::analysis {

using BlockId = uint32_t;
using LoopId = uint32_t;

struct Block {
  Pc begin = 0;
  Pc end = 0;
  LoopId loop = none;    ///< the innermost one that holds it
  bool returns = false;  ///< a thread can leave the function at its end, other than by a trap
  /// It has no successor, and does nothing but return or fail. Branching here is how a thread quits early.
  bool quits = false;
  /// Every thread that enters the function gets here, unless it quits in a block below this number. It is
  /// `none` if threads can also go round.
  BlockId sure_from = none;

  bool always_runs() const { return sure_from == 0; }
};

struct Loop {
  BlockId header = 0;
  BlockId last = 0;  ///< no block of the loop comes later
  LoopId parent = none;
};

/// The reachable basic blocks of a function, numbered in reverse postorder: block 0 is the entry, and an edge
/// goes to a higher number unless it closes a loop. Inner loops are numbered before those around them.
class ControlFlow {
 public:
  ControlFlow(const Code& code, Budget& budget);

  std::vector<Block> blocks;
  std::vector<Loop> loops;
  Lists<BlockId> successors;
  Lists<BlockId> predecessors;    ///< in rising order
  std::vector<BlockId> block_of;  ///< of each instruction; `none` where it cannot be reached

  BlockId size() const { return static_cast<BlockId>(blocks.size()); }
  bool contains(LoopId loop, BlockId block) const;
  /// The loop that this block heads, or `none`.
  LoopId loop_headed_by(BlockId block) const;

 private:
  void find_loops();
  void find_unavoidable_blocks();

  Budget& budget_;
};

}  // namespace warploom::analysis
