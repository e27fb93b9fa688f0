#pragma once

#include "check/legality/context.hpp"

// The rules about a module as a whole. Those about one instruction are in site.hpp.

namespace warploom::legality {

/// `.version`, `.target` and `.address_size`, and whether that target assembles for `arch`.
void check_header(Context& context, std::optional<Arch> arch);

/// Where a variable is declared, which decides what it may be.
enum class Placement : uint8_t { module, body, kernel_parameter, parameter, result };
void check_variable(Context& context, const ptx::Variable& variable, Placement placement);
void check_initializer(Context& context, const ptx::Variable& variable);

/// A function's parameters, results and directives, and the declarations in its body.
void check_function(Context& context, const ptx::ResolvedFunction& function);

/// That the declarations of each name agree, and that what is not `.extern` is defined.
void check_linkage(Context& context);

/// `.file`, `.loc` and `.section`.
void check_debug_info(Context& context);

/// Every instruction of the module. Fills in what each function itself needs.
void check_instructions(Context& context);

/// Adds to each kernel's needs those of its callees, and holds memory against the limits of `arch`.
void check_resources(Context& context, std::optional<Arch> arch);

}  // namespace warploom::legality
