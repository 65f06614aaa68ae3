#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include <probekit/detail/os/posix/owner_process.hpp>
#include <probekit/detail/os/posix/process.hpp>
#include <probekit/detail/os/processes.hpp>

namespace probekit::detail {

/// Kills what is left in the sessions that a context's commands lead. No system call does that,
/// so the members must be sought. A leader stays unreaped until it has been removed from here,
/// which keeps its session's id from passing to a stranger. Safe from any thread.
class SessionKiller {
 public:
  bool belongs_to_this_process() const noexcept { return owner_.is_this_process(); }

  /// Call this just after the start, which has freed the descriptors that it takes.
  void add(ProcessId leader) {
    const std::lock_guard lock{mutex_};
    table_.open();
    sessions_.insert_or_assign(leader, Session{.started = Clock::now()});
  }

  void remove(ProcessId leader) noexcept {
    const std::lock_guard lock{mutex_};
    sessions_.erase(leader);
  }

  /// Kills the session of a leader that has exited or been killed. False if that has to wait for
  /// a scan of all processes, which all who wait will share: ask again soon.
  bool try_kill(ProcessId leader) noexcept {
    const std::lock_guard lock{mutex_};
    if (needs_scan(leader) && Clock::now() >= next_step_) step();
    return !needs_scan(leader);
  }

  void kill_now(ProcessId leader) noexcept {
    const std::lock_guard lock{mutex_};
    while (needs_scan(leader)) step();
  }

  /// For the end of the context. The first `kill_now` then scans for all.
  void kill_all_groups() noexcept {
    const std::lock_guard lock{mutex_};
    for (auto& [leader, session] : sessions_) {
      if (session.state != State::running || !is_our_child(leader)) continue;
      kill_group(leader);
      session.state = State::awaiting_scan;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  enum class State : std::uint8_t { running, awaiting_scan, in_scan, killed };
  struct Session {
    Clock::time_point started{};
    State state = State::running;
  };
  struct Scan {
    int pass = 0;
    ProcessId newest_at_start = 0;
    bool found_any = false;
  };

  /// Too short for process ids to go all the way round.
  static constexpr std::chrono::seconds young{1};
  /// Asking about more ids than this costs as much as a scan.
  static constexpr int most_recent_ids = 512;
  /// Scans take a twentieth of the time, after a burst of them, and are never further apart
  /// than `longest_pause`.
  static constexpr int pause_factor = 20;
  static constexpr std::chrono::milliseconds longest_pause{250};
  /// A scan that has much to kill gives the event loop a turn now and then.
  static constexpr int kills_in_a_step = 100;
  static constexpr std::chrono::milliseconds pause_between_steps{5};
  static constexpr int most_passes = 4;
  static constexpr int most_newborn_ids = 16'384;

  /// The members of a young session have ids just above its leader's, and need no scan. For most
  /// probes there are no such ids at all.
  bool needs_scan(ProcessId leader) noexcept {
    const auto found = sessions_.find(leader);
    if (found == sessions_.end()) return false;
    Session& session = found->second;
    if (session.state == State::running) {
      const auto kill_member = [leader](ProcessId pid) {
        if (session_of(pid) == leader) kill_session_member(pid, leader);
      };
      const bool done = Clock::now() - session.started < young &&
                        table_.for_each_since(leader, most_recent_ids, kill_member);
      session.state = done ? State::killed : State::awaiting_scan;
    }
    return session.state != State::killed;
  }

  /// Begins a scan or goes on with one.
  void step() noexcept {
    const Clock::time_point began = Clock::now();
    if (!scan_) {
      table_.open();
      change_all(State::awaiting_scan, State::in_scan);
      begin_pass(0);
    }
    const bool finished = kill_some();
    const Clock::time_point now = Clock::now();
    next_scan_ = std::min(std::max(next_scan_, now - longest_pause) + pause_factor * (now - began),
                          now + longest_pause);
    next_step_ = finished ? next_scan_ : now + pause_between_steps;
    if (!finished) return;
    scan_.reset();
    change_all(State::in_scan, State::killed);
  }

  void begin_pass(int pass) noexcept {
    scan_ = Scan{.pass = pass, .newest_at_start = table_.newest()};
    table_.rewind();
  }

  /// True if the scan is finished.
  bool kill_some() noexcept {
    int kills = 0;
    const auto visit = [&](ProcessId pid) {
      const auto found = sessions_.find(session_of(pid));
      if (found == sessions_.end() || found->second.state != State::in_scan) return;
      // If the host has reaped the leader, the id may be another's by now.
      if (pid == found->first || !is_our_child(found->first)) return;
      kill_session_member(pid, found->first);
      scan_->found_any = true;
      ++kills;
    };
    while (kills < kills_in_a_step) {
      if (table_.visit_next(visit)) continue;
      // A killed process forks no more, so what the listing missed was born while it was read.
      const bool complete = table_.for_each_since(scan_->newest_at_start, most_newborn_ids, visit);
      // A second pass finds a child that had its id, but was not listed yet, when the first began.
      const bool sure = complete && (!scan_->found_any || scan_->pass > 0);
      if (sure || scan_->pass + 1 == most_passes) return true;
      begin_pass(scan_->pass + 1);
    }
    return false;
  }

  void change_all(State from, State to) noexcept {
    for (auto& [leader, session] : sessions_) {
      if (session.state == from) session.state = to;
    }
  }

  OwnerProcess owner_;
  std::mutex mutex_;  // Guards all that follows.
  ProcessTable table_;
  std::map<ProcessId, Session> sessions_;
  std::optional<Scan> scan_;
  Clock::time_point next_scan_;
  Clock::time_point next_step_;
};

}  // namespace probekit::detail
