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

/// A program that runs the rest of its arguments as a command.
inline bool is_wrapper(std::string_view word) {
  return is_one_of(base_name(word), {"env", "timeout", "time", "nice", "ionice", "nohup", "setsid",
                                     "stdbuf", "flock", "busybox", "sudo", "gosu", "su-exec",
                                     "setpriv", "chroot", "nsenter", "tini", "dumb-init"});
}

inline bool takes_only_files(std::string_view word) {
  return is_one_of(base_name(word), {"cat", "ls", "test", "stat", "rm"});
}

/// A name that is far more likely a program's than a script's.
inline bool is_common_program(std::string_view word) {
  return is_one_of(
      word, {"cat", "ls", "[", "stat", "grep", "ps", "pgrep", "pidof", "kill", "echo", "true",
             "exit", "sleep", "curl", "wget", "nc", "redis-cli", "pg_isready", "mysqladmin"});
}

inline bool is_script_file(std::string_view word) {
  const std::size_t dot = word.rfind('.');
  return dot != std::string_view::npos &&
         is_one_of(word.substr(dot), {".sh", ".py", ".js", ".rb", ".pl", ".php"});
}

inline bool is_shell_operator(std::string_view word) {
  return is_one_of(word, {"|", "||", "&&", "&", ">", ">>", "<", "2>", "&>", "2>&1"}) ||
         word.starts_with(">/") || word.starts_with("2>/");
}

/// A word that only a shell knows: no image has a program of that name.
inline bool is_shell_builtin(std::string_view word) {
  return is_one_of(word, {"exit", "source", ".", ":", "!", "export", "exec", "eval", "set", "if",
                          "for", "while", "until", "[[", "trap", "cd"});
}

/// True if one pair of quotes holds all of `word`.
inline bool is_quoted(std::string_view word) {
  return word.size() > 2 && (word[0] == '"' || word[0] == '\'') &&
         word.find(word[0], 1) == word.size() - 1;
}

/// Backquotes, or a `$(...)` that can be no variable.
inline bool substitutes_command(std::string_view word) {
  if (std::count(word.begin(), word.end(), '`') >= 2) return true;
  const std::size_t open = word.find("$(");
  const std::size_t close = word.find(')', open);
  if (close == std::string_view::npos) return false;
  const std::string_view inner = word.substr(open + 2, close - open - 2);
  return contains(inner, " ") || is_one_of(inner, {"hostname", "pwd", "whoami"});
}

/// As in `-p 6379`. Not `-e SELECT 1` or `-c code`, whose value may well begin with a blank.
inline bool joins_option_and_value(std::string_view word) {
  const std::string_view option = word.substr(0, word.find(' '));
  return option.size() > 1 && option.size() + 1 < word.size() && option.starts_with('-') &&
         is_made_of(option, "-") && !is_one_of(option, {"-e", "-c"});
}

/// As in `ping -h db`, `check.py ready` or `--port=80 --tls=on`.
inline bool joins_arguments(std::string_view word) {
  const std::size_t blank = word.find(' ');
  if (blank == std::string_view::npos) return false;
  const std::string_view first = word.substr(0, blank);
  const std::string_view rest = without_indent(word.substr(blank));
  const bool option_follows =
      rest.size() > 1 && rest[0] == '-' && !contains("0123456789 ", rest.substr(1, 1));
  const std::size_t equals = first.find('=');
  if (equals != std::string_view::npos) {
    // The value may be a command line itself, as in `--exec=curl -f` or `--opts=-a -b`.
    return option_follows && first.starts_with('-') && !first.substr(equals).starts_with("=-") &&
           (!first.starts_with("--") || contains(rest, "="));
  }
  if (first.starts_with('-') || rest.empty()) return false;
  return option_follows || is_script_file(first) || (first.starts_with('/') && rest[0] == '/');
}

/// Whether a script may read the arguments that follow it.
inline bool uses_parameters(std::string_view script) {
  for (auto at = script.find('$'); at != std::string_view::npos; at = script.find('$', at + 1)) {
    const std::string_view name = script.substr(at + (script.substr(at, 2) == "${" ? 2 : 1), 1);
    if (!name.empty() && contains("0123456789@*#", name)) return true;
  }
  return contains(script, "getopts") || script.starts_with(". ") || script.starts_with("source ");
}

/// True for several words, unless they look like one path with a space in it.
inline bool reads_as_command_line(std::string_view text) {
  const std::size_t blank = text.find_first_of(" \t\n");
  if (blank == std::string_view::npos) return false;
  return !text.starts_with('/') || !text.ends_with(".sh") || contains(text, ".sh ") ||
         contains(text, " /") || contains(text, " -");
}

/// How a command calls a POSIX shell.
struct ShellCall {
  /// The first word after the shell's options; the number of words if there is none.
  std::size_t script = 0;
  /// With `-c` that word is the script itself, and otherwise its file.
  bool is_inline = false;
};

inline std::optional<ShellCall> find_shell_call(const std::vector<std::string_view>& words) {
  const auto shell = std::find_if(words.begin(), words.end(), [](std::string_view word) {
    return !contains(word, " ") &&
           is_one_of(base_name(word), {"sh", "bash", "ash", "dash", "ksh", "zsh"});
  });
  if (shell == words.end()) return std::nullopt;
  if (shell != words.begin() && !is_wrapper(words[0])) return std::nullopt;
  ShellCall call{.script = static_cast<std::size_t>(shell - words.begin()) + 1};
  while (call.script < words.size()) {
    const std::string_view word = words[call.script];
    if ((!word.starts_with('-') && !word.starts_with('+')) || contains(word, " ")) break;
    const bool is_long = word.starts_with("--");
    const bool has_value =
        is_long ? is_one_of(word, {"--rcfile", "--init-file"}) : contains(lower_case(word), "o");
    call.is_inline = call.is_inline || (!is_long && contains(word, "c"));
    call.script = (std::min)(call.script + (has_value ? 2 : 1), words.size());
  }
  return call;
}

/// The first `${NAME}` or `$NAME` in `word`, where the name is in capitals or `is_defined`.
template <class IsDefined>
std::string_view shell_variable(std::string_view word, const IsDefined& is_defined) {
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
  const auto call = is_shell(words.empty() ? "" : words[0]) ? find_shell_call(words) : std::nullopt;
  if (!call) return sleep_seconds(words);
  const bool has_script = call->is_inline && call->script < words.size();
  return has_script ? script_sleep_seconds(words[call->script]) : 0;
}

}  // namespace probekit::detail::manifest
