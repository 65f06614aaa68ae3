#pragma once

// A Windows program gets one line, and splits it into arguments itself. These make the line.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

/// As the C library and `CommandLineToArgvW` read it: a backslash is itself, unless a run of them
/// ends at a quote. Wildcards are quoted for the programs that expand them.
inline void append_argument(std::string& line, std::string_view argument) {
  if (!argument.empty() && argument.find_first_of(" \t\n\v\r\"*?") == std::string_view::npos) {
    line += argument;
    return;
  }
  line += '"';
  std::size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') line.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    line += c;
  }
  line.append(backslashes, '\\') += '"';
}

/// The first word is read by other rules, which have no escapes. But no file's name has a quote.
inline std::string program_command_line(std::span<const std::string> argv) {
  const std::string& name = argv.front();
  std::string line = name.find_first_of(" \t") == std::string::npos ? name : '"' + name + '"';
  for (const std::string& argument : argv.subspan(1)) append_argument(line += ' ', argument);
  return line;
}

/// Whether `CreateProcessW` would hand a file to cmd.exe. Windows ignores dots and spaces at the
/// end.
inline bool is_batch_file(std::string_view path) {
  const std::string name = lower_case(path.substr(0, path.find_last_not_of(". ") + 1));
  return name.ends_with(".bat") || name.ends_with(".cmd");
}

/// Whether cmd.exe acts on something in `text` even between quotes.
inline bool is_unsafe_in_batch(std::string_view text) {
  return std::any_of(text.begin(), text.end(), [](char c) {
    return c == '"' || c == '%' || c == '!' || static_cast<unsigned char>(c) < ' ';
  });
}

inline bool is_plain_in_batch(char c) {
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || is_digit(c) ||
         std::string_view{"#$+-./:@\\_"}.find(c) != std::string_view::npos;
}

/// The line on which cmd.exe runs `script`, with no AutoRun commands from the registry.
inline Expected<std::string> batch_command_line(std::string_view script,
                                                std::span<const std::string> arguments) {
  if (script.find('%') != std::string_view::npos) {
    return Error{"the path of a batch file cannot hold %"};
  }
  std::string line = concat({R"(cmd.exe /d /e:on /v:off /s /c "")", script, "\""});
  std::size_t number = 0;
  for (const std::string& argument : arguments) {
    const std::string refusal =
        "argument " + std::to_string(++number) + " cannot safely reach a batch file: ";
    if (is_unsafe_in_batch(argument)) {
      return Error{refusal + "it holds \", %, ! or a control character"};
    }
    const bool is_plain =
        !argument.empty() && std::all_of(argument.begin(), argument.end(), is_plain_in_batch);
    // A program that the script passes it on to would take the closing quote for text.
    if (!is_plain && argument.ends_with('\\')) {
      return Error{refusal + "it needs quotes, and ends in a backslash"};
    }
    line += is_plain ? ' ' + argument : " \"" + argument + '"';
  }
  return line + '"';
}

}  // namespace probekit::detail
