#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/util/text.hpp>
#include <probekit/duration.hpp>

namespace probekit {

/// The most bytes of a target's output that a `Result` keeps: the kubelet's limit.
inline constexpr std::size_t max_output_size = 10'240;

/// The verdict of one attempt.
enum class Status : std::uint8_t {
  success,  ///< The target is healthy.
  warning,  ///< It counts as healthy, but someone should look.
  failure,  ///< The target is at fault.
  unknown,  ///< No verdict. It counts toward no threshold.
};

/// Why an attempt ended as it did. Later releases may add reasons.
enum class Reason : std::uint8_t {
  none,                  ///< All is well.
  timeout,               ///< The deadline came first.
  refused,               ///< Nothing listens there.
  unreachable,           ///< The connection could not be made for another cause.
  name_not_found,        ///< The host name gave no usable address.
  connection_lost,       ///< The target closed or reset the connection before it had answered.
  tls,                   ///< The TLS handshake or stream failed.
  plaintext_reply,       ///< The target answered a TLS greeting in plain HTTP.
  certificate_expiring,  ///< The target's certificate ends soon.
  protocol,              ///< The reply, or the request asked for, breaks the protocol.
  bad_status,            ///< The HTTP or gRPC status is not a passing one; see `Result::code`.
  redirect,              ///< A redirect was not, or could not be, followed.
  not_serving,           ///< A gRPC health service or a database says that it is not serving.
  exit_code,             ///< The command exited with the wrong code, or was killed.
  mismatch,              ///< The answer is not the expected one.
  unknown_port,          ///< The port has no number. One of the kubelet's errors.
  cannot_start,          ///< The command could not be started. One of the kubelet's errors.
  broken_body,           ///< The HTTP body stalled or ended early. One of the kubelet's errors.
  invalid_setup,         ///< The strategy's settings cannot work. One of the kubelet's errors.
  out_of_resources,      ///< We ran out of descriptors, ports, buffers, memory or processes.
  agent_error,           ///< Other trouble of our own, such as a lost exit status.
  stalled,               ///< Our own event loop stood still, so the timeout proves nothing.
  cancelled,             ///< The caller cancelled the attempt.
};

/// Where an attempt's time went. A phase that did not happen is zero; redirects add up.
struct Timings {
  /// Looking up the host's name.
  Duration lookup{};
  /// Connecting.
  Duration connect{};
  /// The TLS handshake.
  Duration tls{};
  /// From the connection being ready to the first byte of the reply.
  Duration first_byte{};
  /// The whole attempt.
  Duration total{};
};

/// An IP address and a port, as text. It is held in place, so that a result allocates nothing.
class PeerAddress {
 public:
  /// No address.
  PeerAddress() = default;
  /// Holds `address`, which is cut if it is longer than any real one.
  explicit PeerAddress(std::string_view address)
      : size_(static_cast<std::uint8_t>(address.copy(text_.data(), text_.size()))) {}

  /// As in `10.0.0.7:8080` or `[::1]:8080`; empty if there is none. It lasts as long as this does.
  std::string_view text() const noexcept { return {text_.data(), size_}; }

 private:
  std::array<char, 54> text_{};
  std::uint8_t size_ = 0;
};

/// The outcome of one attempt, whatever the strategy.
struct Result {
  /// The verdict.
  Status status = Status::unknown;
  /// The cause, for programs.
  Reason reason = Reason::none;
  /// The cause, for people, in the kubelet's words where it has some. It may quote the target, so
  /// pass it through `printable` on its way to a terminal or a log.
  std::string message{};
  /// What the target said, byte for byte, up to `max_output_size`: a body, or a command's output.
  std::string output{};
  /// The protocol's own code, if it gave one: HTTP status, gRPC status or exit code.
  std::optional<int> code{};
  /// Where the time went.
  Timings timings{};
  /// Whether `output` was cut: by its limit, or because an HTTP body was not read to its end.
  bool output_truncated = false;
  /// Which of a host's addresses took the last connection. None if that was not made, was to a
  /// Unix socket, or if the host or port is a secret.
  PeerAddress address{};

  /// True for success and warning.
  explicit operator bool() const noexcept {
    return status == Status::success || status == Status::warning;
  }

  /// A success.
  static Result success(std::string text = {}) {
    return {.status = Status::success, .message = std::move(text)};
  }
  /// A pass that deserves attention.
  static Result warning(Reason why, std::string text) {
    return {.status = Status::warning, .reason = why, .message = std::move(text)};
  }
  /// A fault of the target's.
  static Result failure(Reason why, std::string text) {
    return {.status = Status::failure, .reason = why, .message = std::move(text)};
  }
  /// No verdict.
  static Result unknown(Reason why, std::string text) {
    return {.status = Status::unknown, .reason = why, .message = std::move(text)};
  }
};

/// The enumerator's name, such as `success`.
constexpr std::string_view to_string(Status status) noexcept {
  switch (status) {
      // clang-format off
    case Status::success: return "success";
    case Status::warning: return "warning";
    case Status::failure: return "failure";
    case Status::unknown: return "unknown";
      // clang-format on
  }
  return "invalid";
}

/// The enumerator's name, such as `bad_status`.
constexpr std::string_view to_string(Reason reason) noexcept {
  switch (reason) {
      // clang-format off
    case Reason::none: return "none";
    case Reason::timeout: return "timeout";
    case Reason::refused: return "refused";
    case Reason::unreachable: return "unreachable";
    case Reason::name_not_found: return "name_not_found";
    case Reason::connection_lost: return "connection_lost";
    case Reason::tls: return "tls";
    case Reason::plaintext_reply: return "plaintext_reply";
    case Reason::certificate_expiring: return "certificate_expiring";
    case Reason::protocol: return "protocol";
    case Reason::bad_status: return "bad_status";
    case Reason::redirect: return "redirect";
    case Reason::not_serving: return "not_serving";
    case Reason::exit_code: return "exit_code";
    case Reason::mismatch: return "mismatch";
    case Reason::unknown_port: return "unknown_port";
    case Reason::cannot_start: return "cannot_start";
    case Reason::broken_body: return "broken_body";
    case Reason::invalid_setup: return "invalid_setup";
    case Reason::out_of_resources: return "out_of_resources";
    case Reason::agent_error: return "agent_error";
    case Reason::stalled: return "stalled";
    case Reason::cancelled: return "cancelled";
      // clang-format on
  }
  return "invalid";
}

/// `text` as one line that is safe on a terminal: control characters and bytes that are not UTF-8
/// become `\n`, `\x1b` and so on.
inline std::string printable(std::string_view text) { return detail::escape_controls(text); }

/// One printable line, such as `failure: HTTP probe failed with statuscode: 503 (1.2 ms)`.
inline std::string to_string(const Result& result) {
  std::string line{to_string(result.status)};
  if (!result.message.empty()) line.append(": ").append(printable(result.message));
  const auto tenths = result.timings.total / std::chrono::microseconds{100};
  return line + " (" + std::to_string(tenths / 10) + '.' + std::to_string(tenths % 10) + " ms)";
}

/// Prints `to_string(status)`.
inline std::ostream& operator<<(std::ostream& out, Status status) {
  return out << to_string(status);
}
/// Prints `to_string(reason)`.
inline std::ostream& operator<<(std::ostream& out, Reason reason) {
  return out << to_string(reason);
}
/// Prints `to_string(result)`.
inline std::ostream& operator<<(std::ostream& out, const Result& result) {
  return out << to_string(result);
}

}  // namespace probekit
