#pragma once

// The connection phase of MySQL's protocol. The greeting decides the verdict. The rest is there
// because a handshake that is broken off counts toward `max_connect_errors`, and a refused login
// does not.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/database/wording.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/duration.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::mysql::inline PROBEKIT_ASIO_NAMESPACE {

inline constexpr std::size_t header_size = 4;
inline constexpr std::size_t max_payload = 4'096;
/// An account may name several ways to log in, and the server asks for each in turn.
inline constexpr int max_auth_switches = 8;

/// The start of an error packet with the code 3159.
inline constexpr std::string_view secure_transport_required = "\xFF\x57\x0C";

inline std::size_t little_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) {
    value = value << 8U | static_cast<unsigned char>(bytes[i]);
  }
  return value;
}

/// Ours are all under 256 bytes.
inline std::string packet(std::size_t sequence, std::string_view payload) {
  const std::string header{static_cast<char>(payload.size()), 0, 0, static_cast<char>(sequence)};
  return concat({header, payload});
}

/// A HandshakeResponse41 with no password. The account is our own, because a real one could be
/// locked for so many failed logins.
inline std::string login_packet() {
  using namespace std::string_view_literals;
  // LONG_PASSWORD, PROTOCOL_41, SECURE_CONNECTION and PLUGIN_AUTH.
  constexpr auto capabilities = "\x01\x82\x08\0"sv;
  constexpr auto packets_of_16_mib = "\0\0\0\x01"sv;
  constexpr auto utf8 = "!"sv;
  return packet(1, concat({capabilities, packets_of_16_mib, utf8, std::string(23, '\0'),
                           "probekit\0"sv, "\0"sv, "mysql_native_password\0"sv}));
}

/// The server's version, if `payload` is a HandshakeV10.
inline std::optional<std::string_view> version_in(std::string_view payload) {
  const std::size_t end = payload.find('\0');
  if (!payload.starts_with('\x0A') || end == std::string_view::npos) return std::nullopt;
  // A connection id and eight bytes of the challenge, then a zero and the capabilities.
  const std::string_view rest = payload.substr(end + 1);
  if (rest.size() < 15 || rest[12] != '\0') return std::nullopt;
  return payload.substr(1, end - 1);
}

class Exchange;

struct Plan {
  database::Wording wording{};

  Exchange operator()() const;
};

/// The conversation of `MySql`.
class Exchange {
 public:
  explicit Exchange(const Plan& plan) noexcept : plan_(&plan) {}

  NetworkStep on_connected(const NetworkEvent& event) {
    connected_ = true;
    NetworkStep step = NetworkStep::read();
    step.timer = std::min<Duration>(event.time_left / 2, std::chrono::seconds{1});
    return step;
  }

  /// The greeting is late. A server that wakes after we have gone must still find a login.
  NetworkStep on_timer(const NetworkEvent& /*event*/) { return send(login_once()); }

  NetworkStep on_data(const NetworkEvent& event) {
    if (leaving_) return NetworkStep::read();
    input_ += event.bytes;
    std::string output;
    while (input_.size() >= header_size && !leaving_) {
      const std::string_view input = input_;
      const std::size_t size = little_endian(input.substr(0, 3));
      const std::size_t sequence = little_endian(input.substr(3, 1));
      // Some servers number a first error 1.
      if (size == 0 || size > max_payload || (!version_ && sequence > 1)) return give_up();
      if (input.size() < header_size + size) break;
      const std::string_view payload = input.substr(header_size, size);
      NetworkStep step = version_ ? on_login_answer(sequence, payload) : on_greeting(payload);
      if (step.action == NetworkStep::Action::finish) return step;
      output += step.bytes;
      input_.erase(0, header_size + size);
    }
    return send(std::move(output));
  }

  NetworkStep on_sent(const NetworkEvent& /*event*/) const {
    return leaving_ ? pass() : NetworkStep::read();
  }

  NetworkStep on_closed(const NetworkEvent& event) const {
    if (!connected_) return NetworkStep::read();
    return version_ ? pass() : plan_->wording.missing("a greeting", event);
  }

  NetworkStep on_deadline(const NetworkEvent& event) const { return on_closed(event); }

 private:
  /// No verdict waits for what we send.
  static NetworkStep send(std::string bytes) {
    return bytes.empty() ? NetworkStep::read() : NetworkStep::acknowledge(std::move(bytes));
  }

  NetworkStep pass() const {
    return NetworkStep::finish({.status = Status::success, .output = version_.value_or("")});
  }

  /// MariaDB 11 counts this refusal as an unfinished handshake.
  NetworkStep warn_of_clear_text() const {
    NetworkStep step = pass();
    step.result.status = Status::warning;
    step.result.reason = Reason::tls;
    step.result.message =
        "the server refuses logins without TLS (error 3159), and may block this host for them";
    return step;
  }

  NetworkStep give_up() const { return version_ ? pass() : plan_->wording.unexpected(input_); }

  std::string login_once() { return std::exchange(login_sent_, true) ? "" : login_packet(); }

  NetworkStep on_greeting(std::string_view payload) {
    if (payload.starts_with('\xFF') && payload.size() >= 3) return on_error(payload.substr(1));
    version_ = version_in(payload);
    return version_ ? send(login_once()) : give_up();
  }

  NetworkStep on_error(std::string_view error) const {
    const std::size_t code = little_endian(error.substr(0, 2));
    std::string_view text = error.substr(2);
    if (text.starts_with('#') && text.size() >= 6) text.remove_prefix(6);  // The SQLSTATE.
    const std::string number = std::to_string(code);
    Result result = Result::failure(
        Reason::not_serving, plan_->wording.said(number, concat({text, " (error ", number, ")"})));
    result.code = static_cast<int>(code);
    return NetworkStep::finish(std::move(result));
  }

  NetworkStep on_login_answer(std::size_t sequence, std::string_view payload) {
    if (payload.starts_with('\0')) {
      leaving_ = true;
      return send(packet(0, "\x01"));  // COM_QUIT
    }
    if (payload.starts_with(secure_transport_required)) return warn_of_clear_text();
    if (!payload.starts_with('\xFE') || ++switches_ > max_auth_switches) return pass();
    // An empty answer means no password, except to ed25519, which calls it a broken handshake.
    const bool wants_signature = payload.substr(1).starts_with("client_ed25519");
    return send(packet(sequence + 1, std::string(wants_signature ? 64 : 0, '\0')));
  }

  const Plan* plan_;
  std::string input_;
  /// Set once the server has greeted us.
  std::optional<std::string> version_;
  int switches_ = 0;
  bool connected_ = false;
  bool login_sent_ = false;
  bool leaving_ = false;
};

inline Exchange Plan::operator()() const { return Exchange{*this}; }

struct Protocol {
  int default_port() const noexcept { return 3306; }

  Expected<Plan, Result> prepare(const Setup& /*setup*/, const NetworkDestination& to) const {
    return Plan{{.server = to.name, .protocol = "MySQL"}};
  }
};

}  // namespace probekit::detail::mysql::inline PROBEKIT_ASIO_NAMESPACE
