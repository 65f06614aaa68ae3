#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/util/words.hpp>
#include <probekit/detail/yaml/field.hpp>
#include <probekit/detail/yaml/scalar.hpp>

// Just enough of a shell's language to give advice that is true. In doubt, these find nothing.
namespace probekit::detail::manifest {

inline std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

inline bool is_shell(std::string_view word) {
  return is_one_of(base_name(word), {"sh", "bash", "ash", "dash", "ksh", "zsh", "csh", "tcsh",
                                     "fish", "su", "runuser", "ssh", "pwsh", "pwsh.exe",
                                     "powershell", "powershell.exe", "cmd", "cmd.exe"});
}

/// A program in whose own language `$` and `|` mean something.
inline bool is_interpreter(std::string_view word) {
  const std::string_view name = base_name(word);
  return name.starts_with("python") ||
         is_one_of(name, {"awk", "gawk", "jq", "yq", "perl", "php", "ruby", "node", "sed", "grep",
                          "egrep", "psql", "mongo", "mongosh"});
}

inline bool is_shell_operator(std::string_view word) {
  return is_one_of(word, {"|", "||", "&&", "&", ">", ">>", "<", "2>", "&>", "2>&1"}) ||
         word.starts_with(">/") || word.starts_with("2>/");
}

/// The first `${NAME}` or `$NAME` in `word`, where the name is in capitals or `is_defined`.
template <class IsDefined>
std::string_view shell_variable(std::string_view word, IsDefined is_defined) {
  for (auto at = word.find('$'); at != std::string_view::npos; at = word.find('$', at + 1)) {
    const bool braced = word.substr(at + 1).starts_with('{');
    const std::size_t start = at + (braced ? 2 : 1);
    std::size_t end = start;
    while (end < word.size() && (is_alphanumeric(word[end]) || word[end] == '_')) ++end;
    const std::string_view name = word.substr(start, end - start);
    if (name.empty() || is_digit(name.front())) continue;
    if (braced || is_defined(name) || std::none_of(name.begin(), name.end(), is_lower)) return name;
  }
  return {};
}

/// How long a command lasts if it is `sleep` with plain operands, in seconds; else zero.
inline double sleep_seconds(const std::vector<std::string_view>& words) {
  if (words.empty() || base_name(words.front()) != "sleep") return 0;
  double total = 0;
  for (std::size_t i = 1; i < words.size(); ++i) {
    std::string_view word = words[i];
    if (word == "infinity" || word == "inf") return std::numeric_limits<double>::infinity();
    const char unit = word.empty() || is_digit(word.back()) ? '\0' : word.back();
    if (unit != '\0') word.remove_suffix(1);
    const auto thousandths = word.find_first_not_of("0123456789.") == std::string_view::npos
                                 ? parse_quantity(word)
                                 : std::nullopt;
    const std::size_t rank = unit == '\0' ? 0 : std::string_view{"smhd"}.find(unit);
    if (!thousandths || rank == std::string_view::npos) return 0;
    total += static_cast<double>(*thousandths) / 1000 * std::array{1, 60, 3600, 86'400}.at(rank);
  }
  return total;
}

inline std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!(text = without_indent(text)).empty()) {
    words.push_back(text.substr(0, text.find_first_of(" \t\r")));
    text.remove_prefix(words.back().size());
  }
  return words;
}

/// The sleeps of a script, up to the first statement that could branch or run in the background.
inline double script_sleep_seconds(std::string_view script) {
  double total = 0;
  while (!script.empty()) {
    const bool comment = without_indent(script).starts_with('#');
    const std::string_view statement =
        script.substr(0, script.find_first_of(comment ? "\n" : ";\n&"));
    script.remove_prefix(statement.size());
    const bool background =
        script.starts_with('&') && !script.starts_with("&&") && !statement.ends_with('>');
    script.remove_prefix(script.starts_with("&&") ? 2 : std::min<std::size_t>(1, script.size()));
    auto words = split_words(statement);
    if (comment || words.empty()) continue;
    const auto unpaired = [&](char c) {
      return std::count(statement.begin(), statement.end(), c) % 2 != 0;
    };
    if (background || unpaired('"') || unpaired('\'') || contains(statement, "||") ||
        statement.find_first_of("(`\\") != std::string_view::npos || contains(statement, "<<") ||
        is_one_of(words[0], {"if", "while", "until", "for", "case", "exit", "{", "[", "[[", "test",
                             "function"})) {
      break;
    }
    if (words[0] == "exec") words.erase(words.begin());
    total += sleep_seconds(words);
  }
  return total;
}

/// How long a command surely sleeps, by itself or through `sh -c`.
inline double command_sleep_seconds(const std::vector<Text>& command) {
  std::vector<std::string_view> words;
  words.reserve(command.size());
  for (const Text& word : command) words.emplace_back(word.value);
  if (words.empty() || !is_shell(words[0])) return sleep_seconds(words);
  for (std::size_t i = 1; i + 1 < words.size() && words[i].starts_with('-'); ++i) {
    if (!words[i].starts_with("--") && contains(words[i], "c")) {
      return script_sleep_seconds(words[i + 1]);
    }
  }
  return 0;
}

}  // namespace probekit::detail::manifest
