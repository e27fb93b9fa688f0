#include "emulator/instructions/fragments.hpp"

#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {

FragmentMap::FragmentMap(const Fragment& fragment, bool row_major)
    : registers_(fragment.registers()),
      per_register_(fragment.elements_per_thread() / registers_),
      bits_(bits(fragment.element)),
      run_(row_major ? fragment.columns : fragment.rows),
      warps_(fragment.threads() / warp_size) {
  const auto index_of = [&](Coordinate at) {
    return row_major ? at.row * run_ + at.column : at.column * run_ + at.row;
  };
  for (uint32_t warp = 0; warp < warps_; ++warp) {
    Lanes<Coordinate> threads;
    for (int lane = 0; lane < warp_size; ++lane)
      threads[lane] = fragment.layout(static_cast<int>(warp) * warp_size + lane, 0);
    for (int element = 0; element < fragment.elements_per_thread(); ++element) {
      const Coordinate within = fragment.layout(0, element);
      for (const Coordinate thread : threads)
        indices_.push_back(static_cast<uint16_t>(index_of(thread ^ within)));
    }
  }
}

const uint16_t* FragmentMap::indices_of(const Warp& warp, size_t reg) const {
  return &indices_[(warp.index_in_block % warps_ * registers_ + reg % registers_) * per_register_ *
                   warp_size];
}

template <typename Code>
void FragmentMap::gather(const Warp& warp, std::span<const Slot> slots, Code* __restrict codes) const {
  const uint16_t* indices = indices_of(warp, 0);
  for (int reg = 0; reg < registers_; ++reg) {
    const auto* values = reinterpret_cast<const Code*>(warp.words(slots[reg]));
    for (int shift = 0; shift < per_register_ * bits_; shift += bits_, indices += warp_size) {
#pragma GCC unroll 8
      for (int lane = 0; lane < warp_size; ++lane) codes[indices[lane]] = values[lane] >> shift;
    }
  }
}

template <typename Code>
void FragmentMap::scatter(Warp& warp, std::span<const Slot> slots, const Code* __restrict codes) const {
  const Code mask = ~Code{0} >> (8 * sizeof(Code) - bits_);
  const uint16_t* indices = nullptr;
  for (size_t reg = 0, repeat = 0; reg < slots.size(); ++reg) {
    if (reg == repeat) {
      indices = indices_of(warp, 0);
      repeat += registers_;
    }
    auto* values = reinterpret_cast<Code*>(warp.words(slots[reg]));
#pragma GCC unroll 8
    for (int lane = 0; lane < warp_size; ++lane) values[lane] = codes[indices[lane]] & mask;
    indices += warp_size;
    for (int shift = bits_; shift < per_register_ * bits_; shift += bits_, indices += warp_size) {
      for (int lane = 0; lane < warp_size; ++lane) values[lane] |= (codes[indices[lane]] & mask) << shift;
    }
  }
}

template void FragmentMap::gather(const Warp&, std::span<const Slot>, uint32_t*) const;
template void FragmentMap::gather(const Warp&, std::span<const Slot>, uint64_t*) const;
template void FragmentMap::scatter(Warp&, std::span<const Slot>, const uint32_t*) const;
template void FragmentMap::scatter(Warp&, std::span<const Slot>, const uint64_t*) const;

Taint FragmentMap::each_undefined(const Warp& warp, std::span<const Slot> slots,
                                  const std::function<void(int)>& visit) const {
  Taint all;
  for (int reg = 0; reg < registers_ && warp.tainted; ++reg) {
    const Taint taint = warp.taints[slots[reg]];
    all = all | taint;
    for (const int lane : EachLane(taint.lanes)) {
      for (int element = 0; element < per_register_; ++element)
        visit(indices_of(warp, reg)[element * warp_size + lane]);
    }
  }
  return all;
}

void FragmentMap::set_undefined(Warp& warp, std::span<const Slot> slots, Taint origin,
                                const std::function<bool(int)>& undefined) const {
  const bool possible = origin.lanes != 0;
  for (size_t reg = 0; reg < slots.size() && (possible || warp.tainted); ++reg) {
    origin.lanes = possible ? all_lanes : 0;
    const uint16_t* indices = indices_of(warp, reg);
    for (int element = 0; element < per_register_ && possible; ++element) {
      origin.lanes &= lanes_where([&](int lane) { return undefined(indices[element * warp_size + lane]); });
    }
    set_taint(warp, slots[reg], origin, all_lanes);
  }
}

Element matrix_element(ptx::Type type) {
  const std::optional<Element> element = type == ptx::Type::b1 ? Element::u4 : ptx::element_of(type);
  if (!element) throw NotEmulated();
  return *element;
}

MmaShape matrix_shape(const ptx::Form& form, ptx::Type input) {
  return {form.shape.m, form.shape.n, input == ptx::Type::b1 ? form.shape.k / 4 : form.shape.k};
}

Product product_of(const Translator& t, MmaFamily family) {
  const ptx::MmaTypes types = ptx::mma_types(t.form);
  const MmaShape shape = matrix_shape(t.form, types.a);
  return {.rows = shape.m,
          .columns = shape.n,
          .depth = shape.k,
          .left = matrix_element(types.a),
          .right = matrix_element(types.b),
          .addend = matrix_element(types.c),
          .result = matrix_element(types.d),
          .summation = summation_of(t.builder.setting.device.arch, family, matrix_element(types.a)),
          .saturate = t.has(ptx::Modifier::satfinite),
          .term = t.has(ptx::Modifier::and_)   ? Product::Term::ones_of_and
                  : t.has(ptx::Modifier::xor_) ? Product::Term::ones_of_xor
                                               : Product::Term::product};
}

void require_whole_warp(Warp& warp, const Op& op, LaneMask lanes) {
  if (lanes == all_lanes) return;
  const Site site = site_of(warp, op, first_lane(lanes));
  fault(site, "incomplete-warp",
        fmt::format("{} needs all 32 lanes of its warp, and lanes {} have exited or do not exist",
                    describe(site), describe_set(~lanes)));
}

}  // namespace warploom::emulator
