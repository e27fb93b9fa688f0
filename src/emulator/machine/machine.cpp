#include "emulator/machine/machine.hpp"

namespace warploom::emulator {

void Findings::add(const Diagnostic& diagnostic, uint32_t other_line) {
  const std::lock_guard lock(mutex_);
  // Errors have room beyond the rest, so that no run passes for want of it.
  if (found_.size() >= (diagnostic.severity == Severity::error ? most : most / 2)) return;
  // Two lines that conflict usually do so in both orders.
  const auto mirror = found_.find({other_line, diagnostic.code});
  const uint32_t line = diagnostic.position.line;
  if (mirror != found_.end() && mirror->second.second == line) return;
  found_.try_emplace({line, diagnostic.code}, diagnostic, other_line);
}

std::vector<Diagnostic> Findings::take() {
  std::vector<Diagnostic> diagnostics;
  diagnostics.reserve(found_.size());
  for (auto& [key, finding] : found_) diagnostics.push_back(std::move(finding.first));
  return diagnostics;
}

Dim3 Machine::block_at(uint32_t cluster, uint32_t rank) const {
  const Dim3 outer = point_in(clusters_of(shape), cluster);
  const Dim3 inner = point_in(shape.cluster, rank);
  return {outer.x * shape.cluster.x + inner.x, outer.y * shape.cluster.y + inner.y,
          outer.z * shape.cluster.z + inner.z};
}

}  // namespace warploom::emulator
