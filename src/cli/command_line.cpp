#include "cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "support/fail.hpp"

namespace warploom::cli {
namespace {

void assign(std::string& value, const std::string& text, const char* /*names*/) { value = text; }

/// CLI11's own conversion would read 0128 as octal.
template <typename Number>
void assign(Number& value, const std::string& text, const char* names) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) fail<UsageError>("{} is out of range: {}", names, text);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail<UsageError>("{} takes a {}, got '{}'", names, std::is_integral_v<Number> ? "whole number" : "number",
                     text);
  }
}

template <typename Value>
void assign(std::optional<Value>& value, const std::string& text, const char* names) {
  assign(value.emplace(), text, names);
}

}  // namespace

template <typename Value>
void Options::add(const char* names, const char* value_name, Value& value, const char* help) {
  constexpr bool is_list = std::is_same_v<Value, std::vector<std::string>>;
  const CLI::callback_t store = [=, &value](const CLI::results_t& texts) {
    if constexpr (is_list) {
      value = texts;
    } else {
      assign(value, texts.front(), names);
    }
    return true;
  };
  CLI::Option* option = app_.add_option(names, store, help)->type_name(value_name);
  if (is_list) option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (is_list && option->get_positional()) option->expected(1, -1)->allow_extra_args();
}

template void Options::add(const char*, const char*, std::string&, const char*);
template void Options::add(const char*, const char*, int64_t&, const char*);
template void Options::add(const char*, const char*, double&, const char*);
template void Options::add(const char*, const char*, std::optional<std::string>&, const char*);
template void Options::add(const char*, const char*, std::optional<int64_t>&, const char*);
template void Options::add(const char*, const char*, std::optional<double>&, const char*);
template void Options::add(const char*, const char*, std::vector<std::string>&, const char*);

void Options::add_choice(const char* names, const std::vector<std::string>& choices, std::string& value,
                         const char* help) {
  const std::string listed = CLI::detail::join(choices, "|");
  const CLI::callback_t store = [=, &value](const CLI::results_t& texts) {
    value = CLI::detail::to_lower(texts.front());
    if (std::ranges::find(choices, value) == choices.end()) {
      fail<UsageError>("{} takes {}, got '{}'", names, listed, texts.front());
    }
    return true;
  };
  app_.add_option(names, store, help)->type_name(listed);
}

void Options::add_flag(const char* names, bool& value, const char* help) {
  app_.add_flag_callback(names, [&value] { value = true; }, help);
}

void Options::add_examples(const char* text) { app_.footer(text); }

std::unique_ptr<Command> parse_command_line(std::span<const CommandRow> rows, int argc, char** argv) {
  CLI::App app("Warploom compiles matmuls for tensor cores, and checks and runs PTX with no GPU.",
               "warploom");
  app.set_version_flag("--version", "warploom " WARPLOOM_VERSION);
  app.require_subcommand(0, 1);
  std::unique_ptr<Command> command;
  std::string known;
  for (const CommandRow& row : rows) {
    known += fmt::format(" {}", row.name);
    CLI::App* subcommand = app.add_subcommand(row.name, row.summary);
    // Only the chosen command's options are built, since start-up is most of a small check's time.
    if (argc < 2 || std::string_view(argv[1]) != row.name) continue;
    command = row.make();
    Options options(*subcommand);
    command->declare(options);
    subcommand->add_flag("--json")->description("Print one JSON object");
  }
  if (!command && (argc < 2 || argv[1][0] != '-')) {
    fail<UsageError>("{}; the commands are{} (see warploom --help)",
                     argc < 2 ? "no command" : fmt::format("unknown command '{}'", argv[1]), known);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    fail<UsageError>("{} (see warploom {}{}--help)", error.what(), command ? argv[1] : "",
                     command ? " " : "");
  }
  if (!command) fail<UsageError>("the command must come first; the commands are{}", known);
  return command;
}

}  // namespace warploom::cli
