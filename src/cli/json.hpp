#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace warploom::cli {

/// A JSON object to print, with its keys in the order of their setting. It keeps nlohmann-json, which is slow
/// to compile, to one file.
class JsonObject {
 public:
  JsonObject();
  JsonObject(const JsonObject& other);
  JsonObject& operator=(const JsonObject& other) = delete;
  ~JsonObject();

  JsonObject& set(const char* key, std::string_view text);
  JsonObject& set(const char* key, const char* text) { return set(key, std::string_view(text)); }
  JsonObject& set(const char* key, bool truth);
  JsonObject& set(const char* key, int64_t number);
  JsonObject& set(const char* key, std::integral auto number) {
    return set(key, static_cast<int64_t>(number));
  }
  /// JSON has no infinity or NaN: they are null.
  JsonObject& set(const char* key, double number);
  JsonObject& set(const char* key, std::nullptr_t);
  JsonObject& set(const char* key, const JsonObject& object);
  JsonObject& set(const char* key, const std::vector<JsonObject>& objects);

  /// To standard output.
  void print() const;

 private:
  template <typename Value>
  JsonObject& put(const char* key, Value&& value);

  std::unique_ptr<nlohmann::ordered_json> value_;
};

}  // namespace warploom::cli
