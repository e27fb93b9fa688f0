#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/json.hpp"
#include "warploom/oracle.hpp"

namespace warploom::cli {

JsonObject to_json(const Problem& problem);
JsonObject to_json(const Device& device);

/// What a run of `warploom gemm` has found. For people, each part is printed as soon as it is known, since
/// the next may be long in coming.
class GemmReport {
 public:
  explicit GemmReport(bool as_json) : as_json_(as_json) {}

  void add_conversion(const std::string& conversion) const { say("converted", conversion); }
  /// `no_gpu_reason` is empty unless the emulator stands in for a GPU that is missing.
  void add_matmul(const Matmul& matmul, double compile_seconds, const std::string& no_gpu_reason);
  /// `data` names what it ran on.
  void add_verification(const Problem& problem, const char* data, bool exact,
                        const std::optional<Divergence>& divergence);
  void add_time(const Matmul& matmul, double seconds);
  void add_output(const std::string& output, const std::string& path, const std::string& type);

  /// Prints the JSON, if that was asked for.
  void finish();
  bool verified() const { return verified_; }

 private:
  void say(const char* label, const std::string& text) const;

  bool as_json_;
  bool verified_ = true;
  JsonObject json_;
  std::vector<JsonObject> verifications_;
  std::vector<JsonObject> outputs_;
};

}  // namespace warploom::cli
