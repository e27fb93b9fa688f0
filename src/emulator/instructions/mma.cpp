#include <algorithm>
#include <utility>

#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/fragments.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

// mma.sync and wmma.mma. They are computed transposed, since m is the longer side.

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::ModifierGroup;
using ptx::Operation;

constexpr size_t most_elements = 1024;

/// The sources are the registers of A, of B and of C; and if A is sparse, its metadata and their selector.
struct Mma {
  Product product;
  FragmentMap a, b, c, d;
  size_t first_of_b = 0;
  size_t first_of_c = 0;
};

void pass_taint(Warp& warp, const Op& op, const Mma& mma, std::span<const Slot> sources) {
  const int m = mma.a.run();
  Spoilage spoilage;
  std::bitset<most_elements> addends;
  const Taint origin = mma.a.each_undefined(warp, sources, [&](int index) {
    spoilage.rows.set(index % m);
  }) | mma.b.each_undefined(warp, sources.subspan(mma.first_of_b), [&](int index) {
    spoilage.columns.set(index % mma.b.run());
  }) | mma.c.each_undefined(warp, sources.subspan(mma.first_of_c), [&](int index) { addends.set(index); });
  mma.d.set_undefined(warp, std::span(op.slots).first(op.result_count), origin, [&](int index) {
    return addends[index] || spoilage.rows[index % m] || spoilage.columns[index / m];
  });
}

/// A fragment of wmma has to be used as it was loaded.
void check_load(Warp& warp, const Op& op, Slot first_register, int operand) {
  const auto found = warp.fragment_loads.find(first_register);
  if (found == warp.fragment_loads.end()) return;
  const ptx::Form& load = *found->second->form;
  const ptx::MmaTypes types = ptx::mma_types(*op.form);
  const bool same_layout = load.get(ModifierGroup::layout) == op.form->get(ModifierGroup::layout, operand);
  if (same_layout && load.shape == op.form->shape && load.type() == (operand == 0 ? types.a : types.b))
    return;
  const Site site = site_of(warp, op, 0);
  const Site other = site_of(warp, *found->second, 0);
  const auto message = [&] {
    return fmt::format("{} takes {} in another {} than it is loaded in by {}", describe(site),
                       operand == 0 ? "A" : "B", same_layout ? "shape or type" : "layout",
                       describe_other(other));
  };
  report(site, Severity::error, same_layout ? "wmma-fragment-mismatch" : "wmma-layout-mismatch", message,
         &other);
}

/// The k of one of the elements that a row of a sparse A has. Metadata say, in two bits, which quarter of a
/// group holds each kept unit: a byte of narrow elements, or else 16 bits.
int place_in_row(const Warp& warp, const Op& op, const Product& product, int row, int element) {
  const int width = bits(product.right);
  const int unit = element * width / (width < 16 ? 8 : 16);
  const int threads = product.depth * width / (width < 16 ? 128 : 256);
  // A thread of the row's four has 16 bits for this row and 16 for the one 8 below; or with bytes, 32 for one
  // row.
  const int thread = width < 16 ? unit / 16 * 2 + row / 8 : unit / 8;
  const int shift = width < 16 ? unit % 16 * 2 : unit % 8 * 2 + row / 8 * 16;
  const auto selector = static_cast<int>(warp.words(op.slots.back())[0]);
  const uint32_t metadata = warp.words(op.slots.end()[-2])[row % 8 * 4 + (selector * threads + thread) % 4];
  const int quarter = unit / 2 * 4 + static_cast<int>(metadata >> shift & 3);
  return width == 4 ? 2 * quarter + element % 2 : width == 32 ? quarter / 2 : quarter;
}

/// Each row of a sparse A meets its own half of B.
template <typename Code>
void multiply_sparse(const Warp& warp, const Op& op, const Code* a, const Code* b, Code* sums) {
  const Product& whole = op.as<Mma>().product;
  const int m = whole.columns;
  const int n = whole.rows;
  Product product = whole;
  product.columns = 1;
  product.depth /= 2;
  for (int row = 0; row < m; ++row) {
    std::array<Code, 64> kept{};
    std::array<Code, 512> met;
    std::array<Code, 8> row_sums{};
    for (int element = 0; element < product.depth; ++element) {
      kept[element] = a[element * m + row];
      std::copy_n(b + place_in_row(warp, op, whole, row, element) * n, n, &met[element * n]);
    }
    for (int column = 0; column < n; ++column) row_sums[column] = sums[column * m + row];
    multiply_accumulate(product, met.data(), kept.data(), row_sums.data());
    for (int column = 0; column < n; ++column) sums[column * m + row] = row_sums[column];
  }
}

template <typename Code>
void multiply(Warp& warp, const Op& op, LaneMask lanes) {
  require_whole_warp(warp, op, lanes);
  const auto& mma = op.as<Mma>();
  const std::span<const Slot> sources = std::span(op.slots).subspan(op.result_count);
  if (op.form->operation == Operation::wmma_mma) {
    check_load(warp, op, sources[0], 0);
    check_load(warp, op, sources[mma.first_of_b], 1);
  }
  alignas(64) std::array<Code, most_elements> a;
  alignas(64) std::array<Code, most_elements> b;
  alignas(64) std::array<Code, most_elements> sums;
  mma.a.gather(warp, sources, a.data());
  mma.b.gather(warp, sources.subspan(mma.first_of_b), b.data());
  mma.c.gather(warp, sources.subspan(mma.first_of_c), sums.data());
  if (op.form->sparse()) {
    multiply_sparse(warp, op, a.data(), b.data(), sums.data());
  } else {
    multiply_accumulate(mma.product, b.data(), a.data(), sums.data());
  }
  if (warp.tainted) pass_taint(warp, op, mma, sources);
  mma.d.scatter(warp, std::span(op.slots).first(op.result_count), sums.data());
}

Mma describe_mma(const Translator& t) {
  Product product = product_of(t, MmaFamily::warp);
  const MmaShape shape{product.rows, product.columns, product.depth};
  const MmaShape a_shape{shape.m, shape.n, t.form.sparse() ? shape.k / 2 : shape.k};
  // wmma takes tf32 as two steps of m16n8k4.
  if (t.operation() == Operation::wmma_mma && product.left == Element::tf32) product.summation.products = 4;
  // Up to m16n8, the fragments of wmma are those of mma.
  Mma mma{.a = {wmma_fragment(a_shape, MmaOperand::a, product.left), false},
          .b = {wmma_fragment(shape, MmaOperand::b, product.right), true},
          .c = {wmma_fragment(shape, MmaOperand::accumulator, product.addend), false},
          .d = {wmma_fragment(shape, MmaOperand::accumulator, product.result), false}};
  std::swap(product.rows, product.columns);
  std::swap(product.left, product.right);
  mma.product = product;
  mma.first_of_b = t.form.roles[t.form.find("a")].count;
  mma.first_of_c = mma.first_of_b + t.form.roles[t.form.find("b")].count;
  return mma;
}

}  // namespace

bool translate_mma(Translator& t) {
  if (t.operation() != Operation::mma && t.operation() != Operation::wmma_mma) return false;
  const ptx::Type input = ptx::mma_types(t.form).a;
  const bool quadpairs = input == ptx::Type::f16 && t.form.shape.k == 4;
  if (quadpairs || t.get(ModifierGroup::kind) != Modifier::none) throw NotEmulated();
  const Slots sources = t.sources();
  t.emit(input == ptx::Type::f64 ? multiply<uint64_t> : multiply<uint32_t>, t.results(), sources,
         Op::collective | Op::own_taint)
      .detail = detail_of_form<Mma>(t, [&] { return describe_mma(t); });
  apply_rounding(t);
  return true;
}

}  // namespace warploom::emulator
