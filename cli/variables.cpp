#include "variables.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include <probekit/file.hpp>

#include "console.hpp"

namespace agent {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// `text` with every line ended by one line feed, and without DOS's end-of-file mark.
std::string with_line_feeds(std::string_view text) {
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  const bool has_feeds = text.find('\n') != npos;
  std::string lines;
  for (const char c : text) {
    while (c == '\n' && lines.ends_with('\r')) lines.pop_back();
    lines += c == '\r' && !has_feeds ? '\n' : c;
  }
  return lines + '\n';
}

bool is_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\'';
  });
}

void inherit(pk::Variables& variables, const std::string& name) {
  if (const char* value = std::getenv(name.c_str())) variables.insert_or_assign(name, value);
}

/// Reads the format that Docker, Compose, systemd and the dotenv libraries have in common.
class EnvFileReader {
 public:
  EnvFileReader(std::string path, std::string_view text)
      : path_(std::move(path)), text_(with_line_feeds(text)) {}

  void read_into(pk::Variables& variables) {
    start_ = text_.find('\0');
    if (start_ != npos) fail("it holds a NUL byte; save it as UTF-8 text");
    while (at_ < text_.size()) read_definition(variables);
  }

 private:
  void read_definition(pk::Variables& variables) {
    start_ = at_;
    // Files that were joined have a byte-order mark in the middle.
    skip("\xEF\xBB\xBF");
    skip_blanks();
    if (text_[at_] == '#' || text_[at_] == '\n') return skip_line();
    if (skip("export ") || skip("export\t")) skip_blanks();
    const std::string name{trim(take_until("=\n"))};
    if (!is_name(name)) fail("expected NAME=VALUE");
    if (skip("=")) {
      variables.insert_or_assign(name, read_value());
    } else {
      inherit(variables, name);
    }
    skip_line();
  }

  std::string read_value() {
    const std::size_t begin = at_;
    skip_blanks();
    if (text_[at_] == '"' || text_[at_] == '\'') return read_quoted();
    at_ = begin;
    const std::string_view line = take_until("\n");
    return std::string{trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))))};
  }

  std::string read_quoted() {
    constexpr std::string_view letters = "nrt\\\"$";
    constexpr std::string_view meanings = "\n\r\t\\\"$";
    const char quote = text_[at_++];
    std::string value;
    for (; text_[at_] != quote; ++at_) {
      if (at_ + 1 == text_.size()) fail("the quote is never closed");
      const std::size_t escape =
          quote == '"' && text_[at_] == '\\' ? letters.find(text_[at_ + 1]) : npos;
      value += escape == npos ? text_[at_] : meanings[escape];
      if (escape != npos) ++at_;
    }
    ++at_;
    skip_blanks();
    if (text_[at_] != '#' && text_[at_] != '\n') fail("there is text after the closing quote");
    return value;
  }

  std::string_view take_until(std::string_view any_of) {
    const std::size_t begin = at_;
    at_ = text_.find_first_of(any_of, begin);
    return std::string_view{text_}.substr(begin, at_ - begin);
  }

  bool skip(std::string_view word) {
    const bool found = std::string_view{text_}.substr(at_).starts_with(word);
    if (found) at_ += word.size();
    return found;
  }

  void skip_blanks() { at_ = text_.find_first_not_of(" \t", at_); }
  void skip_line() { at_ = text_.find('\n', at_) + 1; }

  [[noreturn]] void fail(const std::string& cause) const {
    const std::string_view before = std::string_view{text_}.substr(0, start_);
    const auto line = std::count(before.begin(), before.end(), '\n') + 1;
    throw UsageError{path_ + ':' + std::to_string(line) + ": " + cause};
  }

  std::string path_;
  // It ends in a line feed, so no search within a line runs off its end.
  std::string text_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
};

}  // namespace

pk::Expected<std::string> read_small_file(const std::string& path) {
  auto bytes = pk::read_file(path, max_small_file_size);
  if (bytes) return std::move(*bytes);
  if (bytes.error() == std::errc::file_too_large) return pk::Error{path + " is larger than 16 MiB"};
  return pk::Error{"cannot read " + path + ": " + bytes.error().message()};
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

pk::Variables over_environment(pk::Variables variables) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view definition{*entry};
    const std::size_t equals = definition.find('=');
    if (equals == npos || equals == 0) continue;
    variables.emplace(definition.substr(0, equals), definition.substr(equals + 1));
  }
  return variables;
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
  if (text.find("$$") == npos) return;
  for (const auto& variable : variables) {
    const std::string escaped = "$$(" + variable.first + ')';
    for (auto at = text.find(escaped); at != npos; at = text.find(escaped, at)) {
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
  if (!is_name(name)) throw UsageError{"expected NAME=VALUE"};
  if (equals == npos) return inherit(variables, name);
  variables.insert_or_assign(name, std::string{definition.substr(equals + 1)});
}

void add_env_file(pk::Variables& variables, const std::string& path) {
  const auto text = pk::decode_text(or_usage_error(read_small_file(path)));
  if (!text) {
    throw UsageError{path + ':' + std::to_string(text.error().line) +
                     ": not valid UTF-16 text; save it as UTF-8"};
  }
  EnvFileReader{path, *text}.read_into(variables);
}

}  // namespace agent
