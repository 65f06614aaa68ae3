#pragma once

#include <cstdint>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

enum class ConnectionPhase : std::uint8_t { idle, handshaking, awaiting_reply, reading };

/// Adds up where the time of an attempt's connections goes.
class PhaseTimer {
 public:
  [[nodiscard]] ConnectionPhase phase() const noexcept { return phase_; }
  [[nodiscard]] Timings& timings() noexcept { return timings_; }

  void enter(ConnectionPhase next, TimePoint now) noexcept {
    using enum ConnectionPhase;
    if (phase_ == handshaking) timings_.tls += now - since_;
    if (phase_ == awaiting_reply && next == reading) timings_.first_byte += now - since_;
    phase_ = next;
    since_ = now;
  }

 private:
  Timings timings_;
  TimePoint since_;
  ConnectionPhase phase_ = ConnectionPhase::idle;
};

}  // namespace probekit::detail
