#include "ptx/isa/scopes.hpp"

#include <utility>

namespace warploom::ptx {

uint32_t Scopes::find_numbered(Name name) const {
  const auto found = numbered_.find(name.key());
  return found == numbered_.end() ? none : found->second;
}

uint32_t& Scopes::head_of(const Binding& binding) {
  // `a1<2>` declares no name that can be written, since every final digit belongs to the index.
  if (binding.name.has_number()) {
    const uint64_t key = binding.is_range() ? ~binding.name.key() : binding.name.key();
    return numbered_.try_emplace(key, none).first->second;
  }
  Stem& stem = stems_[binding.name.stem];
  return binding.is_range() ? stem.range : stem.plain;
}

void Scopes::link_range(Binding& binding) const {
  binding.wider = find_range(binding.hidden, *binding.variable->range);
  if (binding.wider == none) return;
  const Binding& wider = bindings_[binding.wider];
  binding.depth = wider.depth + 1;
  binding.far = binding.wider;
  if (wider.far == none) return;
  // Two jumps of equal length become one, as in a skew-binary list.
  const Binding& next = bindings_[wider.far];
  if (next.far != none && wider.depth - next.depth == next.depth - bindings_[next.far].depth)
    binding.far = next.far;
}

void Scopes::link_kin(Binding& binding) {
  binding.previous_kin = std::exchange(stems_[binding.name.stem].numbered, size());
  if (is_innermost(binding.previous_kin)) binding.least_kin = bindings_[binding.previous_kin].least_kin;
  if (!binding.is_range() &&
      (binding.least_kin == none || binding.name.number < bindings_[binding.least_kin].name.number)) {
    binding.least_kin = size();
  }
}

void Scopes::declare(Binding binding) {
  uint32_t& head = head_of(binding);
  binding.hidden = head;
  if (binding.is_range()) link_range(binding);
  head = size();
  if (binding.name.has_number()) link_kin(binding);
  bindings_.push_back(binding);
}

void Scopes::close() {
  for (; size() > opened_.back(); bindings_.pop_back()) {
    const Binding& binding = bindings_.back();
    head_of(binding) = binding.hidden;
    if (binding.name.has_number()) stems_[binding.name.stem].numbered = binding.previous_kin;
  }
  opened_.pop_back();
}

std::optional<Position> Scopes::find_clash(const Binding& binding) const {
  const Name name = binding.name;
  const Stem& stem = stems_[name.stem];
  uint32_t clash = none;
  if (!binding.is_range()) {
    clash = name.has_number() ? find_numbered(name) : stem.plain;
    // A label may share its name with a register of a range.
    if (binding.variable != nullptr && name.has_number() && is_innermost(stem.range) &&
        name.number < *bindings_[stem.range].variable->range) {
      clash = stem.range;
    }
  } else if (!name.has_number()) {
    clash = stem.range;
    const uint32_t kin = is_innermost(stem.numbered) ? bindings_[stem.numbered].least_kin : none;
    if (!is_innermost(clash) && kin != none && bindings_[kin].name.number < *binding.variable->range)
      clash = kin;
  }
  return is_innermost(clash) ? std::optional(bindings_[clash].position) : std::nullopt;
}

}  // namespace warploom::ptx
