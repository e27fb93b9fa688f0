#include "testbed.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "formats/codec.hpp"
#include "formats/element.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::bench {
namespace {

constexpr int64_t pattern_elements = 8'388'617;  // A prime, so that no two rows of a matrix are alike.
constexpr int64_t pattern_repeats = 128;
constexpr int64_t pool_bytes = pattern_elements * pattern_repeats * 2;
constexpr int64_t rotated_bytes = 200 << 20;

int64_t span_bytes(const MatrixFormat& format, int64_t rows, int64_t columns) {
  return round_up(
      ((rows - 1) * format.row_stride + (columns - 1) * format.column_stride + 1) * bytes(format.element),
      1024);
}

int64_t input_bytes(const Problem& p) { return span_bytes(p.a, p.m, p.k) + span_bytes(p.b, p.k, p.n); }

int64_t copies_of(const Problem& p) {
  constexpr int64_t most_copies = 128;
  return std::min(ceil_div(rotated_bytes, input_bytes(p) + span_bytes(p.d, p.m, p.n)), most_copies);
}

}  // namespace

Testbed::Testbed(const runtime::Gpu& gpu)
    : gpu_(gpu),
      pattern_(pattern_elements),
      inputs_(gpu, pool_bytes),
      outputs_(gpu, pool_bytes),
      workspace_(gpu, pool_bytes),
      stream_(gpu) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (uint16_t& code : pattern_) code = float_to_bf16(normal(random));
  for (int64_t repeat = 0; repeat < pattern_repeats; ++repeat) {
    inputs_.upload(std::as_bytes(std::span(pattern_)), repeat * pattern_elements * 2);
  }
}

Operands Testbed::operands(const Problem& p, int64_t copy) const {
  const int64_t output_bytes = span_bytes(p.d, p.m, p.n);
  if ((copy + 1) * std::max(input_bytes(p), output_bytes) > pool_bytes) {
    fail<LimitError>("{} x {} x {} does not fit the testbed's {} bytes", p.m, p.n, p.k, pool_bytes);
  }
  const std::byte* a = inputs_.data() + copy * input_bytes(p);
  return {a, a + span_bytes(p.a, p.m, p.k), outputs_.data() + copy * output_bytes, workspace_.data()};
}

double Testbed::input(const void* matrix, int64_t index) const {
  return bf16_to_float(
      pattern_[((static_cast<const std::byte*>(matrix) - inputs_.data()) / 2 + index) % pattern_elements]);
}

std::vector<double> Testbed::time(const Problem& problem, std::span<const Contender> contenders,
                                  double expected_seconds, double seconds, int rounds) const {
  const int64_t copies = copies_of(problem);
  const int64_t launches = round_up(static_cast<int64_t>(seconds / expected_seconds) + 1, copies);
  std::vector<runtime::GpuGraph> graphs;
  for (const Contender& contender : contenders) {
    graphs.emplace_back(stream_, [&] {
      for (int64_t launch = 0; launch < launches; ++launch)
        contender(operands(problem, launch % copies), stream_.get());
    });
  }
  // Each round has another order, since a contender inherits the heat and the clock of the one before.
  std::vector<size_t> order(graphs.size());
  for (size_t index = 0; index < order.size(); ++index) order[index] = index;
  std::vector<std::vector<double>> replays(graphs.size());
  std::mt19937 random(1);
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const size_t index : order) replays[index].push_back(graphs[index].replay_seconds());
  }
  std::vector<double> medians;
  for (std::vector<double>& times : replays) {
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2] / static_cast<double>(launches));
  }
  return medians;
}

bool Testbed::is_right(const Problem& p, const Contender& contender) const {
  constexpr int samples = 12;
  const Operands at = operands(p, 0);
  const int size = bytes(p.d.element);
  std::mt19937_64 random(p.m + p.n + p.k);
  std::vector<std::pair<int64_t, int64_t>> places{{0, 0}, {p.m - 1, 0}, {0, p.n - 1}, {p.m - 1, p.n - 1}};
  while (places.size() < samples) places.emplace_back(random() % p.m, random() % p.n);
  const auto offset_of = [&](const auto& place) {
    return (place.first * p.d.row_stride + place.second * p.d.column_stride) * size;
  };

  std::vector code(size, std::byte{0xff});
  for (const auto& place : places) outputs_.upload(code, offset_of(place));
  contender(at, stream_.get());
  runtime::synchronize(gpu_, stream_.get());
  return std::ranges::all_of(places, [&](const auto& place) {
    double sum = 0;
    for (int64_t k = 0; k < p.k; ++k) {
      sum += input(at.a, place.first * p.a.row_stride + k * p.a.column_stride) *
             input(at.b, k * p.b.row_stride + place.second * p.b.column_stride);
    }
    outputs_.download(code, offset_of(place));
    const double found = decode(p.d.element, load_code(p.d.element, code.data(), 0));
    return std::abs(found - sum) <= spacing(p.d.element, sum) + 1e-3 * std::sqrt(static_cast<double>(p.k));
  });
}

}  // namespace warploom::bench
