#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "check/legality/rules.hpp"
#include "ptx/isa/word.hpp"

namespace warploom::legality {
namespace {

using Labels = std::unordered_map<uint64_t, Position>;

void check_files(Context& context) {
  std::unordered_map<uint32_t, Position> seen;
  for (const ptx::SourceFile& file : context.module.files) {
    const auto [first, is_new] = seen.try_emplace(file.index, file.position);
    if (!is_new) context.report_duplicate(fmt::format(".file {}", file.index), file.position, first->second);
  }
}

/// A section cannot be called by a word that means something else in PTX.
void check_section_name(Context& context, ptx::Name name, Position position) {
  constexpr std::string_view directives[] = {"version", "target", "address_size", "entry",  "func", "align",
                                             "file",    "loc",    "section",      "pragma", "ptr"};
  const std::string text = context.text(name);
  if (!text.starts_with('.') || text.size() == 2 || text.starts_with(".debug_")) return;
  const std::string_view word = std::string_view(text).substr(1);
  if (ptx::Word::parse(word) || ptx::space_named(word) || ptx::linkage_named(word) ||
      ptx::tuning_named(word) || std::ranges::count(directives, word) != 0) {
    context.error(position, "invalid-directive", "{} is a word of PTX, so it cannot name a section", text)
        .with("directive", ".section");
  }
}

/// Gives the labels that can name an inlined function: any, once there is a `.debug_str`.
Labels check_sections(Context& context) {
  Labels labels;

  for (const ptx::Section& section : context.module.sections) {
    check_section_name(context, section.name, section.position);
    labels.try_emplace(section.name.key(), section.position);
    for (const ptx::Section::Line& line : section.lines) {
      for (const ptx::Operand& value : line.values) {
        if (line.type == ptx::Type::none) {
          const auto [first, is_new] = labels.try_emplace(value.name.key(), value.position);
          if (!is_new) context.report_duplicate(context.text(value.name), value.position, first->second);

        } else if (!value.is_constant() && bits_of(line.type) < 32) {
          context.error(value.position, "invalid-directive", "a label's address needs .b32 or .b64")
              .with("directive", ".section");
        } else if (value.kind == ptx::Operand::Kind::name) {
          check_section_name(context, value.name, value.position);
        }
      }
    }
  }
  if (!labels.contains(context.module.find_name(".debug_str").key())) labels.clear();
  return labels;
}

/// Places that some `.loc` has named. Inlining is rare in small files, so they are sorted only when asked
/// for.
class Places {
 public:
  explicit Places(const ptx::Module& module) : module_(module) {}

  bool named_before(ptx::SourceLocation::Point point, Position use) {
    if (first_.empty()) {
      for (const ptx::Function& function : module_.functions) {
        for (const ptx::SourceLocation& location : function.locations) {
          first_.emplace_back(location.point.file, location.point.line, location.point.column,
                              location.position);
        }
      }
      std::ranges::sort(first_);
    }
    const auto found = std::ranges::lower_bound(first_, Entry{point.file, point.line, point.column, {}});
    return found != first_.end() && *found <= Entry{point.file, point.line, point.column, use};
  }

 private:
  using Entry = std::tuple<uint32_t, uint32_t, uint32_t, Position>;

  const ptx::Module& module_;
  std::vector<Entry> first_;
};

void check_inlining(Context& context, const ptx::SourceLocation& location, const Labels& labels,
                    Places& places) {
  context.require("7.2", "inlined_at", location.position);
  const ptx::Operand& function_name = *location.function_name;
  if (!labels.contains(function_name.name.key())) {
    const std::string name = context.text(function_name.name);
    context
        .error(function_name.position, "undefined-label", "'{}' is not a label of the section .debug_str",
               name)
        .with("name", name);
  }
  if (!places.named_before(location.inlined_at, location.position)) {
    const auto [file, line, column] = location.inlined_at;
    context
        .error(location.position, "invalid-directive",
               "'inlined_at {} {} {}' needs an earlier .loc of that place", file, line, column)
        .with("directive", ".loc");
  }
}

}  // namespace

void check_debug_info(Context& context) {
  check_files(context);
  const Labels labels = check_sections(context);
  Places places(context.module);
  for (const ptx::Function& function : context.module.functions) {
    for (const ptx::SourceLocation& location : function.locations) {
      if (location.function_name != nullptr) check_inlining(context, location, labels, places);
    }
  }
}

}  // namespace warploom::legality
