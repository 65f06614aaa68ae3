#pragma once

// Takes secrets out of what a process printed. docs/substitution.md says what is caught.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/util/text.hpp>
#include <probekit/expand.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

/// Fewer characters than this turn up in ordinary text by chance.
inline constexpr std::size_t min_distinctive_length = 4;

/// Finds secrets in a text, and replaces them.
class Redaction {
 public:
  /// `text` must outlive this. See `without_secrets` for `breaks`.
  Redaction(std::string_view text, const std::vector<std::size_t>& breaks) : text_(text) {
    folded_ = fold(text, &origins_);
    matches_.resize(folded_.size());
    for (const std::size_t offset : breaks) {
      const auto next = std::lower_bound(origins_.begin(), origins_.end(), offset);
      breaks_.push_back(static_cast<std::size_t>(next - origins_.begin()));
    }
  }

  /// Looks for a secret, and for each of its lines. `name` must outlive this.
  void hide(std::string_view name, std::string_view value) {
    const std::string whole = pattern_for(value);
    hide_pattern(name, whole);
    while (!value.empty()) {
      const std::size_t end = (std::min)(value.find_first_of("\r\n"), value.size() - 1) + 1;
      const std::string line = pattern_for(value.substr(0, end));
      value.remove_prefix(end);
      // A line such as "}," gives nothing away.
      const bool telling = is_distinctive(line) || std::ranges::any_of(line, is_alphanumeric);
      if (telling && line != whole) hide_pattern(name, line);
    }
  }

  /// The text, with `$(NAME)` in place of all that was found.
  std::string result() const {
    std::string shown;
    std::size_t done = 0;
    std::string_view last_name;
    for (std::size_t at = 0; at < matches_.size(); ++at) {
      const auto& [end, name] = matches_[at];
      if (end <= done) continue;
      const std::size_t begin = origins_[at];
      if (begin >= done) shown += text_.substr(done, begin - done);
      if (begin >= done || name != last_name) shown.append("$(").append(name).append(")");
      done = end;
      last_name = name;
    }
    return shown.append(text_.substr(done));
  }

 private:
  struct Found {
    /// An offset in `text_`.
    std::size_t end = 0;
    std::string_view name{};
  };

  static bool is_alphanumeric(char c) noexcept {
    return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
  }

  static bool is_distinctive(std::string_view text) noexcept {
    std::size_t characters = 0;
    for (; !text.empty() && characters < min_distinctive_length; ++characters) {
      text.remove_prefix(std::max<std::size_t>(utf8_length(text), 1));
    }
    return characters == min_distinctive_length;
  }

  /// Makes each run of white space one blank, because shells and terminals respace what they print.
  static std::string fold(std::string_view text, std::vector<std::size_t>* origins = nullptr) {
    std::string folded;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char c = text[at] >= '\t' && text[at] <= '\r' ? ' ' : text[at];
      if (c == ' ' && folded.ends_with(' ')) continue;
      folded += c;
      if (origins != nullptr) origins->push_back(at);
    }
    return folded;
  }

  static std::string pattern_for(std::string_view value) {
    std::string pattern = fold(value);
    if (pattern.ends_with(' ')) pattern.pop_back();
    if (pattern.starts_with(' ')) pattern.erase(0, 1);
    return pattern;
  }

  void hide_pattern(std::string_view name, std::string_view pattern) {
    if (pattern.empty()) return;
    const bool anywhere = is_distinctive(pattern);
    for (std::size_t at = folded_.find(pattern); at != std::string::npos;
         at = folded_.find(pattern, at + 1)) {
      if (anywhere || stands_alone(at, pattern)) mark(at, pattern.size(), name);
    }
    const std::string_view folded = folded_;
    for (const std::size_t at : breaks_) {
      const std::string_view start = start_of(pattern, folded.substr(0, at));
      if (is_distinctive(start)) mark(at - start.size(), start.size(), name);
      const std::string_view end = end_of(pattern, folded.substr(at));
      if (is_distinctive(end)) mark(at, end.size(), name);
    }
    if (text_.size() >= max_output_size) {
      const std::string_view start = start_of(pattern, folded);
      mark(folded.size() - start.size(), start.size(), name);
    }
  }

  /// The longest start of `pattern` that `text` ends with.
  static std::string_view start_of(std::string_view pattern, std::string_view text) noexcept {
    pattern = pattern.substr(0, (std::min)(pattern.size() - 1, text.size()));
    while (!text.ends_with(pattern)) pattern.remove_suffix(1);
    return pattern;
  }

  /// The longest end of `pattern` that `text` starts with.
  static std::string_view end_of(std::string_view pattern, std::string_view text) noexcept {
    pattern.remove_prefix(pattern.size() - (std::min)(pattern.size() - 1, text.size()));
    while (!text.starts_with(pattern)) pattern.remove_prefix(1);
    return pattern;
  }

  bool stands_alone(std::size_t at, std::string_view pattern) const noexcept {
    const auto is_boundary = [&](std::size_t between, std::size_t neighbour) {
      if (between == 0 || between == folded_.size()) return true;
      if (std::ranges::find(breaks_, between) != breaks_.end()) return true;
      const char c = folded_[neighbour];
      return c == ' ' || (!is_alphanumeric(c) && pattern.find(c) == std::string_view::npos);
    };
    const std::size_t end = at + pattern.size();
    return is_boundary(at, at - 1) && is_boundary(end, end);
  }

  /// Notes a part of `folded_`, less a blank at either end.
  void mark(std::size_t at, std::size_t size, std::string_view name) noexcept {
    std::size_t end = at + size;
    if (at < end && folded_[at] == ' ') ++at;
    if (at < end && folded_[end - 1] == ' ') --end;
    if (at < end && origins_[end - 1] >= matches_[at].end) {
      matches_[at] = {origins_[end - 1] + 1, name};
    }
  }

  std::string_view text_;
  std::string folded_;
  /// For each byte of `folded_`: its offset in `text_`, and the longest match that starts there.
  std::vector<std::size_t> origins_;
  std::vector<Found> matches_;
  /// Offsets in `folded_`.
  std::vector<std::size_t> breaks_;
};

/// What a process said, fit for a message of ours: each secret in it becomes `$(NAME)`. `breaks`
/// are the offsets at which it may have been interrupted, as where one stream follows another.
/// A text of `max_output_size` is taken to have lost its end.
inline std::string without_secrets(std::string_view text, const Variables& secrets,
                                   const std::vector<std::size_t>& breaks = {}) {
  if (secrets.empty()) return std::string{text};
  Redaction redaction{text, breaks};
  for (const auto& [name, value] : secrets) redaction.hide(name, value);
  return redaction.result();
}

}  // namespace probekit::detail
