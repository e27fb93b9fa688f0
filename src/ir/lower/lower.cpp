#include "ir/lower/lower.hpp"

#include <algorithm>

#include "ir/lower/emitter.hpp"
#include "ir/lower/memory.hpp"
#include "ir/passes/passes.hpp"
#include "ir/uniformity.hpp"
#include "ir/verifier.hpp"
#include "ptx/isa/form.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::ir {
namespace {

/// The lowest version that has the target, each instruction and room for the parameters, so that old drivers
/// take the module.
ptx::Version least_version(const ptx::Module& module, const ptx::Signature& entry, Arch arch) {
  const ptx::Target* target = ptx::find_target(arch);
  if (target == nullptr) fail("PTX has no target {}", name(arch));
  ptx::Version least = target->since;
  for (const ptx::Mnemonic& mnemonic : module.mnemonics()) {
    std::optional<ptx::Version> first;
    for (const ptx::Form& form : ptx::decode(mnemonic)) {
      if (form.needs.allows(arch))
        first = std::min(first.value_or(ptx::newest_version), form.needs.version());
    }
    if (!first) fail("{} has no instruction {}", name(arch), mnemonic.text);
    least = std::max(least, *first);
  }
  uint64_t parameter_bytes = 0;
  for (const ptx::Variable& parameter : entry.parameters)
    parameter_bytes = round_up(parameter_bytes, parameter.alignment()) + parameter.bytes();
  return parameter_bytes > 4096 ? std::max(least, ptx::Version{8, 1}) : least;
}

class Lowering {
 public:
  explicit Lowering(const Kernel& kernel)
      : kernel_(kernel), out_(kernel), memory_(out_), uniformity_(analyse_uniformity(kernel)) {}

  ptx::Module run() && {
    declare_entry();
    // Specials come first, while each warp is still whole for the shuffle that some of them take.
    walk(kernel_, kernel_.body, [&](Id id) {
      if (kernel_[id].kind == OpKind::special) out_.bind(id, special(kernel_[id].attribute<Special>(0)));
    });
    block(kernel_.body);
    out_.emit({"ret"});
    out_.module().version = least_version(out_.module(), out_.entry().signature, kernel_.arch);
    return std::move(out_).finish();
  }

 private:
  void declare_entry() {
    ptx::Module& module = out_.module();

    module.targets = {{name(kernel_.arch)}};
    module.address_size = 64;

    ptx::Signature& signature = out_.entry().signature;
    for (const Parameter& parameter : kernel_.parameters) {
      ptx::Variable variable{.name = module.name(parameter.name), .space = ptx::Space::param};
      if (parameter.type.space == Space::tensor_map) {
        variable.type = ptx::Type::b8;
        variable.align = 64;
        variable.dimensions = {128};
      } else {
        variable.type = *ptx::type_named(ptx_bits(storage_of(parameter.type)));
      }
      signature.parameters.push_back(std::move(variable));
    }
    const auto tune = [&](ptx::Tuning kind, int value) {
      signature.tuning.push_back({kind, {static_cast<uint32_t>(value)}});
    };
    tune(ptx::Tuning::reqntid, kernel_.threads);
    tune(ptx::Tuning::minnctapersm, kernel_.blocks_per_multiprocessor);
    if (kernel_.blocks_per_cluster > 1) tune(ptx::Tuning::reqnctapercluster, kernel_.blocks_per_cluster);
  }

  ptx::Operand special(Special which) {
    std::optional<ptx::Operand>& known = specials_[static_cast<size_t>(which)];
    if (known) return *known;
    known = out_.new_register(Scalar::u32);
    ptx::Module& module = out_.module();
    const auto read = [&](ptx::Operand source) { out_.emit({"mov.u32"}, {*known, source}); };
    // The value is the same in every lane already. The shuffle tells the assembler so, which then keeps what
    // follows from it in uniform registers.
    const auto group_of = [&](int threads) {
      const ptx::Operand thread = special(Special::thread);
      const ptx::Operand index = out_.new_register(Scalar::u32);
      out_.emit({"shr.u32"}, {index, thread, ptx::integer(ceil_log2(threads))});
      out_.emit({"shfl.sync.idx.b32"},
                {*known, index, ptx::integer(0), ptx::integer(31), ptx::integer(0xffffffff)});
    };
    switch (which) {
      case Special::thread: read(module.component("%tid", "x")); break;
      case Special::lane: out_.emit({"and.b32"}, {*known, special(Special::thread), ptx::integer(31)}); break;
      case Special::warp: group_of(warp_size); break;
      case Special::warpgroup: group_of(warpgroup_size); break;
      case Special::block: read(module.component("%ctaid", "x")); break;
      case Special::blocks: read(module.component("%nctaid", "x")); break;
      case Special::cluster_rank:
        read(kernel_.blocks_per_cluster > 1 ? ptx::named(module.name("%cluster_ctarank")) : ptx::integer(0));
        break;
    }
    return *known;
  }

  void block(const Block& ops) {
    for (const Id id : ops) {
      switch (kernel_[id].kind) {
        case OpKind::special: break;
        case OpKind::parameter: parameter(id); break;
        case OpKind::loop: loop(id); break;
        case OpKind::branch: branch(id); break;
        default:
          ensure(lower_arithmetic(out_, id) || memory_.lower(id) || lower_hardware(out_, id) ||
                     lower_matrix(out_, id),
                 "every op has a lowering");
      }
    }
  }

  void parameter(Id id) {
    const Type& type = kernel_[id].type;
    const ptx::Name variable = out_.entry().signature.parameters[kernel_[id].attribute(0)].name;
    if (!type.is_pointer()) {
      out_.emit({"ld.param", ptx_bits(type.scalar)}, {out_.define(id), ptx::address(variable)});
      return;
    }
    const ptx::Operand raw = out_.new_register(Scalar::u64);
    if (type.space == Space::global) {
      out_.emit({"ld.param.b64"}, {raw, ptx::address(variable)});
      out_.emit({"cvta.to.global.u64"}, {out_.define(id), raw});
    } else {
      out_.emit({"mov.b64"}, {raw, ptx::named(variable)});
      out_.emit({"cvta.param.u64"}, {out_.define(id), raw});
    }
  }

  void jump(Id owner, ptx::Name target, std::optional<ptx::Operand> condition) {
    if (condition) out_.guard_next(*condition);
    const bool is_uniform = std::min(uniformity_.value[owner], uniformity_.control[owner]) >= Scope::warp;
    out_.emit({"bra", is_uniform ? "uni" : ""}, {ptx::named(target)});
  }

  void loop(Id id) {
    const Op& op = kernel_[id];
    const std::string_view type = ptx_type(op.type.scalar);
    const ptx::Operand counter = out_.define(id);
    const ptx::Name top = out_.new_label();
    const ptx::Name exit = out_.new_label();
    const auto compare = [&](std::string_view relation) {
      const ptx::Operand holds = out_.new_register(Scalar::pred);
      out_.emit({"setp", relation, type}, {holds, counter, out_[op.operands[1]]});
      return holds;
    };
    out_.emit({"mov", type}, {counter, out_[op.operands[0]]});
    jump(id, exit, compare("ge"));
    out_.place(top);
    // Unrolling is the IR's choice. The assembler's own costs compile time and registers.
    out_.entry().add(ptx::Pragma{.strings = {"nounroll"}});
    block(op.regions[0]);
    out_.emit({"add", type}, {counter, counter, out_[op.operands[2]]});
    jump(id, top, compare("lt"));
    out_.place(exit);
  }

  void branch(Id id) {
    const Op& op = kernel_[id];
    const ptx::Operand condition = out_.in_register(op.operands[0]);
    if (is_guarded_store(op)) {
      block({op.regions[0].begin(), op.regions[0].end() - 1});
      memory_.store(kernel_[op.regions[0].back()], condition);
      return;
    }
    const ptx::Name otherwise = out_.new_label();
    jump(id, otherwise, ptx::negated(condition.name));
    block(op.regions[0]);
    if (op.regions[1].empty()) return out_.place(otherwise);
    const ptx::Name end = out_.new_label();
    jump(id, end, std::nullopt);
    out_.place(otherwise);
    block(op.regions[1]);
    out_.place(end);
  }

  /// A bounds check around one store needs no jump, and straight code assembles faster.
  bool is_guarded_store(const Op& op) const {
    const Block& then = op.regions[0];
    if (then.empty() || !op.regions[1].empty()) return false;
    const Op& last = kernel_[then.back()];
    if (last.kind != OpKind::store || memory_.is_in_registers(last.operands[0])) return false;
    return std::all_of(then.begin(), then.end() - 1, [&](Id id) {
      const OpInfo& row = info(kernel_[id].kind);
      return row.effects == pure && row.least_scope == Scope::thread && kernel_[id].regions.empty();
    });
  }

  const Kernel& kernel_;
  Emitter out_;
  MemoryLowering memory_;
  Uniformity uniformity_;
  std::array<std::optional<ptx::Operand>, static_cast<size_t>(Special::cluster_rank) + 1> specials_;
};

}  // namespace

ptx::Module lower(const Kernel& kernel) { return Lowering(kernel).run(); }

ptx::Module compile(Kernel kernel) {
  verify(kernel);
  optimise(kernel);
  return lower(kernel);
}

}  // namespace warploom::ir
