#include "ptx/types.hpp"

#include <algorithm>
#include <span>

namespace warploom::ptx {
namespace {

#define WARPLOOM_SPELLING(name, bits) #name,
constexpr std::string_view type_names[] = {"", WARPLOOM_PTX_TYPES(WARPLOOM_SPELLING)};
#undef WARPLOOM_SPELLING
constexpr std::string_view space_names[] = {"",      "reg",   "sreg",   "const", "global",
                                            "local", "param", "shared", "tex"};
constexpr std::string_view linkage_names[] = {"", "extern", "visible", "weak", "common"};
constexpr std::string_view tuning_names[] = {
    "maxnreg",           "maxntid",         "reqntid",        "minnctapersm",
    "maxnctapersm",      "noreturn",        "abi_preserve",   "abi_preserve_control",
    "reqnctapercluster", "explicitcluster", "maxclusterrank", "blocksareclusters"};

template <typename Enum>
std::optional<Enum> find_name(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (name.empty() || found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(Type type) { return type_names[static_cast<int>(type)]; }
std::string_view name_of(Space space) { return space_names[static_cast<int>(space)]; }
std::string_view name_of(Linkage linkage) { return linkage_names[static_cast<int>(linkage)]; }
std::string_view name_of(Tuning tuning) { return tuning_names[static_cast<int>(tuning)]; }

std::optional<Type> type_named(std::string_view name) { return find_name<Type>(type_names, name); }
std::optional<Space> space_named(std::string_view name) { return find_name<Space>(space_names, name); }
std::optional<Linkage> linkage_named(std::string_view name) {
  return find_name<Linkage>(linkage_names, name);
}
std::optional<Tuning> tuning_named(std::string_view name) { return find_name<Tuning>(tuning_names, name); }

}  // namespace warploom::ptx
