#include "support/fail.hpp"

namespace warploom {

void bug(std::string_view what, std::source_location where) {
  const std::string_view path = where.file_name();
  fail<InternalError>("internal error in Warploom: {} ({}:{})", what, path.substr(path.rfind('/') + 1),
                      where.line());
}

}  // namespace warploom
