#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/workload_group_events.hpp>

namespace probekit::detail {

/// Cuts one stream into lines of at most `max_output_line` bytes.
class LineSplitter {
 public:
  void append(std::string_view text) {
    buffer_.erase(0, taken_);
    taken_ = 0;
    buffer_ += text;
  }

  /// No more will come, so what is left is a line too.
  void close() {
    if (taken_ != buffer_.size() && !buffer_.ends_with('\n')) append("\n");
  }

  /// The next line, with no name or stream. Its text lasts until `append` or `close`.
  std::optional<OutputLine> take() noexcept {
    const std::string_view rest = std::string_view{buffer_}.substr(taken_);
    const std::size_t end = rest.find('\n');
    std::string_view text = rest.substr(0, end);
    if (text.ends_with('\r')) text.remove_suffix(1);
    if (text.size() > max_output_line) {
      text = text.substr(0, cut_point(text));
      taken_ += text.size();
      return OutputLine{.text = text, .partial = true};
    }
    if (end == std::string_view::npos) return std::nullopt;
    taken_ += end + 1;
    return OutputLine{.text = text};
  }

 private:
  /// Not in the middle of a UTF-8 character.
  static std::size_t cut_point(std::string_view text) noexcept {
    constexpr std::size_t longest_tail = 3;
    for (std::size_t at = max_output_line; at >= max_output_line - longest_tail; --at) {
      if ((static_cast<unsigned char>(text[at]) & 0xC0U) != 0x80U) return at;
    }
    return max_output_line;
  }

  std::string buffer_;
  std::size_t taken_ = 0;
};

}  // namespace probekit::detail
