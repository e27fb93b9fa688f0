#include "runtime/disk_cache.hpp"

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "support/fail.hpp"

// A cubin's entry is the assembler's log, a NUL and the image. A choice's is three lines: an empty one that
// ends the shelf's hash, the subject and the choice.

namespace warploom {
namespace runtime {
namespace {

// Each name holds the version of its entries' format. Users keep choices, so every later release reads these.
constexpr const char* cubins_name = "cubins-v1";
constexpr const char* choices_name = "tuned-v1";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string folder_from_environment() {
  if (std::string folder = variable("WARPLOOM_CACHE_DIR"); !folder.empty()) return folder;
  // The XDG specification has a relative path ignored.
  if (const std::string base = variable("XDG_CACHE_HOME"); base.starts_with('/')) return base + "/warploom";
  const std::string home = variable("HOME");
  return home.empty() ? "" : home + "/.cache/warploom";
}

int64_t bound_from_environment() {
  const std::string text = variable("WARPLOOM_CACHE_MAX_MB");
  if (text.empty()) return DiskCache::usual_most_cubin_bytes;
  uint32_t megabytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
  if (error != std::errc() || *end != '\0') {
    fail<EnvironmentError>("WARPLOOM_CACHE_MAX_MB must be a whole number of megabytes, but is '{}'", text);
  }
  return int64_t{megabytes} * 1'000'000;
}

CacheShelf shelf_in(const std::string& folder, const char* name) {
  return CacheShelf(folder.empty() ? "" : folder + "/" + name);
}

std::atomic<bool>& compiling_is_forbidden() {
  static std::atomic<bool> forbidden = [] {
    const std::string setting = variable("WARPLOOM_NO_COMPILE");
    return !setting.empty() && setting != "0";
  }();
  return forbidden;
}

}  // namespace

DiskCache::DiskCache(std::string folder, int64_t most_cubin_bytes)
    : folder_(std::move(folder)),
      most_cubin_bytes_(most_cubin_bytes),
      cubins_(shelf_in(folder_, cubins_name)),
      choices_(shelf_in(folder_, choices_name)) {}

DiskCache DiskCache::from_environment() {
  return DiskCache(folder_from_environment(), bound_from_environment());
}

std::string DiskCache::key(const std::string& ptx, Arch arch) {
  std::string recipe = content_hash(ptx);
  for (const std::string& option : assembler_options(arch)) recipe += " " + option;
  return fmt::format("{}-{}", name(arch), content_hash(recipe));
}

std::optional<Cubin> DiskCache::find(const std::string& key) const {
  const std::string entry = cubins_.find(key).value_or("");
  const size_t log_end = entry.find('\0');
  if (log_end == std::string::npos) return std::nullopt;
  return Cubin{.image = entry.substr(log_end + 1), .log = entry.substr(0, log_end)};
}

void DiskCache::store(const std::string& key, const Cubin& cubin) const {
  if (cubins_.store(key, cubin.log + '\0' + cubin.image)) cubins_.shrink_to(most_cubin_bytes_);
}

std::optional<std::string> DiskCache::find_choice(const std::string& subject) const {
  const std::string entry = choices_.find(content_hash(subject)).value_or("");
  const std::string start = fmt::format("\n{}\n", subject);
  if (!entry.starts_with(start)) return std::nullopt;
  return entry.substr(start.size(), entry.find('\n', start.size()) - start.size());
}

bool DiskCache::store_choice(const std::string& subject, const std::string& choice) const {
  return choices_.store(content_hash(subject), fmt::format("\n{}\n{}\n", subject, choice));
}

CacheStatus DiskCache::status() const {
  CacheStatus status{.folder = folder_,
                     .unused_because = cubins_.objection(),
                     .most_cubin_bytes = most_cubin_bytes_,
                     .tuned_problems = std::ssize(choices_.entries())};
  if (status.unused_because.empty()) status.unused_because = choices_.objection();
  for (const CacheShelf::Entry& entry : cubins_.entries()) {
    ++status.cubins;
    status.cubin_bytes += entry.bytes;
  }
  return status;
}

void DiskCache::clear() const {
  cubins_.clear();
  choices_.clear();
}

bool DiskCache::open_to_readers() const {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) fail<EnvironmentError>("cannot create the cache's folder '{}': {}", folder_, error.message());
  cubins_.open_to_readers();
  choices_.open_to_readers();

  bool holds_only_ours = true;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    holds_only_ours &= entry.path().filename() == cubins_name || entry.path().filename() == choices_name;
  }
  using enum std::filesystem::perms;
  if (holds_only_ours && !error) {
    permissions(folder_, group_read | group_exec | others_read | others_exec,
                std::filesystem::perm_options::add, error);
  }
  return (std::filesystem::status(folder_, error).permissions() & others_exec) != none;
}

void require_compiling_allowed(const DiskCache& cache, const std::string& kernel, bool was_refused) {
  if (!compiling_is_forbidden()) return;
  const CacheStatus status = cache.status();
  const std::string cause =
      was_refused ? "the driver refuses its cached cubin, as it does one from a newer ptxas"
      : status.unused_because.empty()
          ? fmt::format("it is not among the {} cubins in {}; warploom precompile adds it", status.cubins,
                        status.folder)
          : "the cache is not used: " + status.unused_because;
  fail<EnvironmentError>("compiling at run time is forbidden, but the kernel {} is needed, and {}", kernel,
                         cause);
}

}  // namespace runtime

void forbid_compiling(bool forbidden) { runtime::compiling_is_forbidden() = forbidden; }

CacheStatus cache_status() { return runtime::DiskCache::from_environment().status(); }

}  // namespace warploom
