#pragma once

#include <span>
#include <vector>

#include "cli/json.hpp"
#include "warploom/diagnostic.hpp"

namespace warploom::cli {

/// The list that every command prints as "diagnostics".
std::vector<JsonObject> findings_as_json(std::span<const Diagnostic> diagnostics);

/// A SARIF 2.1.0 log of one run of the checker, as code-scanning services read it.
JsonObject findings_as_sarif(std::span<const Diagnostic> diagnostics);

}  // namespace warploom::cli
