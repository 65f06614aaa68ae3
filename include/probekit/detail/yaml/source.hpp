#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/util/text.hpp>
#include <probekit/detail/util/unicode.hpp>
#include <probekit/detail/util/words.hpp>
#include <probekit/detail/yaml/lines.hpp>

namespace probekit::detail::manifest {

/// What libyaml would refuse and kubectl may not, depending on the sort of scalar or comment that
/// it stands in. Only libyaml knows that, so it is given one of these noncharacters, and `Parser`
/// finds them in the scalars.
namespace stand_in {
inline constexpr std::string_view prefix = "\xEF\xB7";
/// The backslash of `\'` or `\/`. Of these escapes, kubectl knows the first, libyaml the second.
inline constexpr std::string_view backslash = "\xEF\xB7\x90";
/// A colon that ends a word before `,`, `]` or `}`.
inline constexpr std::string_view colon = "\xEF\xB7\x91";
/// A byte that is not UTF-8, which does no harm in a comment.
inline constexpr std::string_view bad_byte = "\xEF\xB7\x92";
}  // namespace stand_in

/// Gives libyaml a manifest's UTF-8, piece by piece, so that it reads it as Kubernetes does. It
/// drops byte-order marks, and mends what JSON allows and YAML 1.1 does not: values one after
/// another, surrogate pairs, and raw characters that YAML bans or takes for line breaks.
class Source {
 public:
  explicit Source(std::string_view bytes) noexcept
      : bytes_(bytes), may_stand_in_(!contains(bytes, stand_in::prefix)) {}

  /// The next piece, valid until the next call. Empty at the end.
  std::string_view read(std::size_t most) {
    constexpr std::size_t longest_step = 16;
    piece_.clear();
    while (!bytes_.empty() && piece_.size() + longest_step <= most) {
      if (!copy_plain_run(most - piece_.size())) step();
    }
    // kubectl ends the last line, which shows in a block scalar.
    if (bytes_.empty() && piece_.size() < most && !std::exchange(line_start_, true)) piece_ += '\n';
    return piece_;
  }

  bool has_stand_ins() const noexcept { return has_stand_ins_; }

  /// Each JSON value after the first has a `---` line put before it. This many have so far.
  std::size_t separators() const noexcept { return std::max<std::size_t>(values_, 1) - 1; }

  /// How many lines so far began with `%T`, as a `%TAG` directive does.
  std::size_t directives() const noexcept { return directives_; }

 private:
  enum class State : std::uint8_t { json, json_string, yaml };

  /// Copies bytes that need no care, which is nearly all of them.
  bool copy_plain_run(std::size_t most) {
    if (state_ == State::json || line_start_) return false;
    const bool in_json = state_ == State::json_string;
    std::size_t length = 0;
    for (const char c : bytes_.substr(0, most)) {
      const auto byte = static_cast<unsigned char>(c);
      if (byte < ' ' || byte >= 0x7F || c == '\\' || c == (in_json ? '"' : ':')) break;
      ++length;
    }
    if (length == 0) return false;
    previous_ = bytes_[length - 1];
    piece_ += bytes_.substr(0, length);
    bytes_.remove_prefix(length);
    return true;
  }

  void step() {
    if (line_start_ && state_ != State::json_string && mend_separator()) return;
    const std::string_view c = take_character(bytes_);
    if (c == byte_order_mark && (line_start_ || state_ == State::json)) return;
    if (c == "%" && line_start_ && bytes_.starts_with('T')) ++directives_;
    line_start_ = c[0] == '\n' || c[0] == '\r' || is_unicode_break(c);
    const char before = std::exchange(previous_, c[0]);
    if (may_stand_in_ && put_stand_in(before, c)) return;
    if (state_ == State::json_string) return in_string(c);
    if (state_ == State::json) return between_strings(c);
    piece_ += c;
    // The second of two backslashes begins no escape.
    if (c == "\\" && bytes_.starts_with('\\')) piece_ += take_character(bytes_);
  }

  /// kubectl needs no space in `---# comment`, and no `---` after `...`.
  bool mend_separator() {
    if (!bytes_.starts_with("---#") && !ends_before_bare_document(bytes_)) return false;
    bytes_.remove_prefix(3);
    piece_ += "--- ";
    state_ = State::yaml;
    line_start_ = false;
    return true;
  }

  bool put_stand_in(char before, std::string_view c) {
    const auto next_is = [this](std::string_view any_of) {
      return !bytes_.empty() && contains(any_of, bytes_.substr(0, 1));
    };
    if (utf8_length(c) == 0) {
      piece_ += stand_in::bad_byte;
    } else if (c == "\\" && next_is(state_ == State::yaml ? "'/" : "'")) {
      piece_ += stand_in::backslash;
    } else if (c == ":" && state_ == State::yaml && next_is(",]}") &&
               !contains(" \t\r\n\"'[]{},", {&before, 1})) {
      piece_ += stand_in::colon;
    } else {
      return false;
    }
    has_stand_ins_ = true;
    return true;
  }

  void between_strings(std::string_view character) {
    const char c = character[0];
    if (c == '{' || c == '[') {
      if (depth_++ == 0 && values_++ > 0) piece_ += "\n--- ";
    } else if (depth_ > 0 && (c == '}' || c == ']')) {
      --depth_;
    } else if (depth_ > 0 && c == '"') {
      state_ = State::json_string;
    } else {
      const std::string_view json = depth_ > 0 ? " \t\r\n,:0123456789+-.Eaeflnrstu" : " \t\r\n";
      if (json.find(c) == std::string_view::npos) state_ = State::yaml;
    }
    piece_ += c == '\t' ? " " : character;
  }

  void in_string(std::string_view c) {
    if (c == "\"") state_ = State::json;
    if (c == "\\") return escape_sequence();
    const bool banned = (c.size() == 2 && c < "\xC2\xA0") || is_unicode_break(c) ||
                        is_one_of(c, {"\x7F", "\xEF\xBF\xBE", "\xEF\xBF\xBF"});
    std::array<char, sizeof "\\U00000000"> escape{};
    if (banned) std::snprintf(escape.data(), escape.size(), "\\U%08x", unsigned{code_point(c)});
    piece_ += banned ? escape.data() : c;
  }

  /// libyaml knows all of JSON's escapes but those of surrogates.
  void escape_sequence() {
    const auto high = surrogate(bytes_);
    if (!high) {
      piece_.append("\\").append(take_character(bytes_));
      return;
    }
    bytes_.remove_prefix(5);
    const auto low = bytes_.starts_with('\\') ? surrogate(bytes_.substr(1)) : std::nullopt;
    if (low && append_utf8(piece_, std::u16string{*high, *low})) return bytes_.remove_prefix(6);
    piece_ += "\\uFFFD";  // as Go reads half a pair
  }

  /// The surrogate that `text` starts by spelling, as `ud83d` does.
  static std::optional<char16_t> surrogate(std::string_view text) {
    if (!text.starts_with('u')) return std::nullopt;
    const char16_t unit = parse_number<std::uint16_t>(text.substr(1, 4), 16).value_or(0);
    return unit >= 0xD800 && unit <= 0xDFFF ? std::optional{unit} : std::nullopt;
  }

  static bool is_unicode_break(std::string_view c) {
    return c.size() > 1 && is_one_of(c, {"\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"});
  }

  std::string_view bytes_;
  std::string piece_;
  std::size_t depth_ = 0;
  std::size_t values_ = 0;
  std::size_t directives_ = 0;
  State state_ = State::json;
  char previous_ = '\n';
  bool line_start_ = true;
  /// False for text that has those noncharacters itself.
  bool may_stand_in_;
  bool has_stand_ins_ = false;
};

}  // namespace probekit::detail::manifest
