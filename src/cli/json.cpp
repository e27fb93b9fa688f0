#include "cli/json.hpp"

#include <cstdio>
#include <nlohmann/json.hpp>

namespace warploom::cli {

using Json = nlohmann::ordered_json;

JsonObject::JsonObject() : value_(std::make_unique<Json>(Json::value_t::object)) {}
JsonObject::JsonObject(const JsonObject& other) : value_(std::make_unique<Json>(*other.value_)) {}
JsonObject::~JsonObject() = default;

template <typename Value>
JsonObject& JsonObject::put(const char* key, Value&& value) {
  (*value_)[key] = std::forward<Value>(value);
  return *this;
}

JsonObject& JsonObject::set(const char* key, std::string_view text) { return put(key, std::string(text)); }
JsonObject& JsonObject::set(const char* key, bool truth) { return put(key, truth); }
JsonObject& JsonObject::set(const char* key, int64_t number) { return put(key, number); }
JsonObject& JsonObject::set(const char* key, double number) { return put(key, number); }
JsonObject& JsonObject::set(const char* key, std::nullptr_t) { return put(key, nullptr); }
JsonObject& JsonObject::set(const char* key, const JsonObject& object) { return put(key, *object.value_); }

JsonObject& JsonObject::set(const char* key, const std::vector<JsonObject>& objects) {
  Json list(Json::value_t::array);
  for (const JsonObject& object : objects) list.push_back(*object.value_);
  return put(key, std::move(list));
}

void JsonObject::print() const {
  // A file's name need not be UTF-8.
  std::puts(value_->dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

}  // namespace warploom::cli
