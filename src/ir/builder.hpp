#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "ir/kernel.hpp"

namespace warploom::ir {

class Builder;

/// An SSA value of the kernel being built. Its operators append ops at the builder's current place.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, Id id) : builder_(&builder), id_(id) {}

  Builder& builder() const;
  Id id() const { return id_; }
  Type type() const;
  /// The tile that this pointer carries.
  const Tile& tile() const;

  /// The same number as another scalar type; floats round to nearest even.
  Value to(Scalar scalar) const;
  /// The same bits as another scalar type.
  Value as(Scalar scalar) const;
  /// An array's element.
  Value operator[](int index) const;

 private:
  Builder* builder_ = nullptr;
  Id id_{};
};

/// A value, or a number that takes the type which its place asks for.
class Input {
 public:
  Input(Value value) : value_(value), is_value_(true) {}
  Input(int64_t number) : number_(number) {}

  Value get(Builder& builder, Scalar scalar) const;

 private:
  Value value_;
  int64_t number_ = 0;
  bool is_value_ = false;
};

/// On a pointer, adds bytes; the result carries no tile.
Value operator+(Value x, Input y);
Value operator-(Value x, Input y);
Value operator*(Value x, Input y);
Value operator/(Value x, Input y);
Value operator%(Value x, Input y);
Value operator&(Value x, Input y);
Value operator|(Value x, Input y);
Value operator^(Value x, Input y);
Value operator<<(Value x, Input y);
Value operator>>(Value x, Input y);
Value operator==(Value x, Input y);
Value operator!=(Value x, Input y);
Value operator<(Value x, Input y);
Value operator<=(Value x, Input y);
/// Of f32 values, NaN if either is. Likewise max.
Value min(Value x, Input y);
Value max(Value x, Input y);
/// The upper 32 bits of the product.
Value mul_high(Value x, Input y);
Value select(Value condition, Value if_true, Input if_false);
Value operator-(Value x);
Value abs(Value x);
Value fma(Value x, Value y, Value addend);
/// Within 2 units in the last place. These two take subnormal inputs and results for zero.
Value approximate_exp2(Value x);
Value approximate_reciprocal(Value x);
/// Within 2 units in the last place, and inline: the exact quotient is a call, which serialises wgmma.
Value approximate_div(Value x, Value y);
/// Two f32 values, rounded to a 16-bit `element`, in one register.
Value pack(Element element, Value low, Value high);
/// The low (0) or high (1) half of such a register, as an f32.
Value unpack(Element element, Value pair, int half);

/// The scalar at `index` of a local array, or the `length` scalars from there.
Value part(Value local, Input index, int length = 0);
/// A shared pointer, `bytes` further on, that carries `tile`.
Value tile_at(Value shared, Input bytes, Tile tile);
/// The same place in the shared memory of the cluster's block `rank`.
Value in_block(Value shared, Input rank);

/// What a local pointer points to.
Value load(Value local);
/// A scalar, or an array in one vector access.
Value load(Value address, Type type);
/// From device memory; zeros, and no access, unless `condition` holds.
Value load_if(Value condition, Value address, Type type);
void store(Value pointer, Input value);

/// Appends ops to a kernel. It checks next to nothing: `verify` does that.
class Builder {
 public:
  Builder(std::string name, Arch arch, int threads);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Kernel& kernel() { return kernel_; }
  Kernel finish() &&;

  Value append(Op op);
  Value append(OpKind kind, Type type, std::initializer_list<Value> operands, Attributes attributes = {});

  Value parameter(std::string name, Type type);
  Value special(Special which);
  /// `number` converted to `scalar`.
  Value constant(Scalar scalar, int64_t number);
  Value f32(float number);
  Value u32(Input input) { return input.get(*this, Scalar::u32); }
  Value array(std::span<const Value> scalars);
  Value array(std::initializer_list<Value> scalars) {
    return array(std::span(scalars.begin(), scalars.size()));
  }

  /// An uninitialised local of a pointer type from `Type::local`.
  Value local(Type pointer);
  /// A local that holds `initial`.
  Value variable(Value initial);
  /// Room in dynamic shared memory, whose start is aligned to 1024 bytes.
  Value shared(int bytes, int alignment);

  using Body = std::function<void()>;
  using LoopBody = std::function<void(Value counter)>;

  /// Counts in u32 from `begin` while under `end`.
  void loop(Input begin, Input end, Input step, const LoopBody& body);
  /// A loop over [0, count) that the passes unroll.
  void unrolled(int count, const LoopBody& body);
  void when(Value condition, const Body& then, const Body& otherwise = {});

 private:
  Block region(const Body& body);
  void counted(Input begin, Input end, Input step, bool unroll, const LoopBody& body);

  Kernel kernel_;
  Block current_;
};

}  // namespace warploom::ir
