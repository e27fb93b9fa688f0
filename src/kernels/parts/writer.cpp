#include "kernels/parts/writer.hpp"

#include <algorithm>

#include "ir/hardware.hpp"
#include "kernels/parts/expression.hpp"

namespace warploom::kernels {

using ir::Position;
using ir::Value;

namespace {

bool is_mapped(const OutputConfig& output) { return output.matrix.transfer == Transfer::tma; }

ir::Tile staged_tile(const MatmulConfig& config, size_t output, int columns) {
  const MatrixConfig& matrix = config.epilogue->outputs[output].matrix;
  return ir::shared_tile(matrix.element, config.band_rows(), columns, matrix.column_major);
}

std::string map_name(size_t output, int columns) {
  return output_name(output) + "_map" + std::to_string(columns);
}

}  // namespace

void Writer::add_arguments(NamedArguments& arguments, const MatmulConfig& config, size_t output,
                           const BufferMatrix& matrix) {
  if (!is_mapped(config.epilogue->outputs[output]))
    return StridedMatrix::add_arguments(arguments, output_name(output), matrix);
  for (const int columns : chunk_widths(config)) {
    MappedMatrix::add_arguments(arguments, map_name(output, columns), matrix,
                                staged_tile(config, output, columns), 1, 0);
  }
}

int Writer::slot_bytes(const MatmulConfig& config) {
  return config.band_rows() * widest_chunk(config) * config.epilogue->widest_output_bytes();
}

bool Writer::is_asynchronous(const EpilogueConfig& epilogue) {
  return std::ranges::all_of(epilogue.outputs, [](const OutputConfig& output) {
    return is_mapped(output) || output.reduction != Reduction::none;
  });
}

Writer::Writer(const Parameters& parameters, const MatmulConfig& config, const Accumulator& accumulator)
    : parameters_(parameters),
      config_(config),
      accumulator_(accumulator),
      builder_(parameters.builder()),
      uses_tma_(std::ranges::any_of(config.epilogue->outputs, is_mapped)) {
  const int group_bytes = config.staging_slots * slot_bytes(config);
  slots_ = builder_.shared(config.all_groups() * group_bytes, 1024) + accumulator.group() * group_bytes;
}

MappedMatrix Writer::mapped(size_t output, int columns) const {
  return {parameters_, map_name(output, columns), staged_tile(config_, output, columns), 1};
}

void Writer::prepare() const {
  for (size_t output = 0; output < config_.epilogue->outputs.size(); ++output) {
    if (!is_mapped(config_.epilogue->outputs[output])) continue;
    by_leader([&] {
      for (const int columns : chunk_widths(config_)) tma_prefetch_map(mapped(output, columns).map());
    });
  }
}

void Writer::write(size_t output, const Chunk& chunk, Place tile, const std::vector<Value>& registers,
                   int sequence) const {
  const OutputConfig& target = config_.epilogue->outputs[output];
  const int slots = config_.staging_slots;
  const Value staged =
      tile_at(slots_, sequence % slots * slot_bytes(config_), staged_tile(config_, output, chunk.columns));
  const Place origin = tile + accumulator_.origin(chunk);

  if (sequence == 0 || sequence >= slots) {
    if (uses_tma_) by_leader([&] { tma_wait_read(builder_, sequence == 0 ? 0 : slots - 1); });
    synchronise();
  }
  stage(staged, registers);
  if (is_mapped(target)) proxy_fence(builder_);
  synchronise();
  if (!is_mapped(target)) return copy_by_threads(output, staged, origin);
  by_leader([&] {
    const MappedMatrix matrix = mapped(output, chunk.columns);
    matrix.for_each_box(
        origin, 0, [&](Value position, Value bytes) { tma_store(matrix.map(), position, staged + bytes); });
    tma_commit(builder_);
  });
}

void Writer::finish() const {
  if (uses_tma_) by_leader([&] { tma_wait_read(builder_, 0); });
}

void Writer::synchronise() const {
  if (config_.family == MmaFamily::warp) return warp_barrier(builder_);
  named_barrier(accumulator_.group() + 1, config_.group_threads());
}

void Writer::by_leader(const ir::Builder::Body& body) const {
  const Value is_first_warp =
      builder_.special(ir::Special::warp) % (config_.group_threads() / warp_size) == 0;
  builder_.when(is_first_warp, [&] { builder_.when(elect(builder_), body); });
}

void Writer::stage(Value tile, const std::vector<Value>& registers) const {
  const Layout& layout = accumulator_.layout();
  const int count = static_cast<int>(registers.size());
  const int packing = 32 / bits(tile.tile().element);
  const auto run_of = [&](int first, int length) {
    return builder_.array(std::span(registers).subspan(first, length));
  };
  if (packing == 2 && provides(builder_.kernel().arch, sm_90)) {
    for (int index = 0; index < count; index += 4)
      store_fragment(tile, layout, layout(0, 2 * index), run_of(index, std::min(4, count)));
    return;
  }
  // A thread's elements come in pairs along a row.
  const int run = tile.tile().column_major ? 1 : 2 / packing;
  const Position own = locate(layout, builder_.special(ir::Special::thread));
  for (int index = 0; index < count; index += run)
    store(address_of(tile, own, layout(0, packing * index)), run_of(index, run));
}

void Writer::copy_by_threads(size_t output, Value tile, Place origin) const {
  const StridedMatrix matrix(parameters_, output_name(output));
  const Layout layout = coalesced_layout(tile.tile(), config_.group_threads(), 1);
  const Position own = locate(layout, builder_.special(ir::Special::thread));
  const ir::Scalar scalar = ir::scalar_of(tile.tile().element);
  // A round's loads are in flight together. The loop over rounds keeps the code small.
  const int round_bits = std::min(3, static_cast<int>(layout.inner.size()));
  const Layout rounds{.outer = {layout.inner.begin() + round_bits, layout.inner.end()}};
  builder_.loop(0, 1 << rounds.outer.size(), 1, [&](Value round) {
    const Position first = own + locate(rounds, round);
    std::vector<Value> elements(1 << round_bits);
    for (int index = 0; index < std::ssize(elements); ++index)
      elements[index] = load(address_of(tile, first, layout(0, index)), scalar);
    for (int index = 0; index < std::ssize(elements); ++index)
      matrix.store(origin + first, layout(0, index), elements[index]);
  });
}

}  // namespace warploom::kernels
