#include "kernels/parts/accumulator.hpp"

#include <algorithm>
#include <bit>

namespace warploom::kernels {

using ir::Value;

int widest_chunk(const MatmulConfig& config) {
  const int widest = config.chunk_bytes / config.epilogue->widest_output_bytes();
  return std::min(widest, static_cast<int>(std::bit_floor<unsigned>(config.band_width())));
}

int chunks_per_band(const MatmulConfig& config) {
  const int widest = widest_chunk(config);
  return config.band_width() / widest + std::popcount<unsigned>(config.band_width() % widest);
}

std::vector<Chunk> chunks_of(const MatmulConfig& config) {
  std::vector<Chunk> chunks;
  for (int band = 0; band < config.bands(); ++band) {
    for (int column = 0; column < config.band_width(); column += chunks.back().columns) {
      const auto fits = static_cast<int>(std::bit_floor<unsigned>(config.band_width() - column));
      chunks.push_back({band, column, std::min(widest_chunk(config), fits)});
    }
  }
  return chunks;
}

std::vector<int> chunk_widths(const MatmulConfig& config) {
  std::vector<int> widths;
  for (const Chunk& chunk : chunks_of(config)) {
    if (widths.empty() || chunk.columns < widths.back()) widths.push_back(chunk.columns);
  }
  return widths;
}

Accumulator::Accumulator(ir::Builder& builder, const MatmulConfig& config)
    : builder_(builder),
      config_(config),
      group_(builder.special(config.family == MmaFamily::warp ? ir::Special::warp : ir::Special::warpgroup)),
      origin_{(config.teams() > 1 ? group_ % config.groups.count() : group_) / config.groups.n *
                  (config.tile.m / config.groups.m),
              group_ % config.groups.n * config.band_width()} {
  // Instructions side by side continue one another's layout, so a band is like one wide instruction.
  const MmaInstruction wide{.family = config.family,
                            .shape = {config.band_rows(), config.band_columns()},
                            .accumulator = Element::f32};
  const ir::Type type = ir::Type::local(wide.accumulator_fragment());
  for (int band = 0; band < config.bands(); ++band) bands_.push_back(builder.local(type));
}

void Accumulator::clear() const {
  const Value zeros = builder_.array(std::vector(bands_[0].type().length, builder_.f32(0)));
  for (const Value band : bands_) store(band, zeros);
}

std::vector<Value> Accumulator::sums(const Chunk& chunk) const {
  std::vector<Value> values;
  for (int half = 0; half < config_.epilogue->halves; ++half) {
    const int first = (half * config_.band_width() + chunk.first_column) / 2;
    for (const Value sum : scalars_of(load(part(bands_[chunk.band], first, chunk.elements()))))
      values.push_back(sum);
  }
  return values;
}

std::vector<Value> scalars_of(Value array) {
  std::vector<Value> scalars(array.type().length);
  for (int index = 0; index < std::ssize(scalars); ++index) scalars[index] = array[index];
  return scalars;
}

}  // namespace warploom::kernels
