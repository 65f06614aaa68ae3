#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <probekit/detail/health/request_reader.hpp>
#include <probekit/detail/health/response.hpp>
#include <probekit/detail/health/routes.hpp>
#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/pollable.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/health_options.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

/// After the reply, this much more of a request is read and dropped before hanging up.
inline constexpr std::size_t max_discarded_bytes = std::size_t{1} << 20U;

/// One client: it gets one reply. The listener does its waiting.
class Connection {
 public:
  /// What to wait for; nothing once it is over.
  using Need = std::optional<Pollable::Event>;

  Connection(const Executor& executor, Descriptor socket, const HealthServerOptions& options)
      : socket_(std::move(socket)),
        timer_(executor),
        request_(options.max_request_size),
        idle_timeout_(options.idle_timeout),
        last_byte_(timer_.now()),
        last_progress_(last_byte_),
        end_(later(last_byte_, options.total_timeout)) {}

  Pollable& socket() noexcept { return socket_; }
  Timer& timer() noexcept { return timer_; }

  TimePoint deadline() const noexcept { return (std::min)(end_, later(last_byte_, idle_timeout_)); }

  /// When it was accepted, or its reply last moved on. Dribbling a request is no progress.
  TimePoint last_progress() const noexcept { return last_progress_; }

  /// Reads once, and takes at most `steps` steps of the reply, so that no client keeps the executor
  /// to itself.
  Need advance(Site& site, std::size_t steps) {
    if (phase_ == Phase::replying) return send(steps);
    std::array<char, 4096> buffer{};
    const std::ptrdiff_t size = receive_some(socket_.get(), buffer);
    if (size < 0 && would_block()) return Pollable::readable;
    if (size <= 0) return std::nullopt;
    last_byte_ = timer_.now();
    const std::string_view bytes{buffer.data(), static_cast<std::size_t>(size)};
    return phase_ == Phase::reading ? read(site, bytes, steps) : discard(bytes);
  }

 private:
  // Closing with unread bytes would reset the connection, and could destroy the reply on its way.
  // So we end our direction, and discard until the client ends its own.
  enum class Phase : std::uint8_t { reading, replying, discarding };

  Need read(Site& site, std::string_view bytes, std::size_t steps) {
    if (request_.feed(bytes) == RequestReader::State::reading) return Pollable::readable;
    response_.emplace(reply_to(site, request_), request_.method());
    phase_ = Phase::replying;
    return send(steps);
  }

  // Out of steps, it waits for a socket that is writable already, which gives the loop a turn.
  Need send(std::size_t steps) {
    for (; steps > 0 && !response_->done(); --steps) {
      if (const std::string_view bytes = response_->next(); !bytes.empty()) {
        reset_on_close(response_->ends_by_closing());
        const std::ptrdiff_t size = send_some(socket_.get(), bytes);
        if (size < 0) return would_block() ? Need{Pollable::writable} : std::nullopt;
        response_->consume(static_cast<std::size_t>(size));
      }
      last_byte_ = last_progress_ = timer_.now();
    }
    if (!response_->done()) return Pollable::writable;
    response_.reset();
    reset_on_close(false);
    shut_down_sending(socket_.get());
    phase_ = Phase::discarding;
    return Pollable::readable;
  }

  // A body without a length that is cut short must not pass for a whole one.
  void reset_on_close(bool on) noexcept {
    if (std::exchange(resets_on_close_, on) != on) reset_at_close(socket_.get(), on);
  }

  Need discard(std::string_view bytes) noexcept {
    discarded_ += bytes.size();
    return discarded_ <= max_discarded_bytes ? Need{Pollable::readable} : std::nullopt;
  }

  Pollable socket_;
  Timer timer_;
  RequestReader request_;
  Duration idle_timeout_;
  TimePoint last_byte_;
  TimePoint last_progress_;
  TimePoint end_;
  std::optional<Response> response_;
  std::size_t discarded_ = 0;
  Phase phase_ = Phase::reading;
  bool resets_on_close_ = false;
};

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
