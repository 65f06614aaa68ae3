#pragma once

// What belongs to the program as a process, and so not to the library.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "options.hpp"

namespace agent {

/// Undoes what a parent can leave us with: closed standard descriptors, whose numbers sockets would
/// take; blocked signals; an ignored SIGCHLD, which loses exit statuses. A closed pipe becomes an
/// error instead of a signal, so that we clean up after it. The soft limit on descriptors is
/// raised to the hard one.
void prepare_process();

/// The soft limit on descriptors that we were started with, which is what our children get.
std::uint64_t original_descriptor_limit();

/// The signals that ask us to stop. SIGHUP is not among them under `nohup`.
std::vector<int> stop_signals();

void ignore_signals(const std::set<int>& signals);

/// If we are process 1, forks. The parent passes on the stop signals and `more_signals`, and reaps
/// orphans until the child has ended, and returns its status; the child, whose own children so stay
/// its own, returns nothing.
std::optional<int> serve_as_init(const std::set<int>& more_signals);

/// Thrown to unwind after a stop signal: destroying the event loop kills and reaps what it started.
struct Interrupted {
  int signal = 0;
};

/// Ends the process as `signal` would have, so that a shell sees the interruption.
[[noreturn]] void die_of(int signal);

/// Becomes `command`. If it cannot, it says why and returns a shell's status: 126 or 127.
int become(std::vector<std::string> command, const pk::Variables& variables);

}  // namespace agent
