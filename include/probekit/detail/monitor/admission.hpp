#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <probekit/detail/monitor/budget.hpp>
#include <probekit/detail/monitor/entry.hpp>
#include <probekit/detail/monitor/wait_queue.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// What is to become of a try's result.
enum class Crowding : std::uint8_t {
  none,       // It stands.
  suspected,  // Our other attempts may have caused it: try once more.
  certain,    // They had taken what it needed: wait for room.
};

/// How many attempts there is room for, and whether one failed for lack of it.
class Admission {
 public:
  /// As `MonitorOptions::max_in_flight`.
  explicit Admission(std::size_t cap) noexcept : cap_{cap} {}

  AttemptCounts room(AttemptCounts running, TimePoint now) {
    if (cap_ == 0) return {unlimited, unlimited};
    const AttemptCounts fit = descriptors_.room(running, now);
    const std::size_t commands = std::min(fit.commands, processes_.room(running.commands, now));
    return {std::clamp<std::size_t>(fit.all, 1, cap_), std::max<std::size_t>(commands, 1)};
  }

  void note_try(RunningAttempt& attempt) noexcept {
    descriptors_.note_start();
    attempt.process_cuts_before = processes_.cuts();
  }

  /// `running` includes `attempt`.
  Crowding judge(const RunningAttempt& attempt, const Result& result, AttemptCounts running,
                 TimePoint now) {
    if (cap_ == 0) return Crowding::none;
    const bool command = attempt.demand.command;
    const AttemptCounts others{running.all - 1, running.commands - (command ? 1 : 0)};
    // One burst of failures makes one cut.
    const bool overtaken_by_cut = command && processes_.cuts() != attempt.process_cuts_before;
    if (result.reason == Reason::out_of_resources) {
      if (overtaken_by_cut) return Crowding::certain;
      if (!descriptors_.explains_shortage(others, now) && command && others.commands > 0) {
        processes_.cut(others.commands, now);
      }
      return has_room(attempt.demand, others, room(others, now)) ? Crowding::none
                                                                 : Crowding::certain;
    }
    // A shell that cannot fork tells so only by its exit code.
    if (!command || result.reason != Reason::exit_code) return Crowding::none;
    if (overtaken_by_cut) return Crowding::certain;
    if (others.commands == 0) return Crowding::none;
    if (ProcessBudget::is_exhausted()) {
      processes_.cut(others.commands, now);
      return Crowding::certain;
    }
    const bool is_news = attempt.tries == 1 && attempt.probe->last.reason != Reason::exit_code;
    return is_news && processes_.is_tight(running.commands) ? Crowding::suspected : Crowding::none;
  }

 private:
  std::size_t cap_;
  DescriptorBudget descriptors_;
  ProcessBudget processes_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
