#include "cli/progress_line.hpp"

#include <unistd.h>

#include <cstdio>

namespace warploom::cli {
namespace {

bool on_terminal() { return ::isatty(STDERR_FILENO) != 0; }

constexpr const char* erase_line = "\r\033[K";

}  // namespace

void ProgressLine::show(double share) {
  elapsed_ += watch_.lap();
  if (elapsed_ < 1 || elapsed_ - last_shown_ < (on_terminal() ? 0.25 : 10)) return;
  last_shown_ = elapsed_;
  std::fprintf(stderr, "%s%s: %.0f%%", on_terminal() ? erase_line : "", activity_.c_str(), share * 100);
  if (share > 0) std::fprintf(stderr, ", about %.0f s left", elapsed_ * (1 - share) / share);
  if (!on_terminal()) std::fputc('\n', stderr);
}

void ProgressLine::clear() {
  if (last_shown_ > 0 && on_terminal()) std::fputs(erase_line, stderr);
  watch_.lap();
  elapsed_ = last_shown_ = 0;
}

}  // namespace warploom::cli
