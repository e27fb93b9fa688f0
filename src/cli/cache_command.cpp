#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "warploom/cache.hpp"

namespace warploom::cli {
namespace {

double megabytes(int64_t bytes) { return static_cast<double>(bytes) * 1e-6; }

class CacheCommand : public Command {
 public:
  void declare(Options& options) override {
    options.add_choice("ACTION", {"show", "clear"}, action_,
                       "clear removes every cubin and tuned choice (show)");
    options.add_examples(
        "Environment:\n"
        "  WARPLOOM_CACHE_DIR      the folder (XDG_CACHE_HOME/warploom, or ~/.cache/warploom)\n"
        "  WARPLOOM_CACHE_MAX_MB   the bound on its cubins\n"
        "  WARPLOOM_NO_COMPILE=1   makes a kernel that is not in it an error");
  }

  ExitStatus run(bool json) override {
    const CacheStatus before = cache_status();
    const bool clears = action_ == "clear";
    if (clears) clear_cache();
    const CacheStatus now = clears ? cache_status() : before;
    if (json) {
      JsonObject report;
      report.set("folder", now.folder).set("in_use", now.unused_because.empty());
      if (!now.unused_because.empty()) report.set("unused_because", now.unused_because);
      report.set("cubins", now.cubins).set("cubin_bytes", now.cubin_bytes);
      report.set("most_cubin_bytes", now.most_cubin_bytes).set("tuned_problems", now.tuned_problems).print();
      return ExitStatus::fine;
    }
    fmt::print("folder    {}\n", now.folder);
    if (!now.unused_because.empty()) fmt::print("not used  {}\n", now.unused_because);
    if (clears)
      fmt::print("removed   {} cubins and {} tuned choices\n", before.cubins, before.tuned_problems);
    fmt::print("cubins    {}, in {:.1f} of at most {:.0f} MB\ntuned     {} problems\n", now.cubins,
               megabytes(now.cubin_bytes), megabytes(now.most_cubin_bytes), now.tuned_problems);
    return ExitStatus::fine;
  }

 private:
  std::string action_;
};

}  // namespace

std::unique_ptr<Command> make_cache_command() { return std::make_unique<CacheCommand>(); }

}  // namespace warploom::cli
