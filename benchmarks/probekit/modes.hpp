#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace bench {

/// Long enough that a crowded machine fails no probe.
inline constexpr std::chrono::seconds timeout{5};

/// The server listens on this many ports from the first, for the modes that use a monitor.
inline constexpr std::size_t port_count = 256;

/// Rounds of probes through reused `Prober`s, as floor.c describes. False for an unknown kind.
bool probe(std::string_view kind, int first_port);

// Each of these prints one JSON object.

/// CPU time and lateness of attempts, over `length` of steady running that follows the adding.
void schedule(int first_port, std::size_t targets, std::chrono::milliseconds period,
              std::chrono::seconds length);

/// Memory and wake-ups of a monitor whose probes have each run once and are not due for an hour.
void idle(const std::string& address, int port);

/// The time to remove a target and add another, in a small monitor and a large one, and the
/// slowest add while the large one grew. It opens no connection.
void churn(int first_port);

}  // namespace bench
