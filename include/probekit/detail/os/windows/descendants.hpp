#pragma once

// All that a contained command has started. Its job does what a subreaper does elsewhere, so the
// job's number stands for the subreaper's id.

#include <chrono>

#include <probekit/detail/os/windows/job.hpp>
#include <probekit/detail/os/windows/process_table.hpp>

namespace probekit::detail {

/// What a test's service asks of its job, and learns of it.
struct Containment {
  /// These three are for the host's death, at which Windows ends a job at once.
  int stop_signal = 0;
  std::chrono::nanoseconds grace{};
  int held = -1;
  /// Set by the start.
  int subreaper = 0;
};

inline bool descends_from(ProcessId pid, int job) {
  return Job::open(job).holds(static_cast<DWORD>(pid));
}

inline bool pause_descendants(int job) {
  return suspend_processes([opened = Job::open(job)](DWORD pid) { return opened.holds(pid); });
}

inline void resume_descendants(int job) {
  resume_processes([opened = Job::open(job)](DWORD pid) { return opened.holds(pid); });
}

}  // namespace probekit::detail
