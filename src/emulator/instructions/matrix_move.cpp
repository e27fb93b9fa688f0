#include "emulator/instructions/bulk.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/fragments.hpp"

// Fragments to and from memory. The whole warp makes these accesses together, so they are ordered with all
// that its lanes do before and after.

namespace warploom::emulator {
namespace {

using ptx::AddressSpace;
using ptx::Modifier;
using ptx::Operation;

constexpr int tile_rows = 8;
using Tile = std::array<uint16_t, 64>;  ///< 8 x 8 elements, row-major.

/// Where in a Tile each lane's two elements are.
using TileIndices = Lanes<std::array<uint8_t, 2>>;

TileIndices tile_indices(bool transpose) {
  const Layout layout = matrix_move_layout(transpose);
  TileIndices indices{};
  for (int lane = 0; lane < warp_size; ++lane) {
    for (const int half : {0, 1})
      indices[lane][half] = layout(lane, half).row * tile_rows + layout(lane, half).column;
  }
  return indices;
}

void unpack(const TileIndices& indices, const uint32_t* values, Tile& tile) {
  for (int lane = 0; lane < warp_size; ++lane) {
    tile[indices[lane][0]] = static_cast<uint16_t>(values[lane]);
    tile[indices[lane][1]] = static_cast<uint16_t>(values[lane] >> 16);
  }
}

void pack(const TileIndices& indices, const Tile& tile, uint32_t* values) {
  for (int lane = 0; lane < warp_size; ++lane)
    values[lane] = tile[indices[lane][0]] | uint32_t{tile[indices[lane][1]]} << 16;
}

/// The rows that the first 8, 16 or 32 lanes point to.
Reach rows_of(const Accessor& accessor, Warp& warp, const Op& op, LaneMask lanes) {
  require_whole_warp(warp, op, lanes);
  const LaneMask pointers = all_lanes >> (warp_size - tile_rows * op.form->repeat);
  check_address(warp, op, op.source(0), pointers);
  const uint64_t* addresses = warp.wides(op.source(0));
  const Reach reach = accessor.reach(addresses, pointers, chunk_bytes);
  // There is one region that they may be in, so this faults.
  if (reach.lanes != pointers) accessor.reach(addresses, pointers & ~reach.lanes, chunk_bytes);
  accessor.count_banks(reach, chunk_bytes);
  return reach;
}

Place element_of(const Reach& rows, int matrix, int index) {
  return rows[matrix * tile_rows + index / tile_rows] + index % tile_rows * 2;
}

void load_matrices(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& indices = op.as<TileIndices>();
  const Accessor accessor(warp, op, AddressSpace::shared_cta, 0);
  const Reach rows = rows_of(accessor, warp, op, lanes);
  const bool suspect = rows.undefined_lanes(chunk_bytes) != 0;
  for (int matrix = 0; matrix < op.result_count; ++matrix) {
    Tile tile;
    for (int row = 0; row < tile_rows; ++row)
      std::memcpy(&tile[row * tile_rows], rows[matrix * tile_rows + row].data(), chunk_bytes);
    pack(indices, tile, warp.words(op.result(matrix)));
    if (!suspect && !warp.tainted) continue;
    const LaneMask undefined = !suspect ? 0 : lanes_where([&](int lane) {
      return element_of(rows, matrix, indices[lane][0]).all_undefined(2) &&
             element_of(rows, matrix, indices[lane][1]).all_undefined(2);
    });
    set_taint(warp, op.result(matrix), taint_from(warp, op, *rows.region, undefined), all_lanes);
  }
  accessor.track(rows, chunk_bytes);
  warp.tick();
}

void store_matrices(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& indices = op.as<TileIndices>();
  const Accessor accessor(warp, op, AddressSpace::shared_cta, Stamp::writes);
  const Reach rows = rows_of(accessor, warp, op, lanes);
  rows.define(chunk_bytes);
  LaneMask unchanged = 0;
  for (int matrix = 0; matrix < op.form->repeat; ++matrix) {
    Tile tile;
    unpack(indices, warp.words(op.source(1 + matrix)), tile);
    for (int row = 0; row < tile_rows; ++row) {
      std::byte* target = rows[matrix * tile_rows + row].data();
      if (std::memcmp(target, &tile[row * tile_rows], chunk_bytes) == 0)
        unchanged |= lane_bit[matrix * tile_rows + row];
      std::memcpy(target, &tile[row * tile_rows], chunk_bytes);
    }
    for (const int lane : EachLane(taint_of(warp, op.source(1 + matrix)).lanes)) {
      for (const int index : indices[lane]) element_of(rows, matrix, index).define(2, false);
    }
  }
  accessor.track(rows, chunk_bytes, unchanged);
  warp.tick();
}

void transpose_matrix(Warp& warp, const Op& op, LaneMask lanes) {
  static const TileIndices plain = tile_indices(false);
  require_whole_warp(warp, op, lanes);
  Tile tile;
  unpack(plain, warp.words(op.source(0)), tile);
  pack(op.as<TileIndices>(), tile, warp.words(op.result()));
}

/// A matrix of wmma in memory, as runs of neighbouring elements. The sources are its address, its stride in
/// units of `stride_bits`, and the registers to store.
struct WmmaMatrix {
  FragmentMap map;
  int runs = 0;
  int bits = 0;
  int stride_bits = 0;

  uint64_t run_bytes() const { return uint64_t{1} * map.run() * bits / 8; }
  /// The first byte of an element of the dense array.
  Place place_of(const Lanes<Place>& starts, int index) const {
    return starts[index / map.run()] + index % map.run() * bits / 8;
  }
};

Lanes<Place> locate_runs(const Accessor& accessor, Warp& warp, const Op& op, LaneMask lanes) {
  require_whole_warp(warp, op, lanes);
  check_address(warp, op, op.source(0), lanes);
  const auto& matrix = op.as<WmmaMatrix>();
  const uint64_t stride = warp.get(op.source(1), 0) * matrix.stride_bits / 8;
  Lanes<Place> starts;
  for (int run = 0; run < matrix.runs; ++run) {
    starts[run] = accessor.locate(0, warp.get(op.source(0), 0) + run * stride, matrix.run_bytes(),
                                  std::max(matrix.bits / 8, 4));
  }
  return starts;
}

template <typename Code>
void load_fragment(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& matrix = op.as<WmmaMatrix>();
  const Accessor accessor(warp, op, op.form->space(), 0);
  const Lanes<Place> starts = locate_runs(accessor, warp, op, lanes);
  const int size = std::max(matrix.bits / 8, 1);
  std::array<Code, 512> codes;
  bool suspect = false;
  for (int run = 0, index = 0; run < matrix.runs; ++run) {
    for (int bit = 0; bit < matrix.map.run() * matrix.bits; bit += matrix.bits) {
      Code code = 0;
      const auto* bytes = reinterpret_cast<const uint8_t*>(starts[run].data()) + bit / 8;
      for (int byte = 0; byte < size; ++byte) code |= Code{bytes[byte]} << 8 * byte;
      codes[index++] = code >> bit % 8;
    }
    suspect = suspect || starts[run].any_undefined(matrix.run_bytes());
    accessor.track(starts[run], matrix.run_bytes(), 0);
  }
  const std::span<const Slot> results = std::span(op.slots).first(op.result_count);
  matrix.map.scatter(warp, results, codes.data());
  matrix.map.set_undefined(warp, results, taint_from(warp, op, *starts[0].region, suspect ? all_lanes : 0),
                           [&](int index) { return matrix.place_of(starts, index).all_undefined(size); });
  if (op.form->operation != Operation::wmma_load_c) warp.fragment_loads[results[0]] = &op;
  warp.tick();
}

template <typename Code>
void store_fragment(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& matrix = op.as<WmmaMatrix>();
  const Accessor accessor(warp, op, op.form->space(), Stamp::writes);
  const Lanes<Place> starts = locate_runs(accessor, warp, op, lanes);
  const std::span<const Slot> values = std::span(op.slots).subspan(2);
  const int size = matrix.bits / 8;
  std::array<Code, 256> codes;
  matrix.map.gather(warp, values, codes.data());
  for (int run = 0; run < matrix.runs; ++run) {
    std::array<std::byte, 128> bytes;
    for (int index = 0; index < matrix.map.run(); ++index)
      std::memcpy(&bytes[index * size], &codes[run * matrix.map.run() + index], size);
    const Shadow::Hold hold = accessor.hold(starts[run], matrix.run_bytes());
    accessor.track(starts[run], matrix.run_bytes(), 0,
                   std::memcmp(starts[run].data(), bytes.data(), matrix.run_bytes()) == 0);
    std::memcpy(starts[run].data(), bytes.data(), matrix.run_bytes());
    starts[run].define(matrix.run_bytes());
  }
  const bool escapes = starts[0].region->kind == Region::Kind::global;
  const Taint taint = matrix.map.each_undefined(
      warp, values, [&](int index) { matrix.place_of(starts, index).define(size, escapes); });
  if (escapes) report_taint(warp, op, taint, "stores");
  warp.tick();
}

void translate_wmma_move(Translator& t, MmaOperand operand) {
  const Element element = matrix_element(t.type());
  const Fragment fragment = wmma_fragment(matrix_shape(t.form, t.type()), operand, element);
  const bool row_major = t.has(Modifier::row);
  const int stride_bits = ptx::bits_of(t.type());
  const int run = row_major ? fragment.columns : fragment.rows;
  Slots sources{t.source("p"), t.source_or("stride", run * bits(element) / stride_bits)};
  const bool stores = t.operation() == Operation::wmma_store;
  if (stores) std::ranges::copy(t.sources("d"), std::back_inserter(sources));
  const Handler handler = element == Element::f64
                              ? (stores ? store_fragment<uint64_t> : load_fragment<uint64_t>)
                              : (stores ? store_fragment<uint32_t> : load_fragment<uint32_t>);
  t.emit(handler, t.results(), sources, Op::collective | Op::own_taint).detail =
      detail_of_form<WmmaMatrix>(t, [&] {
        return WmmaMatrix{
            {fragment, row_major}, fragment.rows * fragment.columns / run, bits(element), stride_bits};
      });
}

void translate_tile_move(Translator& t, Handler handler, unsigned traits) {
  if (t.type() != ptx::Type::b16) throw NotEmulated();
  const Slots sources = t.sources();
  t.emit(handler, t.results(), sources, Op::collective | traits).detail =
      detail_of_form<TileIndices>(t, [&] { return tile_indices(t.has(Modifier::trans)); });
}

}  // namespace

bool translate_matrix_move(Translator& t) {
  switch (t.operation()) {
    case Operation::ldmatrix: translate_tile_move(t, load_matrices, Op::own_taint); break;
    case Operation::stmatrix: translate_tile_move(t, store_matrices, Op::own_taint); break;
    case Operation::movmatrix: translate_tile_move(t, transpose_matrix, 0); break;
    case Operation::wmma_load_a: translate_wmma_move(t, MmaOperand::a); break;
    case Operation::wmma_load_b: translate_wmma_move(t, MmaOperand::b); break;
    case Operation::wmma_load_c:
    case Operation::wmma_store: translate_wmma_move(t, MmaOperand::accumulator); break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator
