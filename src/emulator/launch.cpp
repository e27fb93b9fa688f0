#include "emulator/launch.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "emulator/tensor_map.hpp"
#include "formats/codec.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::emulator {
namespace {

using ptx::Tuning;
using ptx::Type;

std::string to_string(Dim3 box) { return fmt::format("[{}, {}, {}]", box.x, box.y, box.z); }

std::optional<Dim3> directive(const ptx::Function& kernel, Tuning kind) {
  const ptx::TuningDirective* found = kernel.signature.find(kind);
  if (found == nullptr) return std::nullopt;
  const auto extent = [&](size_t axis) { return axis < found->values.size() ? found->values[axis] : 1; };
  return Dim3{extent(0), extent(1), extent(2)};
}

void check_box(std::string_view what, Dim3 box, Dim3 most) {
  if (box.x == 0 || box.y == 0 || box.z == 0) fail("the {} {} has an extent of 0", what, to_string(box));
  if (box.x > most.x || box.y > most.y || box.z > most.z) {
    fail<LimitError>("the {} {} is past a GPU's limit of {}", what, to_string(box), to_string(most));
  }
}

/// An argument as bytes, or an InputError.
class Packer {
 public:
  struct Value {
    std::vector<std::byte> bytes;
    size_t alignment = 1;
  };

  Packer(const HostLaunch& launch, const Addressing& addressing) : launch_(launch), addressing_(addressing) {}

  std::vector<std::byte> fit(const Argument& argument, const ptx::Variable& parameter) const {
    const uint64_t size = parameter.bytes();
    const bool scalar = parameter.dimensions.empty() && parameter.vector == 1;
    const bool floating = scalar && parameter.type >= Type::f16 && parameter.type <= Type::f64;
    const bool integer = scalar && parameter.type >= Type::u8 && parameter.type <= Type::s64;
    if (const auto* whole = std::get_if<int64_t>(&argument)) {
      return floating ? real(static_cast<double>(*whole), size) : fit_integer(*whole, size);
    }
    if (const auto* number = std::get_if<double>(&argument)) {
      if (integer) fail("is the real number {}", *number);
      return real(*number, size);
    }
    const auto* typed = std::get_if<Scalar>(&argument);
    const bool is_real = typed != nullptr && typed->kind == Scalar::Kind::floating;
    // A 16-bit float has no parameter type of its own.
    if (is_real && integer && size > 2) fail("is a floating-point number");
    if (floating && (typed != nullptr ? !is_real : std::holds_alternative<Pointer>(argument))) {
      fail("is no floating-point number");
    }
    Value value = pack(argument, 0);
    const bool padded = std::holds_alternative<Struct>(argument) &&
                        round_up(value.bytes.size(), parameter.alignment()) == size;
    if (value.bytes.size() != size && !padded) fail("has {} bytes, not {}", value.bytes.size(), size);
    value.bytes.resize(size);
    return std::move(value.bytes);
  }

 private:
  static std::vector<std::byte> bytes_of(uint64_t bits, size_t size) {
    if (size > sizeof bits || !is_power_of_two(static_cast<int64_t>(size)))
      fail("is one number, not {} bytes", size);
    std::vector<std::byte> bytes(size);
    std::memcpy(bytes.data(), &bits, size);
    return bytes;
  }

  static std::vector<std::byte> fit_integer(int64_t value, size_t size) {
    std::vector<std::byte> bytes = bytes_of(value, size);
    const int64_t above = size == sizeof value ? 0 : value >> (8 * size - 1);
    if (above < -1 || above > 1) fail("is {}, which does not fit in {} bits", value, 8 * size);
    return bytes;
  }

  static std::vector<std::byte> real(double value, size_t size) {
    if (size != 4 && size != 8)
      fail("is the real number {}, and has to say which format of {} bytes is meant", value, size);
    return bytes_of(encode(size == 4 ? Element::f32 : Element::f64, value), size);
  }

  uint64_t address_of(Pointer pointer) const {
    if (pointer.buffer >= launch_.buffers.size()) {
      fail("points into buffer {}, and the launch has {}", pointer.buffer, launch_.buffers.size());
    }
    return addressing_.buffers[pointer.buffer] + pointer.offset;
  }

  Value pack(const Argument& argument, int depth) const {
    constexpr int most_depth = 32;
    if (const auto* scalar = std::get_if<Scalar>(&argument)) {
      return {bytes_of(scalar->bits, scalar->bytes), static_cast<size_t>(scalar->bytes)};
    }
    if (const auto* pointer = std::get_if<Pointer>(&argument)) return {bytes_of(address_of(*pointer), 8), 8};
    if (const auto* raw = std::get_if<std::vector<std::byte>>(&argument)) return {*raw};
    if (const auto* tensor = std::get_if<TensorMapArgument>(&argument)) {
      const uint64_t address = address_of(tensor->base);
      if (const std::string flaw = flaw_of(tensor->map, address); !flaw.empty())
        fail("is a tensor map {}", flaw);
      const TensorMapBytes bytes = addressing_.encode(tensor->map, address);
      return {{bytes.begin(), bytes.end()}, 64};
    }
    const auto* fields = std::get_if<Struct>(&argument);
    if (fields == nullptr) fail("has a member that is a number of no stated type");
    if (depth == most_depth) fail("has structs more than {} deep", most_depth);
    Value whole;
    for (const Argument& member : fields->members) {
      const Value part = pack(member, depth + 1);
      whole.bytes.resize(round_up(whole.bytes.size(), part.alignment));
      whole.bytes.insert(whole.bytes.end(), part.bytes.begin(), part.bytes.end());
      whole.alignment = std::max(whole.alignment, part.alignment);
    }
    whole.bytes.resize(round_up(whole.bytes.size(), whole.alignment));
    return whole;
  }

  const HostLaunch& launch_;
  const Addressing& addressing_;
};

std::string declaration_of(const ptx::Module& module, const ptx::Variable& parameter) {
  return fmt::format(".{} {}{}", name_of(parameter.type), module.text(parameter.name),
                     parameter.dimensions.empty() ? "" : fmt::format("[{}]", parameter.dimensions[0]));
}

}  // namespace

const ptx::Function& find_kernel(const ptx::Module& module, std::string_view name) {
  constexpr size_t most_listed = 20;
  std::vector<const ptx::Function*> kernels;
  std::string names;
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel || !function.has_body) continue;
    const std::string text = module.text(function.name);
    if (text == name) return function;
    kernels.push_back(&function);
    if (kernels.size() <= most_listed) names += (names.empty() ? "" : ", ") + text;
  }
  if (kernels.empty()) fail("the module has no kernel (.entry)");
  if (kernels.size() > most_listed) names += ", ...";
  if (!name.empty()) fail("the module has no kernel '{}'; it has {}", name, names);
  if (kernels.size() > 1) fail("the launch has to name one of the module's kernels: {}", names);
  return *kernels[0];
}

LaunchShape checked_shape(const ptx::Function& kernel, LaunchShape shape, const Device& device) {
  constexpr uint64_t most_threads = 1024;
  constexpr uint32_t most_blocks_in_cluster = 16;
  if (const auto cluster = directive(kernel, Tuning::reqnctapercluster)) {
    if (shape.cluster != Dim3() && shape.cluster != *cluster) {
      fail("the cluster is {}, and the kernel requires {}", to_string(shape.cluster), to_string(*cluster));
    }
    shape.cluster = *cluster;
  }
  check_box("grid", shape.grid, {INT32_MAX, UINT16_MAX, UINT16_MAX});
  check_box("block", shape.block, {most_threads, most_threads, 64});
  check_box("cluster", shape.cluster,
            {most_blocks_in_cluster, most_blocks_in_cluster, most_blocks_in_cluster});
  if (shape.block.count() > most_threads) {
    fail<LimitError>("the block {} is past a GPU's limit of {} threads", to_string(shape.block),
                     most_threads);
  }
  if (const uint64_t most = device.arch.number >= 90 ? most_blocks_in_cluster : 1;
      shape.cluster.count() > most) {
    fail<LimitError>("the cluster {} is past the limit of {} blocks on {}", to_string(shape.cluster), most,
                     name(device.arch));
  }
  if (shape.grid.x % shape.cluster.x != 0 || shape.grid.y % shape.cluster.y != 0 ||
      shape.grid.z % shape.cluster.z != 0) {
    fail("the grid {} is no multiple of the cluster {}", to_string(shape.grid), to_string(shape.cluster));
  }
  if (const auto block = directive(kernel, Tuning::reqntid); block && *block != shape.block) {
    fail("the block is {}, and the kernel requires {} (.reqntid)", to_string(shape.block), to_string(*block));
  }
  if (const auto block = directive(kernel, Tuning::maxntid); block && block->count() < shape.block.count()) {
    fail("the block has {} threads, and the kernel allows {} (.maxntid)", shape.block.count(),
         block->count());
  }
  return shape;
}

void check_size(const HostVariable& variable, size_t bytes) {
  if (variable.bytes.size() == bytes) return;
  fail("the variable '{}' has {} bytes, and the launch gives it {}", variable.name, bytes,
       variable.bytes.size());
}

PackedParameters pack_parameters(const ptx::Module& module, const ptx::Function& kernel,
                                 const HostLaunch& launch, const Addressing& addressing) {
  constexpr uint64_t most_bytes = 32764;
  const std::vector<ptx::Variable>& parameters = kernel.signature.parameters;
  if (launch.arguments.size() != parameters.size()) {
    const size_t given = launch.arguments.size();
    fail("{} takes {} arguments, and the launch gives {}{}", module.text(kernel.name), parameters.size(),
         given,
         given < parameters.size()
             ? "; the first that lacks one is " + declaration_of(module, parameters[given])
             : "");
  }
  PackedParameters packed;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const ptx::Variable& parameter = parameters[index];
    const uint64_t offset = round_up(packed.bytes.size(), uint64_t{std::max(parameter.alignment(), 1U)});
    if (parameter.bytes() > most_bytes || offset + parameter.bytes() > most_bytes) {
      fail<LimitError>("the parameters of {} are past a GPU's limit of {} bytes", module.text(kernel.name),
                       most_bytes);
    }
    try {
      const std::vector<std::byte> bytes = Packer(launch, addressing).fit(launch.arguments[index], parameter);
      packed.bytes.resize(offset);
      packed.bytes.insert(packed.bytes.end(), bytes.begin(), bytes.end());
      packed.offsets.push_back(static_cast<uint32_t>(offset));
    } catch (const InputError& error) {
      fail("argument {} does not fit its parameter {}: it {}", index, declaration_of(module, parameter),
           error.what());
    }
  }
  return packed;
}

}  // namespace warploom::emulator
