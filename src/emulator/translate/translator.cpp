#include "emulator/translate/translator.hpp"

#include <algorithm>

#include "emulator/instructions/basics.hpp"
#include "emulator/machine/special_registers.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

using ptx::AddressSpace;
using ptx::Operand;
using ptx::Role;
using ptx::Space;
using ptx::Symbol;
using ptx::Type;

}  // namespace

Translator::Translator(ProgramBuilder& builder, uint32_t routine, uint32_t instruction)
    : builder(builder),
      function(builder.setting.module.functions[builder.functions[routine]]),
      routine(routine),
      form(*function.forms[instruction]),
      index_(instruction),
      instruction_(function.function->instructions[instruction]),
      first_op_(builder.program.ops.size()) {
  builder.release_temporaries();
  if (instruction_.guard == nullptr) return;
  const Symbol guard = symbol(*instruction_.guard);
  if (!guard.is_register() || width(register_slot(guard.index)) != Width::predicate)
    reject("is guarded by no predicate");
  Slot slot = register_slot(guard.index);
  const bool overwritten = std::ranges::any_of(
      function.references(index_),
      [&](const ptx::Reference& reference) { return reference.symbol == guard && writes(reference.access); });
  if (overwritten) slot = compute(mover(Width::predicate), {slot});
  guard_ = slot;
  guard_flip_ = instruction_.guard->negated ? all_lanes : 0;
}

void Translator::finish() {
  for (const Adjustment& adjustment : adjustments_) {
    emit(resizer(width(adjustment.to), adjustment.is_signed).run, {adjustment.to}, {adjustment.from});
  }
  if (builder.program.ops.size() == first_op_) emit(do_nothing, {}, {});
}

void Translator::reject(std::string_view why) const {
  const std::string& file = builder.setting.options.file;
  fail("{}{}: {} {}", file.empty() ? "line " : file + ":", instruction_.position.line,
       function.module->mnemonic_of(instruction_).text, why);
}

int Translator::place_of(std::string_view role) const {
  const int place = form.find(role);
  ensure(place >= 0, "an instruction has the operand that its translation reads");
  return place;
}

bool Translator::any_register(std::string_view role,
                              const std::vector<uint32_t> FunctionLayout::* property) const {
  return std::ranges::any_of(function.references(index_, place_of(role)),
                             [&](const ptx::Reference& reference) {
                               return reference.symbol.is_register() &&
                                      (builder.layouts[routine].*property)[reference.symbol.index] != 0;
                             });
}

int64_t Translator::immediate(std::string_view role) const {
  const Operand& constant = operand(role);
  if (constant.kind != Operand::Kind::integer || !form.roles[place_of(role)].allows(constant.value)) {
    reject(fmt::format("has no valid constant for its operand '{}'", role));
  }
  return constant.value;
}

Op& Translator::emit(Handler handler, const Slots& results, const Slots& sources, unsigned traits) {
  std::vector<Op>& ops = builder.program.ops;
  Op& op = ops.emplace_back(Op{.run = handler, .slots = results, .guard = guard_, .guard_flip = guard_flip_});
  op.slots.insert(op.slots.end(), sources.begin(), sources.end());
  op.traits = traits | ((traits & Op::collective) != 0 && form.aligned() ? Op::aligned : 0);
  op.result_count = static_cast<uint16_t>(results.size());
  op.begins_instruction = ops.size() == first_op_ + 1;
  op.form = &form;
  op.function = function.function;
  op.instruction = index_;
  last_temporary_.reset();
  return op;
}

Slot Translator::compute(Lanewise handler, const Slots& sources) {
  const Slot result = temporary(handler.width);
  emit(handler.run, {result}, sources);
  last_temporary_ = result;
  return result;
}

Slot Translator::resized(Slot slot, Width wanted) {
  if (width(slot) == wanted) return slot;
  if (width(slot) == Width::predicate || wanted == Width::predicate)
    reject("mixes up a predicate and a number");
  return compute(resizer(wanted, false), {slot});
}

Slot Translator::extended(Slot slot, Type type) {
  return ptx::bits_of(type) >= 32 ? slot : compute(extender(type), {slot});
}

void Translator::assign(Slot value, size_t index) {
  const Slot target = results()[index];
  value = resized(value, width(target));
  if (value == last_temporary_) {
    builder.program.ops.back().slots[0] = target;
    last_temporary_.reset();
  } else {
    emit(mover(width(target)).run, {target}, {value}, Op::copies);
  }
}

Slot Translator::destination(Slot reg, Type type) {
  if (width(reg) == width_of(type)) return reg;
  if (width(reg) == Width::predicate || type == Type::pred) reject("mixes up a predicate and a number");
  return adjustments_.emplace_back(Adjustment{temporary(width_of(type)), reg, is_signed(type)}).from;
}

Slot Translator::special(Symbol symbol) {
  const Width natural = width_of(ptx::special_registers()[symbol.index].type);
  if (!is_timer(symbol.special())) return builder.preset(symbol, natural);
  const Slot time = temporary(Width::wide);
  emit(read_timer, {time}, {}).mode = symbol.index;
  return time;
}

Translator::Location Translator::locate(Symbol symbol) {
  const ptx::Variable* variable = function.variable(symbol);
  const Routine& own = builder.program.routines[routine];
  const auto in_frame = [&](uint32_t offset) {
    return Location{Space::local, routine == 0 ? std::nullopt : std::optional(own.frame), offset};
  };
  const auto in_shared = [&](uint32_t address) {
    return Location{Space::shared, builder.rank_bits(), address};
  };
  switch (symbol.kind) {
    case Symbol::Kind::function: return {Space::global, std::nullopt, function_address(symbol.index)};
    case Symbol::Kind::result: return in_frame(own.results[symbol.index].where);
    case Symbol::Kind::parameter:
      if (routine != 0) return in_frame(own.parameters[symbol.index].where);
      return {Space::param, std::nullopt, builder.setting.parameters.offsets[symbol.index]};
    case Symbol::Kind::module_variable:
      if (variable->space == Space::shared) return in_shared(builder.shared_addresses.at(symbol.index));
      if (variable->space != Space::global && variable->space != Space::constant) throw NotEmulated();
      return {variable->space, std::nullopt, builder.setting.variables.address(symbol.index)};
    case Symbol::Kind::local_variable: {
      const uint32_t offset = builder.layouts[routine].variables[symbol.index];
      if (variable->space == Space::shared) return in_shared(offset);
      if (variable->space != Space::local && variable->space != Space::param) throw NotEmulated();
      return in_frame(offset);
    }
    default: reject("has an operand that is not declared as a register or a variable");
  }
}

Slot Translator::value(const Operand& operand, Type type) {
  const Width wanted = width_of(type);
  if (operand.is_constant())
    return builder.constant(constant_bits(operand, type) ^ (operand.negated ? 1 : 0), wanted);
  if (operand.kind == Operand::Kind::subscript) throw NotEmulated();
  if (operand.kind != Operand::Kind::name && operand.kind != Operand::Kind::generic)
    reject("has an operand of the wrong kind");
  const Symbol named = symbol(operand);
  auto offset = static_cast<uint64_t>(operand.value);
  Slot slot = 0;
  if (named.is_register() || named.kind == Symbol::Kind::special) {
    slot = resized(named.is_register() ? register_slot(named.index) : special(named), wanted);
  } else {
    const Location location = locate(named);
    offset += location.offset + (operand.kind == Operand::Kind::generic ? base_of(location.space) : 0);
    if (!location.base) return resized(wanted == Width::wide ? wide(offset) : word(offset), wanted);
    slot = resized(*location.base, wanted);
  }
  if (wanted == Width::predicate)
    return operand.negated ? compute(predicate_logic(ptx::Operation::xor_), {slot, Program::always}) : slot;
  return offset == 0 ? slot : compute(adder(wanted), {slot, builder.constant(offset, wanted)});
}

Slot Translator::address(const Operand& operand, AddressSpace space) {
  if (operand.kind == Operand::Kind::subscript) throw NotEmulated();
  if (operand.has_elements() || operand.is_constant()) reject("has no address where it takes one");
  const Symbol named = operand.name ? symbol(operand) : Symbol();
  Location location{space_of(space)};
  // Through a register, a function reads its own parameters, which are on its stack.
  if (space == AddressSpace::param && routine != 0 && !has(ptx::Modifier::param_entry))
    location.space = Space::local;
  if (named.is_register()) {
    location.base = register_slot(named.index);
  } else if (operand.name) {
    location = locate(named);
  }
  const uint64_t offset = location.offset + operand.value;
  if (location.space == Space::shared) {
    return compute(shared_addresser(),
                   {location.base ? resized(*location.base, Width::word) : word(0), word(offset),
                    space == AddressSpace::shared_cluster ? word(0) : builder.rank_bits()});
  }
  const uint64_t base = base_of(location.space);
  if (!location.base) return wide(base + offset);
  if (width(*location.base) == Width::wide) {
    return base + offset == 0 ? *location.base
                              : compute(adder(Width::wide), {*location.base, wide(base + offset)});
  }
  const Slot sum = compute(adder(Width::word), {resized(*location.base, Width::word), word(offset)});
  return compute(adder(Width::wide), {resized(sum, Width::wide), wide(base)});
}

std::optional<uint64_t> Translator::parameter_offset(std::string_view role) const {
  const Operand& address = operand(role);
  if (routine != 0 || address.kind != Operand::Kind::address || !address.name) return std::nullopt;
  const Symbol named = symbol(address);
  if (named.kind != Symbol::Kind::parameter) return std::nullopt;
  return builder.setting.parameters.offsets[named.index] + static_cast<uint64_t>(address.value);
}

Binding Translator::binding(const Operand& operand, Type type) {
  const Symbol named = operand.kind == Operand::Kind::name ? symbol(operand) : Symbol();
  if (named.is_register() && (named.width > 1 || function.registers[named.index].type == Type::b128))
    throw NotEmulated();
  if (named.is_register())
    return {false, register_slot(named.index), width(register_slot(named.index)) == Width::wide ? 8U : 4U};
  const ptx::Variable* variable = function.variable(named);
  if (variable != nullptr && variable->space == Space::param && locate(named).space == Space::local) {
    return {true, static_cast<uint32_t>(locate(named).offset), static_cast<uint32_t>(variable->bytes())};
  }
  return {false, operand.kind == Operand::Kind::sink ? builder.new_slot(Width::wide) : value(operand, type),
          8};
}

void Translator::append_values(Slots& slots, const Operand& operand, Type type, bool written) {
  if (operand.kind == Operand::Kind::vector) {
    for (const Operand& element : operand.elements()) append_values(slots, element, type, written);
    return;
  }
  const int parts = type == Type::b128 ? 2 : 1;
  const Symbol named = operand.kind == Operand::Kind::name ? symbol(operand) : Symbol();
  if (written && operand.kind == Operand::Kind::sink) {
    for (int part = 0; part < parts; ++part) slots.push_back(temporary(width_of(type)));
  } else if (named.is_register() && (written || named.width > 1 || parts > 1)) {
    for (uint32_t index = named.index; index < named.index + named.width; ++index) {
      const Slot reg = register_slot(index);
      if (parts > 1 && function.registers[index].type != type) reject("needs a register of 128 bits");
      slots.push_back(written ? destination(reg, type) : resized(reg, width_of(type)));
      if (parts > 1) slots.push_back(reg + 2);
    }
  } else if (written || parts > 1) {
    reject("has an operand that is not a declared register");
  } else if (named.kind == Symbol::Kind::special && named.width > 1) {
    for (uint8_t axis = 0; axis < named.width; ++axis) {
      slots.push_back(resized(special({named.kind, 1, axis, named.index}), width_of(type)));
    }
  } else {
    slots.push_back(value(operand, type));
  }
}

Slots Translator::sources_at(int place) {
  const Role& role = form.roles[place];
  const Operand& given = instruction_.operands[place];
  if (role.kind == Role::Kind::address) return {address(given, role.space)};
  if (role.kind == Role::Kind::constant) return {word(immediate(role.name))};
  Slots slots;
  size_t expected = std::max<size_t>(role.count, 1) * (role.type == Type::b128 ? 2 : 1);
  if (role.kind == Role::Kind::tensor) {
    if (given.kind != Operand::Kind::tuple || given.count != 2) reject("has no tensor map and coordinates");
    slots.push_back(address(given.elements()[0], AddressSpace::generic));
    append_values(slots, given.elements()[1], role.type, false);
    ++expected;
  } else {
    append_values(slots, given, role.type, false);
  }
  if (slots.size() != expected)
    reject(fmt::format("takes {} values for '{}', and has {}", expected, role.name, slots.size()));
  return slots;
}

Slots Translator::sources(std::initializer_list<std::string_view> roles) {
  Slots slots;
  for (const std::string_view role : roles) std::ranges::copy(sources(role), std::back_inserter(slots));
  return slots;
}

Slots Translator::sources() {
  Slots slots;
  for (int place = 0; place < static_cast<int>(form.roles.size()); ++place) {
    if (form.roles[place].kind == Role::Kind::value && !reads(form.roles[place].access)) continue;
    const Slots more = sources_at(place);
    slots.insert(slots.end(), more.begin(), more.end());
  }
  return slots;
}

Slots Translator::results() {
  if (results_) return *results_;
  Slots slots;
  for (size_t place = 0; place < form.roles.size(); ++place) {
    const Role& role = form.roles[place];
    if (role.kind != Role::Kind::value || !writes(role.access)) continue;
    const Operand& given = instruction_.operands[place];
    const bool paired = given.kind == Operand::Kind::pair;
    const size_t before = slots.size();
    append_values(slots, paired ? given.elements()[0] : given, role.type, true);
    const size_t expected = std::max<size_t>(role.count, 1) * (role.type == Type::b128 ? 2 : 1);
    if (slots.size() - before != expected) {
      reject(fmt::format("writes {} registers for '{}', and has {}", expected, role.name,
                         slots.size() - before));
    }
    if (role.has(Role::predicate_output) || role.has(Role::needs_predicate)) {
      const Operand unnamed = ptx::sink();
      append_values(slots, paired ? given.elements()[1] : unnamed, Type::pred, true);
    } else if (paired) {
      reject("writes no second result");
    }
  }
  return *(results_ = slots);
}

}  // namespace warploom::emulator
