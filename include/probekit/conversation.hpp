#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/socket_options.hpp>

// What a protocol is written with. Include network.hpp for the strategy that runs one.

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A server to connect to, with `$(VAR)` expanded and the port found.
struct NetworkDestination {
  /// A name or an IP address, without brackets. With a Unix socket it only names the server.
  std::string host{};
  /// Zero for a Unix socket that was given no port.
  std::uint16_t port = 0;
  /// Filled if the connection begins with a TLS handshake. A dial without it is refused if the
  /// strategy's own `tls` is filled.
  TlsSlot tls{};
  /// What messages call it, such as `db:5432` or `$(HOST):5432`. In a `NetworkStep`, give one only
  /// to hide a host that is not the prepared one.
  std::string name{};
};

/// What a conversation is told. The views last only for the call.
struct NetworkEvent {
  /// For `on_data` and `on_idle`: what has come, after any decryption.
  std::string_view bytes{};
  /// For `on_connected`: whether the connection is in TLS.
  bool encrypted = false;
  /// For `on_connected`: the protocol that ALPN chose, if any.
  std::string_view alpn{};
  /// For `on_closed` and `on_deadline`: what went wrong, with the bare cause as its message. It is
  /// unknown if the trouble is our own. None if the server closed in good order.
  std::optional<Result> fault{};
  /// The time, on the clock of `Timer`.
  TimePoint now{};
  /// The attempt's timeout, or `no_deadline`.
  Duration timeout = no_deadline;
  /// What is left of it, or `no_deadline`.
  Duration time_left = no_deadline;
  /// Whether `NetworkStep::keep` can keep a connection of this attempt. If not, it only finishes.
  bool may_keep = false;
  /// Whether anybody would hear of a change after `NetworkStep::watch`.
  bool may_watch = false;
};

/// What a conversation wants done next. Make one with the static functions.
struct NetworkStep {
  /// The kinds of step, each named after the function that makes it. A test can compare them.
  enum class Action : std::uint8_t {
    read,       ///< Wait for the next event.
    send,       ///< Send `bytes`. `acknowledge` makes this too.
    start_tls,  ///< Make a handshake on this connection.
    dial,       ///< Make a new connection.
    close,      ///< Close the connection, but go on with the attempt.
    finish,     ///< End the attempt with `result`.
    keep,       ///< End it, and keep the connection after a pass.
    watch,      ///< End it, and keep the connection to hear of changes.
  };

  Action action = Action::read;                     ///< What to do.
  std::string bytes{};                              ///< For `send`, `keep` and `watch`.
  TlsSlot tls{};                                    ///< For `start_tls`.
  std::string alpn{};                               ///< For `start_tls` and `dial`.
  std::optional<NetworkDestination> destination{};  ///< For `dial`.
  Result result{};                                  ///< For `finish`, `keep` and `watch`.
  /// With any step: call `on_timer` after this long, in place of any earlier such wish.
  std::optional<Duration> timer{};
  /// For `send`: whether the server waits for these bytes. If so, it is not charged for any time
  /// that a slow `Monitor` took to send them.
  bool awaited = true;

  /// Waits for the next event. From `on_start`, `on_closed` and `on_deadline`, it does what would
  /// be done without that function.
  static NetworkStep read() { return {}; }

  /// Sends `data`, and waits for the next event.
  static NetworkStep send(std::string data) {
    return {.action = Action::send, .bytes = std::move(data)};
  }

  /// As `send`, for bytes that the server does not wait for, such as an acknowledgement.
  static NetworkStep acknowledge(std::string data) {
    return {.action = Action::send, .bytes = std::move(data), .awaited = false};
  }

  /// Makes a TLS handshake on a clear-text connection, after which `on_connected` is called again.
  /// `protocols` are offered by ALPN, separated by commas.
  static NetworkStep start_tls(TlsSlot settings, std::string_view protocols = {}) {
    return {
        .action = Action::start_tls, .tls = std::move(settings), .alpn = std::string{protocols}};
  }

  /// Closes any connection and makes a new one, by default to the prepared destination.
  /// `protocols` are as for `start_tls`.
  static NetworkStep dial(std::optional<NetworkDestination> to = {},
                          std::string_view protocols = {}) {
    return {.action = Action::dial, .alpn = std::string{protocols}, .destination = std::move(to)};
  }

  /// Closes any connection, and waits for the timer or the deadline.
  static NetworkStep close() { return {.action = Action::close}; }

  /// Closes any connection and gives the result, whose timings are filled in.
  static NetworkStep finish(Result verdict) {
    return {.action = Action::finish, .result = std::move(verdict)};
  }

  /// As `finish`, but after a pass it sends `data` and keeps the connection, if
  /// `SocketOptions::keep_alive` allows. Return it only if no more of a reply is to come. The
  /// conversation stays with the connection, and the next attempt begins with its `on_reused`.
  static NetworkStep keep(Result verdict, std::string data = {}) {
    return {.action = Action::keep, .bytes = std::move(data), .result = std::move(verdict)};
  }

  /// As `keep`, after a failure too, for a connection on which the server announces changes. From
  /// `on_idle` it reports one: a `Monitor` makes an attempt at once, whose result is `verdict`.
  static NetworkStep watch(Result verdict, std::string data = {}) {
    return {.action = Action::watch, .bytes = std::move(data), .result = std::move(verdict)};
  }
};

/// Our side of a protocol. It has no socket and no clock: it is told of each event, and
/// returns the next step. `on_connected` comes once any TLS handshake is over, and `on_data` as
/// bytes arrive, in pieces of any size.
///
/// These members have the same signature, and are optional:
/// - `on_start` comes first. By default the prepared destination is dialled.
/// - `on_sent` comes when all that was to be sent has been written.
/// - `on_closed` comes when a connection could not be made, or has ended. By default that fails.
/// - `on_timer` comes when `NetworkStep::timer` has passed.
/// - `on_deadline` may `finish` with its own verdict. By default it is a timeout.
/// - `on_reused` comes first in an attempt on a kept connection. `NetworkStep::keep` needs it.
/// - `on_idle` comes with bytes that arrive between attempts. By default the connection is closed.
template <class C>
concept Conversation = requires(C& conversation, const NetworkEvent& event) {
  { conversation.on_connected(event) } -> std::same_as<NetworkStep>;
  { conversation.on_data(event) } -> std::same_as<NetworkStep>;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
