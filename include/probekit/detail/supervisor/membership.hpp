#pragma once

// What passes between a group and the supervision of one member.

#include <cstdint>

namespace probekit::detail {

/// How a member is supervised differently from a workload on its own.
struct Membership {
  /// `RestartAction::restart_all` ends the supervision, for the group to act on.
  bool in_group = false;
  /// Exit code 0 is final, and it is never ready.
  bool init = false;
  /// How often it has been restarted before this supervision began.
  std::uint64_t restarts = 0;
};

/// What others may wait for. See `Until`.
struct MemberState {
  bool attempted = false;
  /// False again once its termination begins.
  bool started = false;
  bool ready = false;
};

/// When the stop signal follows preStop.
enum class SignalTurn : std::uint8_t {
  at_once,
  when_told,  // Or when the grace period ends.
};

}  // namespace probekit::detail
