#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/settings/redaction.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

/// How much of a service's output is kept: the end of it.
inline constexpr std::size_t max_service_output = std::size_t{1} << 20U;

/// The end of a service's standard output and standard error, in the order of arrival.
class ServiceOutput {
 public:
  void append(OutputStream stream, std::string_view text) {
    if (stream != last_stream_ && total_ != 0) switches_.push_back(total_);
    if (switches_.size() > max_switches) switches_.erase(switches_.begin());
    last_stream_ = stream;
    text_ += text;
    total_ += text.size();
    // Trimmed seldom, so that a flood costs no more than its length.
    if (text_.size() > 2 * max_service_output) text_.erase(0, text_.size() - max_service_output);
  }

  std::string_view tail(std::size_t size) const noexcept { return tail_of(text_, size); }

  /// The end of the last line that is not blank, fit for a message.
  std::string last_line(const Variables& secrets) const {
    const std::string_view recent = tail(max_searched);
    const std::size_t skipped = total_ - recent.size();
    std::vector<std::size_t> breaks;
    if (skipped != 0) breaks.push_back(0);
    for (const std::size_t at : switches_) {
      if (at > skipped) breaks.push_back(at - skipped);
    }
    if (!recent.ends_with('\n')) breaks.push_back(recent.size());
    std::string shown = without_secrets(recent, secrets, breaks);
    shown.erase(shown.find_last_not_of(" \r\n") + 1);
    shown.erase(0, shown.rfind('\n') + 1);
    return std::string{tail_of(shown, max_quoted)};
  }

 private:
  /// The most of the last line that a message quotes.
  static constexpr std::size_t max_quoted = 200;
  /// Less than `max_output_size`, or its end would be taken for a cut.
  static constexpr std::size_t max_searched = max_output_size / 2;
  /// Enough for one after each byte that is quoted.
  static constexpr std::size_t max_switches = max_quoted;

  static std::string_view tail_of(std::string_view text, std::size_t size) noexcept {
    return text.substr(text.size() - (std::min)(size, text.size()));
  }

  std::string text_;
  /// How many bytes have come in all, and after how many the stream last changed.
  std::size_t total_ = 0;
  std::vector<std::size_t> switches_;
  OutputStream last_stream_ = OutputStream::standard_output;
};

}  // namespace probekit::detail
