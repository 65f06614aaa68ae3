#include "variables.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include <probekit/file.hpp>
#include <probekit/result.hpp>

#include "console.hpp"

namespace agent {
bool is_variable_name(std::string_view name) {
  // Letters may be of any script, but bytes that are not text, and unseen characters, make no name.
  return !name.empty() && pk::printable(name) == name &&
         name.find_first_of(" \t\"'") == std::string_view::npos &&
         name.find("\xC2\xA0") == std::string_view::npos;
}

pk::Expected<std::string> read_small_file(const std::string& path) {
  auto bytes = pk::read_file(path_named(path), max_small_file_size);
  if (bytes) return std::move(*bytes);
  if (bytes.error() == std::errc::file_too_large) return pk::Error{path + " is larger than 16 MiB"};
  return pk::Error{"cannot read " + path + ": " + bytes.error().message()};
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string> expand_words(std::vector<std::string> words,
                                      const pk::Variables& variables, pk::ExpandOptions options) {
  for (std::string& word : words) word = or_usage_error(pk::expand(word, variables, options));
  return words;
}

std::vector<std::string> expand_command(const Options& options, const pk::Variables& variables) {
  if (options.verbatim) return options.command;
  return expand_words(options.command, variables, options.expansion);
}

void note_lost_dollars(std::string text, const pk::Variables& variables, const std::string& name,
                       std::string_view remedy) {
  if (text.find("$$") == std::string_view::npos) return;
  for (const auto& variable : variables) {
    const std::string escaped = "$$(" + variable.first + ')';
    for (auto at = text.find(escaped); at != std::string_view::npos; at = text.find(escaped, at)) {
      text.replace(at, escaped.size(), " ");
    }
  }
  if (expand_words({text}, {}, {}).front() == text) return;
  say("$$ became $ in " + name + "; " + std::string{remedy});
}

void note_lost_dollars(const Options& options, const pk::Variables& variables) {
  for (std::size_t i = 0; i < options.command.size() && !options.verbatim; ++i) {
    const std::string word = i == 0 ? "the name" : "argument " + std::to_string(i);
    note_lost_dollars(options.command[i], variables, word + " of the command",
                      "give --verbatim to pass it as written");
  }
}

void add_definition(pk::Variables& variables, std::string_view definition) {
  const std::size_t equals = definition.find('=');
  const std::string name{definition.substr(0, equals)};
  if (!is_variable_name(name)) throw UsageError{"expected NAME=VALUE"};
  if (equals != std::string_view::npos) {
    variables.insert_or_assign(name, std::string{definition.substr(equals + 1)});
  } else if (const auto value = own_variable(name)) {
    variables.insert_or_assign(name, *value);
  }
}

}  // namespace agent
