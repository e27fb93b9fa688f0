#include <algorithm>

#include "emulator/instructions/bulk.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/ordering/taint.hpp"
#include "emulator/reports/reports.hpp"
#include "emulator/tensor_map.hpp"

#include "support/fail.hpp"
#include "support/integers.hpp"

// The tiled mode of the tensor memory accelerator, and changes to its tensor maps. The sources of a copy are
// the shared address, the map, the coordinates, and those there are of the mbarrier and the multicast mask.

namespace warploom::emulator {
namespace {

using ptx::AddressSpace;
using ptx::Modifier;
using ptx::Operation;

constexpr uint64_t tile_alignment = 128;

/// One thread's box of a tensor, as rows along the innermost dimension.
class Box {
 public:
  /// The part of a row that lies inside the tensor.
  struct Row {
    uint64_t address = 0;
    uint64_t begin = 0;  ///< In bytes from the start of the row.
    uint64_t end = 0;
  };

  Box(Warp& warp, const Op& op, int lane) : swizzle_(chunk_bytes) {
    const Place place = Accessor(warp, op, AddressSpace::global, 0)
                            .locate(lane, warp.get(op.source(1), lane), sizeof map_, 64);
    std::memcpy(&map_, place.data(), sizeof map_);
    const Site site = site_of(warp, op, lane);
    if (map_.interleave_code != 0 || map_.atomicity_code != 0 || map_.type_code > 10 ||
        map_.element_strides[0] > 1) {
      refuse(warp, op, "of an interleaved, strided, packed or tf32 tensor");
    }
    std::string flaw = flaw_of(map_);
    if (flaw.empty() && map_.rank() != op.form->dimensions)
      flaw = fmt::format("of {} dimensions", map_.rank());
    if (!flaw.empty())
      fault(site, "invalid-tensor-map", fmt::format("{} uses a tensor map {}", describe(site), flaw));

    for (int axis = 0; axis < map_.rank(); ++axis) {
      corner_[axis] = static_cast<int32_t>(warp.get(op.source(2 + axis), lane));
      if (axis > 0) rows_ *= ceil_div(map_.box[axis], map_.element_strides[axis]);
    }
    if (corner_[0] * map_.element_bytes() % chunk_bytes != 0) {
      fault(site, "misaligned-access",
            fmt::format("{} starts at the innermost coordinate {}, which is no multiple of 16 bytes",
                        describe(site), corner_[0]));
    }
    element_bytes_ = map_.element_bytes();
    swizzle_ = SharedSwizzle(map_.swizzle_bytes());
  }

  const TensorDescriptor& map() const { return map_; }
  uint64_t rows() const { return rows_; }
  uint64_t row_bytes() const { return uint64_t{map_.box[0]} * element_bytes_; }
  uint64_t pitch() const { return std::max<uint64_t>(row_bytes(), map_.swizzle_bytes()); }
  /// In shared memory. A swizzle keeps each byte within its row.
  uint64_t bytes() const { return rows_ * pitch(); }

  Row row(uint64_t index) const {
    const int64_t size = element_bytes_;
    uint64_t address = map_.address + std::max<int64_t>(corner_[0], 0) * size;
    for (int axis = 1; axis < map_.rank(); ++axis) {
      const uint32_t count = ceil_div(map_.box[axis], map_.element_strides[axis]);
      const int64_t coordinate =
          corner_[axis] + static_cast<int64_t>(index % count) * map_.element_strides[axis];
      if (coordinate < 0 || coordinate >= map_.dims[axis]) return {};
      address += coordinate * map_.strides[axis - 1];
      index /= count;
    }
    const auto clipped = [&](int64_t coordinate) {
      return std::clamp<int64_t>(coordinate - corner_[0], 0, map_.box[0]) * size;
    };
    return {address, static_cast<uint64_t>(clipped(0)), static_cast<uint64_t>(clipped(map_.dims[0]))};
  }

  /// Where a byte of a row is, in the tile that starts at `tile`.
  Place place_in(Place tile, uint64_t row, uint64_t byte) const {
    return {tile.region,
            swizzle_(tile.region->address + tile.offset + row * pitch() + byte) - tile.region->address};
  }

 private:
  TensorDescriptor map_{};
  std::array<int64_t, TensorDescriptor::most_dimensions> corner_{};
  uint64_t rows_ = 1;
  uint32_t element_bytes_ = 0;
  SharedSwizzle swizzle_;
};

/// What a load finds out of bounds.
std::array<std::byte, chunk_bytes> filling_of(const TensorDescriptor& map) {
  std::array<uint16_t, chunk_bytes / 2> halves{};
  if (map.fill_code != 0) halves.fill(0x7ff7);
  return std::bit_cast<std::array<std::byte, chunk_bytes>>(halves);
}

void load_box(Warp& warp, const Op& op, int lane, const Box& box, const Accessor& reader, Place tile) {
  const auto filling = filling_of(box.map());

  if (box.pitch() == box.row_bytes()) tile.define(box.bytes());
  for (uint64_t index = 0; index < box.rows(); ++index) {
    const Box::Row row = box.row(index);
    const Place from =
        row.begin < row.end ? reader.locate(lane, row.address, row.end - row.begin, 1) : Place();
    if (from.region != nullptr) reader.track(from, row.end - row.begin, lane);
    for (uint64_t byte = 0; byte < box.row_bytes(); byte += chunk_bytes) {
      const Place to = box.place_in(tile, index, byte);
      if (box.pitch() != box.row_bytes()) to.define(chunk_bytes);
      const uint64_t inside = byte >= row.begin && byte < row.end ? std::min(chunk_bytes, row.end - byte) : 0;
      const Place source = from + (byte - row.begin);
      std::memcpy(to.data(), inside == chunk_bytes ? source.data() : filling.data(), chunk_bytes);
      if (inside == 0) continue;
      if (inside != chunk_bytes) std::memcpy(to.data(), source.data(), inside);
      if (source.region->undefined != nullptr) copy_taint(warp, op, lane, to, source, inside);
    }
  }
}

void load_tensor(Warp& warp, const Op& op, LaneMask lanes) {
  const int mbarrier = 2 + op.form->dimensions;
  for (const int lane : EachLane(lanes)) {
    const auto operand = [&](int index) { return warp.get(op.source(index), lane); };
    const Box box(warp, op, lane);
    const auto ranks = op.source_count() > mbarrier + 1
                           ? std::optional<uint32_t>(operand(mbarrier + 1) & 0xffff)
                           : std::nullopt;
    for (const Delivery& delivery : deliveries(warp, op, lane, operand(0), operand(mbarrier), ranks)) {
      const Place tile = delivery.locate(box.bytes(), tile_alignment);
      load_box(warp, op, lane, box, delivery.accessor(AddressSpace::global, 0), tile);
      delivery.complete(tile, box.bytes(), box.rows() * box.row_bytes());
    }
  }
}

void store_tensor(Warp& warp, const Op& op, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) {
    const Box box(warp, op, lane);
    const std::optional<Reduction> reduction = reduction_of(*op.form, box.map().type());
    const Accessor reader = group_accessor(warp, op, AddressSpace::shared_cta, 0);
    const Accessor writer =
        group_accessor(warp, op, AddressSpace::global, Stamp::writes | (reduction ? Stamp::strong : 0));
    const Place tile = reader.locate(lane, warp.get(op.source(0), lane), box.bytes(), tile_alignment);
    reader.track(tile, box.bytes(), lane);
    for (uint64_t index = 0; index < box.rows(); ++index) {
      Box::Row row = box.row(index);
      if (row.begin >= row.end) continue;
      // The hardware stores whole chunks, also the one in which a row of the tensor ends.
      row.end = round_up(row.end, chunk_bytes);
      const Place to = writer.locate(lane, row.address, row.end - row.begin, 1);
      const Shadow::Hold hold = reduction ? Shadow::Hold() : writer.hold(to, row.end - row.begin);
      bool unchanged = true;
      for (uint64_t byte = row.begin; byte < row.end; byte += chunk_bytes) {
        unchanged &= transfer(warp, op, lane, to + (byte - row.begin), box.place_in(tile, index, byte),
                              chunk_bytes, reduction);
      }
      writer.track(to, row.end - row.begin, lane, unchanged);
    }
  }
}

void set_field(TensorDescriptor& map, Modifier field, uint32_t axis, uint64_t value) {
  switch (field) {
    case Modifier::global_address: map.address = value; break;
    case Modifier::rank: map.last_dimension = value; break;
    case Modifier::box_dim: map.box[axis] = value; break;
    case Modifier::global_dim: map.dims[axis] = value; break;
    case Modifier::global_stride: map.strides[axis] = value; break;
    case Modifier::element_stride: map.element_strides[axis] = value; break;
    case Modifier::elemtype: map.type_code = value; break;
    case Modifier::interleave_layout: map.interleave_code = value; break;
    case Modifier::swizzle_mode: map.swizzle_code = value; break;
    case Modifier::swizzle_atomicity: map.atomicity_code = value; break;
    default: map.fill_code = value;
  }
}

/// `Op::mode` is the dimension.
void replace_field(Warp& warp, const Op& op, LaneMask lanes) {
  const Accessor accessor(warp, op, op.form->space(), Stamp::writes);
  for (const int lane : EachLane(lanes)) {
    TensorDescriptor map{};
    const Place place = accessor.locate(lane, warp.get(op.source(0), lane), sizeof map, 64);
    std::memcpy(&map, place.data(), sizeof map);
    set_field(map, op.form->get(ptx::ModifierGroup::field), op.mode, warp.get(op.source(1), lane));
    const bool unchanged =
        std::ranges::equal(std::span(place.data(), sizeof map), std::as_bytes(std::span(&map, 1)));
    std::memcpy(place.data(), &map, sizeof map);
    place.define(sizeof map);
    accessor.track(place, sizeof map, lane, unchanged);
  }
}

void copy_map(Warp& warp, const Op& op, LaneMask lanes) {
  constexpr uint64_t bytes = sizeof(TensorDescriptor);
  const int lane = first_lane(lanes);
  const Accessor reader(warp, op, AddressSpace::shared_cta, 0);
  const Accessor writer(warp, op, AddressSpace::global, Stamp::writes);
  const Place from = reader.locate(lane, warp.get(op.source(1), lane), bytes, 64);
  const Place to = writer.locate(lane, warp.get(op.source(0), lane), bytes, 64);
  reader.track(from, bytes, lane);
  writer.track(to, bytes, lane, transfer(warp, op, lane, to, from, bytes, std::nullopt));
  warp.tick();
}

void translate_box_copy(Translator& t) {
  const Modifier mode = t.get(ptx::ModifierGroup::tensor_mode);
  if ((mode != Modifier::none && mode != Modifier::tile) || t.has(Modifier::cta_group_2)) throw NotEmulated();
  if (!t.has_operand("mbar")) {
    t.emit(store_tensor, {}, t.sources({"src", "dst"}), Op::decides);
    return;
  }
  Slots sources = t.sources();
  if (t.has_operand("policy")) sources.pop_back();
  t.emit(load_tensor, {}, sources, Op::decides);
}

}  // namespace

bool translate_tensor_copy(Translator& t) {
  switch (t.operation()) {
    case Operation::cp_async_bulk_tensor:
    case Operation::cp_reduce_async_bulk_tensor: translate_box_copy(t); break;
    case Operation::tensormap_replace: {
      const int64_t axis = t.has_operand("dimension") ? t.immediate("dimension") : 0;
      t.emit(replace_field, {}, t.sources({"map", "value"}), Op::decides).mode = axis;
      break;
    }
    case Operation::tensormap_cp_fenceproxy:
      t.emit(copy_map, {}, t.sources(), Op::collective | Op::decides);
      break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator
