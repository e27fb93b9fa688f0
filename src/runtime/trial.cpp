#include "runtime/trial.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "formats/element.hpp"
#include "problem/random_data.hpp"
#include "support/fail.hpp"

namespace warploom::runtime {
namespace {

/// Refuses before anything is filled: the host would rather kill the process than fail an allocation.
void require_room_for(const std::vector<ProblemBuffer>& buffers, const Gpu* gpu) {
  int64_t bytes = 0;
  for (const ProblemBuffer& buffer : buffers) bytes += buffer.matrix.footprint().bytes;
  if (gpu != nullptr) GpuMemory::require(*gpu, bytes);
  const int64_t installed = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  if (bytes > installed) {
    fail<EnvironmentError>("out of host memory: the matrices take {} MiB, and this machine has {} MiB",
                           bytes >> 20, installed >> 20);
  }
}

/// Between 0.5 and 1.5 in size, of either sign, and exact in few bits.
float random_scalar(uint64_t bits) {
  return static_cast<float>(8 + bits % 16) / ((bits & 16) != 0 ? 16.0F : -16.0F);
}

bool is_poison(std::span<const std::byte> bytes) {
  return std::ranges::count(bytes, GuardedMatrix::poison) == std::ssize(bytes);
}

bool same_bytes(const Trial::Matrices& first, const Trial::Matrices& second) {
  return std::ranges::equal(first, second, [](const auto& one, const auto& other) {
    return std::memcmp(one.second.storage().data(), other.second.storage().data(),
                       one.second.storage().size()) == 0;
  });
}

}  // namespace

/// A copy of every buffer on a GPU, bands and all.
class Trial::OnGpu {
 public:
  OnGpu(const Trial& trial, const Gpu& gpu, const Matrices& outputs) : trial_(trial), gpu_(gpu) {
    for (const auto& [index, input] : trial.inputs_) memory_.try_emplace(index, gpu, input.storage());
    for (const auto& [index, output] : outputs) memory_.try_emplace(index, gpu, std::ssize(output.storage()));
  }

  /// Overwrites all of `outputs`' storage. The emulator bounds the workspace itself; here it has bands too.
  std::optional<Divergence> run(const Contender& contender, const Matrices& outputs) const {
    constexpr int64_t band = 4096;
    const GpuMemory workspace(gpu_, contender.workspace_bytes + 2 * band);
    workspace.fill(GuardedMatrix::poison);
    for (const auto& [index, output] : outputs) memory_.at(index).fill(GuardedMatrix::poison);
    if (trial_.under_d_) memory_.at(buffer_d).upload(trial_.inputs_.at(*trial_.under_d_).storage());

    Operands operands = trial_.operands([&](size_t index) {
      if (index == trial_.under_d_) index = buffer_d;
      return memory_.at(index).data() +
             (outputs.contains(index) ? outputs : trial_.inputs_).at(index).origin();
    });
    operands.workspace = workspace.data() + band;
    contender.launch(operands, nullptr);
    synchronize(gpu_, nullptr);

    for (const auto& [index, output] : outputs) memory_.at(index).download(output.storage());
    std::vector<std::byte> bands(2 * band);
    workspace.download(std::span(bands).first(band));
    workspace.download(std::span(bands).last(band), band + contender.workspace_bytes);
    if (is_poison(bands)) return std::nullopt;
    return Divergence{.message = contender.name + " wrote outside the workspace"};
  }

 private:
  const Trial& trial_;
  const Gpu& gpu_;
  std::map<size_t, GpuMemory> memory_;
};

Trial::Trial(const Problem& problem, const Gpu* gpu, TestData data, uint64_t seed, const Operands& given)
    : problem_(problem),
      buffers_(buffers_of(problem)),
      scalars_(given.scalars),
      options_{.exact = data == TestData::exact && given.a == nullptr && given.b == nullptr, .seed = seed} {
  require_room_for(buffers_, gpu);
  for (size_t index = 0; index < buffers_.size(); ++index) {
    if (buffers_[index].is_output) continue;
    const Matrix& matrix = buffers_[index].matrix;
    GuardedMatrix& input = inputs_.try_emplace(index, matrix).first->second;
    const void* source =
        index < first_extra_buffer + given.inputs.size() ? address_of(given, index) : nullptr;
    if (source != nullptr) {
      copy({matrix, static_cast<const std::byte*>(source)}, matrix, input.data());
    } else if (!options_.exact || index >= first_extra_buffer) {
      fill_normal(input, random_bits(seed, index));
    }
  }
  if (options_.exact) fill_exact(inputs_.at(buffer_a), inputs_.at(buffer_b), seed);
  while (scalars_.size() < problem.scalars.size())
    scalars_.push_back(random_scalar(random_bits(~seed, scalars_.size())));
}

void Trial::compute_in_place(std::string_view input) {
  const auto found = std::ranges::find(problem_.inputs, input, &ArrayFormat::name);
  const size_t index = first_extra_buffer + (found - problem_.inputs.begin());
  const Matrix& d = buffers_[buffer_d].matrix;
  if (found == problem_.inputs.end() || !same_layout(buffers_[index].matrix, d) ||
      found->alignment != d.format.alignment) {
    fail("D can be written only over an input of its own layout and alignment, and '{}' is none", input);
  }
  under_d_ = index;
}

Operands Trial::operands(const std::function<std::byte*(size_t)>& locate) const {
  Operands operands = operands_at(buffers_, locate);
  operands.scalars = scalars_;
  return operands;
}

Trial::Matrices Trial::poisoned_outputs() const {
  Matrices outputs;
  for (size_t index = 0; index < buffers_.size(); ++index) {
    if (buffers_[index].is_output) outputs.try_emplace(index, buffers_[index].matrix);
  }
  return outputs;
}

Operands Trial::on_host(const Matrices& outputs) const {
  return operands(
      [&](size_t index) { return (outputs.contains(index) ? outputs : inputs_).at(index).data(); });
}

Trial::Outcome Trial::run(const Contender& contender) const {
  Outcome outcome{poisoned_outputs()};
  if (contender.gpu != nullptr) {
    outcome.divergence = OnGpu(*this, *contender.gpu, outcome.outputs).run(contender, outcome.outputs);
  } else {
    const GuardedMatrix workspace({1, contender.workspace_bytes, {.element = Element::u8, .alignment = 256}});
    Operands host = on_host(outcome.outputs);
    host.workspace = workspace.data();
    if (under_d_) {
      copy(inputs_.at(*under_d_).view(), buffers_[buffer_d].matrix, static_cast<std::byte*>(host.d));
      host.inputs[*under_d_ - first_extra_buffer] = host.d;
    }
    contender.launch(host, nullptr);
  }
  if (!outcome.divergence) outcome.divergence = judge(contender.name, outcome.outputs);
  return outcome;
}

std::vector<std::optional<Divergence>> Trial::run_each(std::span<const Contender> contenders) const {
  if (contenders.empty()) return {};
  Matrices latest = poisoned_outputs();
  Matrices passed;
  const OnGpu on_gpu(*this, *contenders.front().gpu, latest);
  std::vector<std::optional<Divergence>> divergences;
  for (const Contender& contender : contenders) {
    if (latest.empty()) latest = poisoned_outputs();
    std::optional<Divergence>& divergence = divergences.emplace_back(on_gpu.run(contender, latest));
    if (divergence || same_bytes(latest, passed)) continue;
    divergence = judge(contender.name, latest);
    if (!divergence) std::swap(latest, passed);
  }
  return divergences;
}

std::string Trial::name_element(size_t buffer, int64_t batch, int64_t row, int64_t column) const {
  return fmt::format("{}[{}{}, {}]", buffer == buffer_d ? "D" : buffers_[buffer].name,
                     problem_.batch == 1 ? "" : fmt::format("{}, ", batch), row, column);
}

std::optional<Divergence> Trial::judge(const std::string& who, const Matrices& outputs) const {
  for (const auto& [index, output] : outputs) {
    if (const auto offset = output.first_stray_write()) {
      return Divergence{.message = fmt::format("{} wrote outside the output {}, {} bytes from its address",
                                               who, buffers_[index].name, *offset)};
    }
  }
  const std::optional<Mismatch> mismatch = verify(problem_, on_host(outputs), options_);
  if (!mismatch) return std::nullopt;
  const auto [buffer, batch, row, column, found, expected, tolerance] = *mismatch;
  const MatrixView output = outputs.at(buffer).view().slice(batch);
  const size_t size = bytes(output.format.element);
  const std::string element = name_element(buffer, batch, row, column);
  std::string message =
      is_poison({output.data + output.index(row, column) * static_cast<int64_t>(size), size})
          ? fmt::format("{} left {} unwritten", who, element)
          : fmt::format("{} gives {} = {}, and the reference {} +- {:.3g} before rounding to {}", who,
                        element, found, expected, tolerance, name(output.format.element));
  return Divergence{buffers_[buffer].name, batch, row, column, found, expected, std::move(message)};
}

}  // namespace warploom::runtime
