#include "check/flow/body.hpp"

#include <algorithm>

namespace warploom::analysis {

Body::Body(const ptx::ResolvedFunction& resolved, std::vector<Diagnostic>& findings)
    : budget(resolved.forms.size() + resolved.all_references.size() / 4),
      code(resolved),
      flow(code, budget),
      live(find_live_registers(code, flow, budget)),
      values(code, flow, live, budget),
      findings_(findings) {}

std::vector<Pc> Body::find(const OperationSet& operations) const {
  std::vector<Pc> found;
  if (!code.has_any(operations)) return found;
  for (Pc pc = 0; pc < code.size(); ++pc) {
    if (operations.has(code.operation(pc)) && flow.block_of[pc] != none) found.push_back(pc);
  }
  return found;
}

ValueId Body::value_of(Pc pc, int place) const {
  const std::span<const Touch> reads = code.reads_of(pc, place);
  return reads.size() == 1 ? reads[0].value : none;
}

ValueId Body::condition_of(BlockId block) const {
  if (flow.successors[block].size() + (flow.blocks[block].returns ? 1 : 0) < 2) return none;
  const Pc last = flow.blocks[block].end - 1;
  return value_of(last, code.operation(last) == ptx::Operation::brx_idx ? 0 : Touch::guard);
}

Pc Body::producer(ValueId value) const {
  if (value == none) return none;
  const Value& source = values[values.source(value)];
  return source.kind == Value::Kind::result ? source.at : none;
}

std::vector<ValueId> Body::slice(std::vector<ValueId> roots, bool (*is_opaque)(Operation)) const {
  std::vector<uint8_t> taken(values.size());
  while (!roots.empty()) {
    const ValueId id = roots.back();
    roots.pop_back();
    if (id == none || std::exchange(taken[id], 1) != 0) continue;
    if (values[id].kind == Value::Kind::result && is_opaque(code.operation(values[id].at))) continue;
    for_each_dependency(id, [&](ValueId input) { roots.push_back(input); });
  }
  for (ValueId id = 0; id < values.size(); ++id) {
    if (taken[id] != 0) roots.push_back(id);
  }
  return roots;
}

void Body::report(Pc pc, Severity severity, std::string_view code, std::string message,
                  std::vector<Field> fields) {
  findings_.push_back({.position = this->code.instruction(pc).position,
                       .severity = severity,
                       .code = std::string(code),
                       .message = std::move(message),
                       .fields = std::move(fields)});
}

void Body::report_once(Pc pc, Severity severity, std::string_view code, std::string message,
                       std::vector<Field> fields) {
  if (reported_once_.emplace(pc, severity).second)
    report(pc, severity, code, std::move(message), std::move(fields));
}

}  // namespace warploom::analysis
