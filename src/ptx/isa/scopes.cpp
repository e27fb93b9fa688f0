#include "ptx/isa/scopes.hpp"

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

void Scopes::declare(Binding binding) {
  uint32_t& head = head_of(binding);
  binding.hidden = head;
  if (binding.is_range()) binding.wider = find_range(head, *binding.variable->range);
  head = size();
  if (binding.name.has_number()) {
    binding.previous_kin = stems_[binding.name.stem].numbered;
    stems_[binding.name.stem].numbered = size();
  }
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
    for (uint32_t kin = stem.numbered; !is_innermost(clash) && is_innermost(kin);
         kin = bindings_[kin].previous_kin) {
      if (!bindings_[kin].is_range() && bindings_[kin].name.number < *binding.variable->range) clash = kin;
    }
  }
  return is_innermost(clash) ? std::optional(bindings_[clash].position) : std::nullopt;
}

}  // namespace warploom::ptx
