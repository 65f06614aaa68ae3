// --env-file: the format that Docker, Compose, systemd and the dotenv libraries have in common.

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <optional>
#include <utility>

#include <probekit/file.hpp>

#include "console.hpp"
#include "system.hpp"
#include "variables.hpp"

namespace agent {
namespace {

/// `text` with every line ended by one line feed, and without DOS's end-of-file mark.
std::string with_line_feeds(std::string_view text) {
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  const bool has_feeds = text.find('\n') != std::string_view::npos;
  std::string lines;
  for (const char c : text) {
    while (c == '\n' && lines.ends_with('\r')) lines.pop_back();
    lines += c == '\r' && !has_feeds ? '\n' : c;
  }
  return lines + '\n';
}

class EnvFileReader {
 public:
  EnvFileReader(std::string path, std::string_view text, EnvFormat format, pk::Variables& variables)
      : path_(std::move(path)),
        text_(with_line_feeds(text)),
        as_compose_(format == EnvFormat::compose),
        variables_(&variables) {}

  void read() {
    start_ = text_.find('\0');
    if (start_ != none) fail("it holds a NUL byte; save it as UTF-8 text");
    while (at_ < text_.size()) read_definition();
  }

 private:
  static constexpr std::size_t none = std::string_view::npos;
  static constexpr int max_nesting = 32;

  void read_definition() {
    start_ = at_;
    // Files that were joined have a byte-order mark in the middle.
    skip("\xEF\xBB\xBF");
    skip_blanks();
    if (at_end_of_line()) return skip_line();
    if (skip("export ") || skip("export\t")) skip_blanks();
    const std::string name = read_name();
    if (skip("=") || skip(":")) {
      variables_->insert_or_assign(name, read_value());
    } else {
      add_definition(*variables_, name);
    }
    skip_line();
  }

  /// A name ends at `=`, or else at `:`. It may hold a colon itself, as in `Logging:Level=Debug`.
  std::string read_name() {
    const std::size_t begin = at_;
    std::string_view name = trim(take_until("=\n"));
    if (as_compose_ || text_[at_] != '=' || !is_variable_name(name) || name.find('/') != none) {
      const std::size_t colon = name.find(':');
      if (colon != none) at_ = begin + colon;
      name = trim(name.substr(0, colon));
    }
    if (!is_variable_name(name)) fail("expected NAME=VALUE");
    return std::string{name};
  }

  std::string read_value() {
    const std::size_t begin = at_;
    skip_blanks();
    if (skip("'")) return read_single_quoted();
    if (skip("\"")) return interpolated(read_double_quoted());
    at_ = begin;
    const std::string_view line = take_until("\n");
    return interpolated(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
  }

  /// `\'` is a quote, unless the value ends there, as `'C:\dir\'` does.
  std::string read_single_quoted() {
    std::string value;
    while (!skip_closing("'")) {
      if (skip("\\\\")) {
        value += "\\\\";
      } else if (skip("\\'")) {
        const std::size_t after = at_;
        skip_blanks();
        if (!as_compose_ && at_end_of_line()) return value + '\\';
        at_ = after;
        value += '\'';
      } else {
        value += text_[at_++];
      }
    }
    return value;
  }

  std::string read_double_quoted() {
    const std::string_view letters = as_compose_ ? "nrt\\\"$abfv" : "nrt\\\"$";
    constexpr std::string_view meanings = "\n\r\t\\\"$\a\b\f\v";
    std::string value;
    while (!skip_closing("\"")) {
      const std::size_t escape = text_[at_] == '\\' ? letters.find(text_[at_ + 1]) : none;
      if (as_compose_ && text_.compare(at_, 2, "\\$") == 0) value += '$';
      value += escape == none ? text_[at_] : meanings[escape];
      at_ += escape == none ? 1 : 2;
    }
    return value;
  }

  bool skip_closing(std::string_view quote) {
    if (at_ + 1 >= text_.size()) fail("the quote is never closed");
    if (!skip(quote)) return false;
    skip_blanks();
    if (!at_end_of_line()) fail("there is text after the closing quote");
    return true;
  }

  std::string interpolated(std::string_view text) {
    if (as_compose_) return interpolate(text, 0, true);
    if (text.find("${") != none && !std::exchange(noted_, true)) {
      say("note: " + place() + "${...} stays as written; --env-format compose expands it");
    }
    return std::string{text};
  }

  /// Consumes `text`, up to the brace that closes it if `depth` is not zero. What is not `used`,
  /// such as the default of a variable that is set, raises no error.
  std::string interpolate(std::string_view& text, int depth, bool used) {
    if (depth > max_nesting) fail("${...} is nested more than 32 levels deep");
    std::string value;
    while (!text.empty()) {
      const char c = text.front();
      text.remove_prefix(1);
      if (c == '}' && depth > 0) return value;
      if (c != '$' || take_prefix(text, '$')) {
        value += c;
      } else if (take_prefix(text, '{')) {
        value += braced(text, depth, used);
      } else {
        const std::string name = take_name(text);
        value += name.empty() ? "$" : look_up(name).value_or("");
      }
      if (expanded_ + value.size() > max_small_file_size) fail("it expands to over 16 MiB");
    }
    if (depth > 0) fail("a ${ is never closed");
    expanded_ += value.size();
    return value;
  }

  /// What follows `${`: a name, then `-`, `+` or `?` and a word. After `:`, empty counts as unset.
  std::string braced(std::string_view& text, int depth, bool used) {
    const std::string name = take_name(text);
    std::optional<std::string> value = look_up(name);
    if (!name.empty() && take_prefix(text, '}')) return value.value_or("");
    if (take_prefix(text, ':') && value == "") value.reset();
    const char sign = text.empty() ? '\0' : text.front();
    if (name.empty() || (sign != '-' && sign != '+' && sign != '?')) {
      fail("expected ${NAME}, ${NAME:-WORD}, ${NAME:+WORD} or ${NAME:?WORD}");
    }
    text.remove_prefix(1);
    const bool takes_word = value.has_value() == (sign == '+');
    std::string word = interpolate(text, depth + 1, used && takes_word);
    if (sign == '?' && takes_word && used) fail("the variable " + name + " is required");
    return takes_word ? word : value.value_or("");
  }

  /// As in Compose, our environment comes before the definitions so far.
  std::optional<std::string> look_up(const std::string& name) const {
    if (auto value = own_variable(name)) return value;
    const auto found = variables_->find(name);
    return found == variables_->end() ? std::nullopt : std::optional{found->second};
  }

  static bool take_prefix(std::string_view& text, char c) {
    const bool found = text.starts_with(c);
    if (found) text.remove_prefix(1);
    return found;
  }

  static std::string take_name(std::string_view& text) {
    std::string name;
    for (const char c : text) {
      const auto byte = static_cast<unsigned char>(c);
      if (c != '_' && (name.empty() ? std::isalpha(byte) : std::isalnum(byte)) == 0) break;
      name += c;
    }
    text.remove_prefix(name.size());
    return name;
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

  void skip_blanks() { at_ = text_.find_first_not_of(" \t\f\v", at_); }
  void skip_line() { at_ = text_.find('\n', at_) + 1; }
  bool at_end_of_line() const { return text_[at_] == '#' || text_[at_] == '\n'; }

  std::string place() const {
    const std::string_view before = std::string_view{text_}.substr(0, start_);
    return path_ + ':' + std::to_string(std::count(before.begin(), before.end(), '\n') + 1) + ": ";
  }

  [[noreturn]] void fail(const std::string& cause) const { throw UsageError{place() + cause}; }

  std::string path_;
  // It ends in a line feed, so no search within a line runs off its end.
  std::string text_;
  bool as_compose_;
  pk::Variables* variables_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
  std::size_t expanded_ = 0;
  bool noted_ = false;
};

}  // namespace

void add_env_file(pk::Variables& variables, const std::string& path, EnvFormat format) {
  const auto text = pk::decode_text(or_usage_error(read_small_file(path)));
  if (!text) {
    throw UsageError{path + ':' + std::to_string(text.error().line) +
                     ": not valid UTF-16 text; save it as UTF-8"};
  }
  EnvFileReader{path, *text, format, variables}.read();
}

}  // namespace agent
