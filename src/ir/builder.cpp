#include "ir/builder.hpp"

#include <bit>
#include <utility>

#include "formats/codec.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::ir {
namespace {

Value binary(OpKind kind, Value x, Input y) {
  Builder& b = x.builder();
  const OpInfo& row = info(kind);
  const Scalar scalar = x.type().scalar;
  const Value second = y.get(b, row.operands[1] == Constraint::u32 ? Scalar::u32 : scalar);
  return b.append(kind, row.result == Constraint::pred ? Scalar::pred : scalar, {x, second});
}

Value offset(Value pointer, Input bytes, Type result) {
  Builder& b = pointer.builder();
  const Scalar width = result.space == Space::global ? Scalar::i64 : Scalar::u32;
  return b.append(OpKind::offset, std::move(result), {pointer, bytes.get(b, width)});
}

}  // namespace

Builder& Value::builder() const {
  if (builder_ == nullptr) fail("a value is used before any op has made it");
  return *builder_;
}

Type Value::type() const { return builder().kernel()[id_].type; }

const Tile& Value::tile() const {
  const Type& own = builder().kernel()[id_].type;
  if (!own.tile) fail("expected a pointer that carries a tile, got {}", to_string(own));
  return *own.tile;
}

Value Value::to(Scalar scalar) const { return builder().append(OpKind::convert, scalar, {*this}); }

Value Value::as(Scalar scalar) const { return builder().append(OpKind::bitcast, scalar, {*this}); }

Value Value::operator[](int index) const {
  return builder().append(OpKind::extract, type().scalar, {*this}, {index});
}

Value Input::get(Builder& builder, Scalar scalar) const {
  return is_value_ ? value_ : builder.constant(scalar, number_);
}

Value operator+(Value x, Input y) {
  const Space space = x.type().space;
  return space == Space::none ? binary(OpKind::add, x, y) : offset(x, y, Type::pointer(space));
}
Value operator-(Value x, Input y) { return binary(OpKind::sub, x, y); }
Value operator*(Value x, Input y) { return binary(OpKind::mul, x, y); }
Value operator/(Value x, Input y) { return binary(OpKind::div, x, y); }
Value operator%(Value x, Input y) { return binary(OpKind::rem, x, y); }
Value operator&(Value x, Input y) { return binary(OpKind::bit_and, x, y); }
Value operator|(Value x, Input y) { return binary(OpKind::bit_or, x, y); }
Value operator^(Value x, Input y) { return binary(OpKind::bit_xor, x, y); }
Value operator<<(Value x, Input y) { return binary(OpKind::shift_left, x, y); }
Value operator>>(Value x, Input y) { return binary(OpKind::shift_right, x, y); }
Value operator==(Value x, Input y) { return binary(OpKind::equal, x, y); }
Value operator!=(Value x, Input y) { return binary(OpKind::not_equal, x, y); }
Value operator<(Value x, Input y) { return binary(OpKind::less, x, y); }
Value operator<=(Value x, Input y) { return binary(OpKind::less_equal, x, y); }
Value min(Value x, Input y) { return binary(OpKind::min, x, y); }
Value max(Value x, Input y) { return binary(OpKind::max, x, y); }
Value mul_high(Value x, Input y) { return binary(OpKind::mul_high, x, y); }

Value operator-(Value x) { return x.builder().append(OpKind::negate, x.type(), {x}); }
Value abs(Value x) { return x.builder().append(OpKind::abs, x.type(), {x}); }
Value fma(Value x, Value y, Value addend) {
  return x.builder().append(OpKind::fma, x.type(), {x, y, addend});
}
Value approximate_exp2(Value x) { return x.builder().append(OpKind::approximate_exp2, x.type(), {x}); }
Value approximate_reciprocal(Value x) {
  return x.builder().append(OpKind::approximate_reciprocal, x.type(), {x});
}
Value approximate_div(Value x, Value y) { return binary(OpKind::approximate_div, x, y); }

Value select(Value condition, Value if_true, Input if_false) {
  Builder& b = condition.builder();
  return b.append(OpKind::select, if_true.type(),
                  {if_true, if_false.get(b, if_true.type().scalar), condition});
}

Value pack(Element element, Value low, Value high) {
  return low.builder().append(OpKind::pack, Scalar::u32, {low, high}, {static_cast<int64_t>(element)});
}

Value unpack(Element element, Value pair, int half) {
  return pair.builder().append(OpKind::unpack, Scalar::f32, {pair}, {static_cast<int64_t>(element), half});
}

Value part(Value local, Input index, int length) {
  Builder& b = local.builder();
  return b.append(OpKind::part, Type::local(Type::array(local.type().scalar, length)), {local, b.u32(index)});
}

Value tile_at(Value shared, Input bytes, Tile tile) {
  return offset(shared, bytes, Type::shared(std::move(tile)));
}

Value in_block(Value shared, Input rank) {
  Builder& b = shared.builder();
  return b.append(OpKind::in_block, Type::pointer(Space::cluster), {shared, b.u32(rank)});
}

Value load(Value local) { return load(local, local.type().pointee()); }

Value load(Value address, Type type) {
  return address.builder().append(OpKind::load, std::move(type), {address});
}

Value load_if(Value condition, Value address, Type type) {
  return address.builder().append(OpKind::load_if, std::move(type), {address, condition});
}

void store(Value pointer, Input value) {
  Builder& b = pointer.builder();
  b.append(OpKind::store, {}, {pointer, value.get(b, pointer.type().scalar)});
}

Builder::Builder(std::string name, Arch arch, int threads)
    : kernel_{.name = std::move(name), .arch = arch, .threads = threads} {}

Kernel Builder::finish() && {
  kernel_.body = std::move(current_);
  return std::move(kernel_);
}

Value Builder::append(Op op) {
  current_.push_back(kernel_.add(std::move(op)));
  return {*this, current_.back()};
}

Value Builder::append(OpKind kind, Type type, std::initializer_list<Value> operands, Attributes attributes) {
  Op op{.kind = kind, .type = std::move(type), .attributes = attributes};
  op.operands.reserve(operands.size());
  for (const Value operand : operands) {
    if (&operand.builder() != this) fail("{} is given a value of another kernel", info(kind).name);
    op.operands.push_back(operand.id());
  }
  return append(std::move(op));
}

Value Builder::parameter(std::string name, Type type) {
  kernel_.parameters.push_back({std::move(name), type});
  return append(OpKind::parameter, std::move(type), {}, {std::ssize(kernel_.parameters) - 1});
}

Value Builder::special(Special which) {
  return append(OpKind::special, Scalar::u32, {}, {static_cast<int64_t>(which)});
}

Value Builder::constant(Scalar scalar, int64_t number) {
  if (is_float(scalar))
    number = static_cast<int64_t>(encode(element_of(scalar), static_cast<double>(number)));
  return append(constant_op(scalar, number));
}

Value Builder::f32(float number) { return append(constant_op(Scalar::f32, std::bit_cast<uint32_t>(number))); }

Value Builder::array(std::span<const Value> scalars) {
  if (scalars.empty()) fail("an array has at least one scalar");
  Op op{.kind = OpKind::make_array,
        .type = Type::array(scalars[0].type().scalar, static_cast<int>(scalars.size()))};
  for (const Value scalar : scalars) op.operands.push_back(scalar.id());
  return append(std::move(op));
}

Value Builder::local(Type pointer) { return append(OpKind::local, std::move(pointer), {}); }

Value Builder::variable(Value initial) {
  const Value pointer = local(Type::local(initial.type()));
  store(pointer, initial);
  return pointer;
}

Value Builder::shared(int bytes, int alignment) {
  if (bytes < 0 || !is_power_of_two(alignment) || alignment > 1024) {
    fail("shared memory takes a size and a power of two up to 1024, got {} bytes aligned to {}", bytes,
         alignment);
  }
  const int start = round_up(kernel_.shared_bytes, alignment);
  kernel_.shared_bytes = start + bytes;
  return append(OpKind::shared, Type::pointer(Space::shared), {}, {start, bytes});
}

Block Builder::region(const Body& body) {
  Block outer = std::exchange(current_, {});
  if (body) body();
  return std::exchange(current_, std::move(outer));
}

void Builder::counted(Input begin, Input end, Input step, bool unroll, const LoopBody& body) {
  const Value counter =
      append(OpKind::loop, Scalar::u32, {u32(begin), u32(end), u32(step)}, {unroll ? 1 : 0});
  Block block = region([&] { body(counter); });
  kernel_[counter.id()].regions.push_back(std::move(block));
}

void Builder::loop(Input begin, Input end, Input step, const LoopBody& body) {
  counted(begin, end, step, false, body);
}

void Builder::unrolled(int count, const LoopBody& body) { counted(0, count, 1, true, body); }

void Builder::when(Value condition, const Body& then, const Body& otherwise) {
  const Id id = append(OpKind::branch, {}, {condition}).id();
  std::vector<Block> regions{region(then), region(otherwise)};
  kernel_[id].regions = std::move(regions);
}

}  // namespace warploom::ir
