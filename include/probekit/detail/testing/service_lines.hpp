#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/testing/service_output.hpp>
#include <probekit/detail/util/text.hpp>

namespace probekit::detail {

/// The latest whole lines of one run of a service. In its `ServiceOutput` a line may be cut in two
/// by the other stream.
class ServiceLines {
 public:
  void append(std::string_view line) {
    text_.append(line).push_back('\n');
    if (text_.size() > 2 * max_service_output) {
      drop(text_.find('\n', text_.size() - max_service_output) + 1);
    }
  }

  void clear() { drop(text_.size()); }

  /// A position after all the lines so far.
  std::size_t end() const noexcept { return dropped_ + text_.size(); }

  /// The lines from such a position on, each with its `\n`.
  std::string since(std::size_t position) const {
    return text_.substr((std::max)(position, dropped_) - dropped_);
  }

 private:
  void drop(std::size_t size) {
    text_.erase(0, size);
    dropped_ += size;
  }

  std::string text_;
  std::size_t dropped_ = 0;
};

/// The port that `word` begins with: a number, or the one in an address or a URL.
inline std::optional<std::uint16_t> leading_port(std::string_view word) {
  word.remove_prefix((std::min)(word.find_first_not_of(" \t\"'=:"), word.size()));
  word = word.substr(0, word.find_first_of(" \t,"));
  if (const std::size_t bracket = word.find("]:"); bracket != std::string_view::npos) {
    word.remove_prefix(bracket + 1);
  }
  // The last colon before any path is the port's, however many an address or a scheme has.
  const std::size_t scheme = word.find("://");
  if (scheme != std::string_view::npos) word.remove_prefix(scheme + 3);
  word = word.substr(0, word.find('/'));
  word = word.substr(0, word.find_last_not_of(":.") + 1);
  word.remove_prefix(word.rfind(':') + 1);
  const std::size_t end = word.find_first_not_of("0123456789");
  const bool is_address = end != std::string_view::npos && word[end] == '.';
  const auto port = parse_number<std::uint16_t>(word.substr(0, end));
  return is_address || port == 0 ? std::nullopt : port;
}

/// The first port that follows `lead` in `line`.
inline std::optional<std::uint16_t> port_after(std::string_view lead, std::string_view line) {
  for (std::size_t at = 0; (at = line.find(lead, at)) != std::string_view::npos; ++at) {
    if (const auto port = leading_port(line.substr(at + lead.size()))) return port;
  }
  return std::nullopt;
}

}  // namespace probekit::detail
