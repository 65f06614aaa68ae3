#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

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
  /// `cap` is `MonitorOptions::max_in_flight`, and `kept` counts the idle connections.
  Admission(std::size_t cap, const std::atomic<std::size_t>& kept) noexcept
      : cap_{cap}, descriptors_{kept} {}

  AttemptCounts room(AttemptCounts running, TimePoint now) {
    if (cap_ == 0) return {unlimited, unlimited};
    const AttemptCounts fit = descriptors_.room(running, now);
    const std::size_t commands = (std::min)(fit.commands, processes_.room(running.commands, now));
    return {std::clamp<std::size_t>(fit.all, 1, cap_), std::max<std::size_t>(commands, 1)};
  }

  /// How many idle connections must yield to a try that is about to start, and that `running`
  /// includes.
  std::size_t connections_to_close(AttemptCounts running, TimePoint now) noexcept {
    const std::size_t surplus = descriptors_.surplus(running, now);
    return (std::max)(surplus, std::exchange(ran_short_, false) ? closed_after_shortage : 0);
  }

  void note_try(RunningAttempt& attempt) noexcept {
    descriptors_.note_start();
    attempt.process_cuts_before = processes_.cuts();
  }

  /// `running` includes `attempt`.
  Crowding judge(const RunningAttempt& attempt, const Result& result, AttemptCounts running,
                 TimePoint now) {
    ran_short_ = ran_short_ || result.reason == Reason::out_of_resources;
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
  /// Whatever ran out, idle connections hold some of it: descriptors, ports or memory.
  static constexpr std::size_t closed_after_shortage = 8;

  std::size_t cap_;
  DescriptorBudget descriptors_;
  ProcessBudget processes_;
  bool ran_short_{false};
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
