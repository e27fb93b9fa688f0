#pragma once

#include "kernels/parts/accumulator.hpp"
#include "kernels/parts/global_matrix.hpp"

namespace warploom::kernels {

/// Writes a group's chunks of output. They pass through shared memory, so that they leave in whole lines: by
/// TMA where the output's lines are aligned, else from the group's threads.
class Writer {
 public:
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, size_t output,
                            const BufferMatrix& matrix);
  static int slot_bytes(const MatmulConfig& config);
  /// Whether chunks leave while the threads go on, so that more than one slot is of use.
  static bool is_asynchronous(const EpilogueConfig& epilogue);

  Writer(const Parameters& parameters, const MatmulConfig& config, const Accumulator& accumulator);

  /// Warms what the first write will need.
  void prepare() const;

  /// `registers` are a chunk's elements in the accumulator's order, packed if they are narrower than 32 bits.
  /// `sequence` counts the group's writes: 0 waits for all earlier ones, and each later one is one more.
  void write(size_t output, const Chunk& chunk, Place tile, const std::vector<ir::Value>& registers,
             int sequence) const;

  /// Waits until the shared memory is no longer read.
  void finish() const;

 private:
  MappedMatrix mapped(size_t output, int columns) const;
  void synchronise() const;
  void by_leader(const ir::Builder::Body& body) const;
  void stage(ir::Value tile, const std::vector<ir::Value>& registers) const;
  void copy_by_threads(size_t output, ir::Value tile, Place origin) const;

  const Parameters& parameters_;
  const MatmulConfig& config_;
  const Accumulator& accumulator_;
  ir::Builder& builder_;
  bool uses_tma_;
  ir::Value slots_;
};

}  // namespace warploom::kernels
