#include "cli/findings.hpp"

#include <fmt/core.h>

#include <cctype>

#include "warploom/check.hpp"

namespace warploom::cli {
namespace {

JsonObject fields_of(const Diagnostic& diagnostic) {
  JsonObject fields;
  for (const Field& field : diagnostic.fields) {
    std::visit([&](const auto& value) { fields.set(field.name.c_str(), value); }, field.value);
  }
  return fields;
}

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char character : path) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(character) != std::string_view::npos;
    uri += is_plain ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

JsonObject sarif_result(const Diagnostic& diagnostic) {
  JsonObject place;
  place.set("artifactLocation", JsonObject().set("uri", uri_of(diagnostic.file)));
  if (diagnostic.position.line != 0) {
    place.set("region", JsonObject()
                            .set("startLine", diagnostic.position.line)
                            .set("startColumn", diagnostic.position.column));
  }
  return JsonObject()
      .set("ruleId", diagnostic.code)
      .set("level", name_of(diagnostic.severity))
      .set("message", JsonObject().set("text", diagnostic.message))
      .set("locations", std::vector{JsonObject().set("physicalLocation", place)})
      .set("properties", fields_of(diagnostic));
}

}  // namespace

std::vector<JsonObject> findings_as_json(std::span<const Diagnostic> diagnostics) {
  std::vector<JsonObject> findings;
  findings.reserve(diagnostics.size());
  for (const Diagnostic& diagnostic : diagnostics) {
    JsonObject& finding = findings.emplace_back().set("file", diagnostic.file);
    if (diagnostic.position.line == 0) {
      finding.set("line", nullptr).set("column", nullptr);
    } else {
      finding.set("line", diagnostic.position.line).set("column", diagnostic.position.column);
    }
    finding.set("severity", name_of(diagnostic.severity)).set("code", diagnostic.code);
    finding.set("message", diagnostic.message).set("fields", fields_of(diagnostic));
  }
  return findings;
}

JsonObject findings_as_sarif(std::span<const Diagnostic> diagnostics) {
  std::vector<JsonObject> rules;
  rules.reserve(check_codes().size());
  for (const CheckCode& code : check_codes()) {
    rules.emplace_back().set("id", code.code).set("shortDescription", JsonObject().set("text", code.meaning));
  }
  std::vector<JsonObject> results;
  results.reserve(diagnostics.size());
  for (const Diagnostic& diagnostic : diagnostics) results.push_back(sarif_result(diagnostic));
  JsonObject run;
  run.set("tool", JsonObject().set("driver", JsonObject().set("name", "warploom").set("rules", rules)));
  return JsonObject()
      .set("$schema", "https://json.schemastore.org/sarif-2.1.0.json")
      .set("version", "2.1.0")
      .set("runs", std::vector{run.set("results", results)});
}

}  // namespace warploom::cli
