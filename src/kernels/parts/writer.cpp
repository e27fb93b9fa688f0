#include "kernels/parts/writer.hpp"

#include <algorithm>
#include <bit>

#include "formats/element.hpp"
#include "ir/hardware.hpp"
#include "kernels/parts/global_matrix.hpp"

namespace warploom::kernels {

using ir::Position;
using ir::Value;

namespace {

ir::Tile staged_tile(const MatmulConfig& config, int columns) {
  return ir::shared_tile(config.d.element, config.band_rows(), columns, config.d.column_major);
}

/// A tensor map has one box, so each width of chunk has its own.
std::string map_name(int columns) { return "d_map" + std::to_string(columns); }

std::vector<int> chunk_widths(const MatmulConfig& config) {
  std::vector<int> widths;
  for (const Chunk& chunk : chunks_of(config)) {
    if (widths.empty() || chunk.columns < widths.back()) widths.push_back(chunk.columns);
  }
  return widths;
}

}  // namespace

void Writer::add_arguments(NamedArguments& arguments, const MatmulConfig& config, const BufferMatrix& view) {
  if (config.d.transfer != Transfer::tma) return StridedMatrix::add_arguments(arguments, "d", view);
  for (const int columns : chunk_widths(config)) {
    MappedMatrix::add_arguments(arguments, map_name(columns), view, staged_tile(config, columns), 1, 0);
  }
}

int Writer::slot_bytes(const MatmulConfig& config) {
  const int row_bytes =
      static_cast<int>(std::bit_floor<unsigned>(config.band_columns())) * bytes(config.d.element);
  return config.band_rows() * std::min(row_bytes, 128);
}

Writer::Writer(const Parameters& parameters, const MatmulConfig& config, const Accumulator& accumulator)
    : parameters_(parameters), config_(config), accumulator_(accumulator), builder_(parameters.builder()) {
  const int group_bytes = config.staging_slots * slot_bytes(config);
  slots_ = builder_.shared(config.groups.count() * group_bytes, 1024) + accumulator.group() * group_bytes;
}

void Writer::prepare() const {
  if (config_.d.transfer != Transfer::tma) return;
  by_leader([&] {
    for (const int columns : chunk_widths(config_)) tma_prefetch_map(parameters_[map_name(columns)]);
  });
}

void Writer::write(const Chunk& chunk, const std::vector<Value>& registers, Position tile_origin,
                   int sequence) const {
  const int slots = config_.staging_slots;
  const Value tile =
      tile_at(slots_, sequence % slots * slot_bytes(config_), staged_tile(config_, chunk.columns));
  const Position origin =
      tile_origin + accumulator_.origin() + Coordinate{chunk.band * config_.band_rows(), chunk.first_column};
  const bool by_tma = config_.d.transfer == Transfer::tma;

  if (sequence == 0 || sequence >= slots) {
    if (by_tma) by_leader([&] { tma_wait_read(builder_, sequence == 0 ? 0 : slots - 1); });
    synchronise();
  }
  stage(tile, registers);
  if (by_tma) proxy_fence(builder_);
  synchronise();
  if (!by_tma) return copy_by_threads(tile, origin);
  by_leader([&] {
    const MappedMatrix matrix(parameters_[map_name(chunk.columns)], tile.tile(), 1);
    matrix.for_each_box(origin, 0, [&](Value position, Value bytes) {
      tma_store(matrix.map(), position, tile + bytes, config_.d.eviction);
    });
    tma_commit(builder_);
  });
}

void Writer::finish() const {
  if (config_.d.transfer == Transfer::tma) by_leader([&] { tma_wait_read(builder_, 0); });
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
  const int packing = 32 / bits(config_.d.element);
  const auto run_of = [&](int first, int length) {
    return builder_.array(std::span(registers).subspan(first, length));
  };
  if (packing == 2 && provides(builder_.kernel().arch, sm_90)) {
    for (int index = 0; index < count; index += 4) {
      store_fragment(tile, layout, layout(0, 2 * index), run_of(index, std::min(4, count)));
    }
    return;
  }
  // A thread's elements come in pairs along a row.
  const int run = config_.d.column_major ? 1 : 2 / packing;
  const Position own = locate(layout, builder_.special(ir::Special::thread));
  for (int index = 0; index < count; index += run)
    store(address_of(tile, own, layout(0, packing * index)), run_of(index, run));
}

void Writer::copy_by_threads(Value tile, Position origin) const {
  const StridedMatrix matrix(parameters_, "d");
  const Layout layout = coalesced_layout(tile.tile(), config_.group_threads(), 1);
  const Position own = locate(layout, builder_.special(ir::Special::thread));
  const ir::Scalar scalar = ir::scalar_of(config_.d.element);
  // A batch's loads are in flight together. The loop over batches keeps the code small.
  const int batch_bits = std::min<int>(3, layout.inner.size());
  const Layout batches{.outer = {layout.inner.begin() + batch_bits, layout.inner.end()}};
  builder_.loop(0, 1 << batches.outer.size(), 1, [&](Value batch) {
    const Position first = own + locate(batches, batch);
    std::vector<Value> elements(1 << batch_bits);
    for (int index = 0; index < std::ssize(elements); ++index)
      elements[index] = load(address_of(tile, first, layout(0, index)), scalar);
    for (int index = 0; index < std::ssize(elements); ++index) {
      const Position position = origin + first + layout(0, index);
      builder_.when(matrix.contains(position), [&] { store(matrix.address(position), elements[index]); });
    }
  });
}

}  // namespace warploom::kernels
