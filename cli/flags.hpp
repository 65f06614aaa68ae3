#pragma once

// The flags as a table, from which come the parser, the help and the rules on what goes with what.

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "options.hpp"

namespace agent {

using Value = const std::string&;

struct Flag {
  /// `-f,--file`, then the value's name if it takes one, which ends in `...` if it can be repeated.
  std::string_view usage;
  std::string_view help;
  /// Stores a value, or throws a `UsageError` that says what is wrong with it.
  void (*apply)(Options&, Value);
};

/// Flags that the same subcommands take, for the same sorts of check.
struct FlagGroup {
  std::string_view title;
  unsigned verbs;
  unsigned sorts;
  std::vector<Flag> flags;
};

std::vector<FlagGroup> general_flags();
std::vector<FlagGroup> check_flags();

std::string join(const std::vector<std::string>& words, std::string_view separator);

// Readers of values. Each throws a `UsageError`.

int read_number(std::string_view text, int least, int most);
/// A duration as in Go, or a bare number of seconds.
pk::Duration read_duration(std::string_view text);
/// A duration of at least a millisecond.
pk::Duration read_interval(std::string_view text);
/// A number of bytes, which may end in `Ki`, `Mi` or `Gi`.
std::size_t read_size(std::string_view text);
/// `text`, if it can be the name of a header or a method.
std::string read_token(std::string text);
/// Splits `text` at the first `separator`. `shape` is for the message, which leaves `text` out.
std::pair<std::string, std::string> read_pair(std::string_view text, char separator,
                                              std::string_view shape);
std::vector<std::string> read_list(std::string_view text);
/// Replaces `\r`, `\n`, `\t`, `\\` and `\xHH`.
std::string read_escapes(std::string_view text);
ListenAddress read_listen_address(std::string_view text);
PortFlag read_port_mapping(std::string_view text);

/// A value that is not among those that a flag takes.
class NotAChoice : public UsageError {
 public:
  NotAChoice(std::string_view text, std::vector<std::string> names)
      : UsageError{'"' + std::string{text} + "\" is not one of " + join(names, ", ")},
        choices_(std::move(names)) {}

  const std::vector<std::string>& choices() const { return choices_; }

 private:
  std::vector<std::string> choices_;
};

/// One of lint's names for its advice.
std::string read_advice_name(std::string_view text);

template <class T>
T read_choice(std::string_view text,
              std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string> names;
  for (const auto& [name, choice] : choices) {
    if (name == text) return choice;
    names.emplace_back(name);
  }
  throw NotAChoice{text, std::move(names)};
}

}  // namespace agent
