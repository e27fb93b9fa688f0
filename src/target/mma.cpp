#include "target/mma.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace warploom {
namespace {

/// Every dense fragment is built from one pattern. Four neighbouring lanes share a row, each holding `run`
/// neighbouring columns; a warp covers 8 rows, then the 8 below, then the columns to the right; and the warps
/// of a warpgroup take 16 rows each.
Fragment quad_fragment(Element element, int rows, int columns, int run) {
  Layout layout{.outer = {{0, run}, {0, 2 * run}, {1, 0}, {2, 0}, {4, 0}}};
  for (int row = 16; row < rows; row *= 2) layout.outer.push_back({row, 0});
  for (int column = 1; column < run; column *= 2) layout.inner.push_back({0, column});
  if (rows > 8) layout.inner.push_back({8, 0});
  for (int column = 4 * run; column < columns; column *= 2) layout.inner.push_back({0, column});
  return {element, rows, columns, std::move(layout)};
}

int elements_per_register(Element element) { return std::max(1, 32 / bits(element)); }

bool has_shape(const MmaRow& row, MmaShape shape) {
  if (row.family == MmaFamily::warp) return row.shape == shape;
  const int step = shape.n <= 32 ? 8 : row.shape.n;
  return shape.m == row.shape.m && shape.k == row.shape.k && shape.n > 0 && shape.n <= 256 &&
         shape.n % step == 0;
}

bool contains(const std::vector<Element>& elements, Element element) {
  return std::ranges::find(elements, element) != elements.end();
}

}  // namespace

std::string name(MmaShape shape) { return fmt::format("m{}n{}k{}", shape.m, shape.n, shape.k); }

int Fragment::registers() const { return fragment_registers(rows * columns, bits(element), threads()); }

Fragment MmaInstruction::a_fragment() const {
  return quad_fragment(a, shape.m, shape.k, elements_per_register(a));
}

Fragment MmaInstruction::b_fragment() const {
  ensure(family == MmaFamily::warp, "only a warp holds B in registers");
  return {b, shape.k, shape.n,
          transposed(quad_fragment(b, shape.n, shape.k, elements_per_register(b)).layout)};
}

Fragment MmaInstruction::accumulator_fragment() const {
  return quad_fragment(accumulator, shape.m, shape.n, 2);
}

std::span<const MmaRow> mma_table() {
  using enum Element;
  using enum MmaFamily;
  // clang-format off
  static const std::vector<MmaRow> table{
    // family   shape         inputs            accumulators  since
    {warp,      {16, 8, 8},   {f16},            {f32, f16},   sm_75},
    {warp,      {16, 8, 16},  {f16},            {f32, f16},   sm_80},
    {warp,      {16, 8, 8},   {bf16},           {f32},        sm_80},
    {warp,      {16, 8, 16},  {bf16},           {f32},        sm_80},
    {warp,      {16, 8, 4},   {tf32},           {f32},        sm_80},
    {warp,      {16, 8, 8},   {tf32},           {f32},        sm_80},
    {warp,      {8, 8, 4},    {f64},            {f64},        sm_80},
    {warp,      {16, 8, 4},   {f64},            {f64},        sm_90},
    {warp,      {16, 8, 8},   {f64},            {f64},        sm_90},
    {warp,      {16, 8, 16},  {f64},            {f64},        sm_90},
    {warp,      {16, 8, 16},  {f8e4m3, f8e5m2}, {f32, f16},   sm_89},
    {warp,      {16, 8, 32},  {f8e4m3, f8e5m2}, {f32, f16},   sm_89},
    {warp,      {8, 8, 16},   {i8, u8},         {i32},        sm_75},
    {warp,      {16, 8, 16},  {i8, u8},         {i32},        sm_80},
    {warp,      {16, 8, 32},  {i8, u8},         {i32},        sm_80},
    {warp,      {8, 8, 32},   {i4, u4},         {i32},        sm_75},
    {warp,      {16, 8, 32},  {i4, u4},         {i32},        sm_80},
    {warp,      {16, 8, 64},  {i4, u4},         {i32},        sm_80},
    {warpgroup, {64, 8, 16},  {f16},            {f32, f16},   sm_90a},
    {warpgroup, {64, 8, 16},  {bf16},           {f32},        sm_90a},
    {warpgroup, {64, 8, 8},   {tf32},           {f32},        sm_90a},
    {warpgroup, {64, 8, 32},  {f8e4m3, f8e5m2}, {f32, f16},   sm_90a},
    {warpgroup, {64, 16, 32}, {i8, u8},         {i32},        sm_90a},
  };
  // clang-format on
  return table;
}

std::vector<MmaShape> shapes_of(const MmaRow& row) {
  std::vector<MmaShape> shapes;
  for (MmaShape shape{row.shape.m, 8, row.shape.k}; shape.n <= 256; shape.n += 8) {
    if (has_shape(row, shape)) shapes.push_back(shape);
  }
  return shapes;
}

std::optional<MmaInstruction> find_mma(MmaFamily family, MmaShape shape, Element a, Element b,
                                       Element accumulator) {
  for (const MmaRow& row : mma_table()) {
    if (row.family == family && has_shape(row, shape) && contains(row.inputs, a) && contains(row.inputs, b) &&
        contains(row.accumulators, accumulator)) {
      return MmaInstruction{family, shape, a, b, accumulator, row.arch};
    }
  }
  return std::nullopt;
}

Layout matrix_move_layout(bool transpose) {
  const Layout layout = quad_fragment(Element::f16, 8, 8, 2).layout;
  return transpose ? transposed(layout) : layout;
}

}  // namespace warploom
