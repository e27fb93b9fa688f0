#pragma once

#include "kernels/job.hpp"
#include "kernels/parameters.hpp"
#include "kernels/parts/accumulator.hpp"

namespace warploom::kernels {

/// Writes a group's chunks of output. They pass through shared memory, so that they leave in whole lines: by
/// TMA where the output's lines are aligned, else from the group's threads.
class Writer {
 public:
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, const BufferMatrix& view);
  static int slot_bytes(const MatmulConfig& config);

  Writer(const Parameters& parameters, const MatmulConfig& config, const Accumulator& accumulator);

  /// Warms what the first write will need.
  void prepare() const;

  /// `registers` are a chunk's elements in the accumulator's order, packed if they are narrower than 32 bits.
  /// `sequence` counts the group's writes: 0 waits for all earlier ones, and each later one is one more.
  void write(const Chunk& chunk, const std::vector<ir::Value>& registers, ir::Position tile_origin,
             int sequence) const;

  /// Waits until the shared memory is no longer read.
  void finish() const;

 private:
  void synchronise() const;
  void by_leader(const ir::Builder::Body& body) const;
  void stage(ir::Value tile, const std::vector<ir::Value>& registers) const;
  void copy_by_threads(ir::Value tile, ir::Position origin) const;

  const Parameters& parameters_;
  const MatmulConfig& config_;
  const Accumulator& accumulator_;
  ir::Builder& builder_;
  ir::Value slots_;
};

}  // namespace warploom::kernels
