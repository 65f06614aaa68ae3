#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/conversation.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/result.hpp>
#include <probekit/substitution.hpp>

namespace probekit::detail::database::inline PROBEKIT_ASIO_NAMESPACE {

/// The most of a server's words that a message quotes.
inline constexpr std::size_t max_words = 512;

/// Puts what a database said into messages, and keeps secrets out of them.
struct Wording {
  /// The destination's name.
  std::string server{};
  /// Such as `Redis`.
  std::string_view protocol{};
  /// What we send and must not show. A server may repeat it in an error.
  std::vector<std::string> secrets{};

  /// The value of a field that is to be sent, which is noted if it brings in a secret.
  std::string expand(Substitution& substitution, std::string_view field) {
    std::string value = substitution.value(field);
    if (!value.empty() && substitution.holds_secret(field)) secrets.push_back(value);
    return value;
  }

  /// Quotes an error. If its text repeats a secret, only its `code` is given.
  std::string said(std::string_view code, std::string_view text) const {
    if (!repeats_secret(text)) return concat({server, " said: ", text.substr(0, max_words)});
    return concat({server, " said: ", repeats_secret(code) ? "" : code.substr(0, max_words),
                   " (the rest is withheld)"});
  }

  /// For bytes that are not of the protocol, and so could hold a secret in any form.
  NetworkStep unexpected(std::string_view bytes) const {
    return NetworkStep::finish(target_fault(
        Reason::protocol, {"the reply of ", server, " is not ", protocol, "'s",
                           secrets.empty() ? ": " + quote(bytes.substr(0, 64)) : std::string{}}));
  }

  /// For a close or the deadline, on a connection that was made.
  NetworkStep missing(std::string_view awaited, const NetworkEvent& event) const {
    Result fault =
        event.fault.value_or(target_fault(Reason::connection_lost, {"it closed the connection"}));
    fault.message = concat({"awaiting ", awaited, " from ", server, ": ", fault.message});
    return NetworkStep::finish(std::move(fault));
  }

 private:
  /// Servers cut long arguments short and replace line ends, so a secret's start is what is sought.
  bool repeats_secret(std::string_view text) const {
    return std::any_of(secrets.begin(), secrets.end(), [text](std::string_view secret) {
      const std::size_t size = std::min<std::size_t>(secret.find_first_of("\r\n\0", 0, 3), 8);
      return text.find(secret.substr(0, size)) != std::string_view::npos;
    });
  }
};

}  // namespace probekit::detail::database::inline PROBEKIT_ASIO_NAMESPACE
