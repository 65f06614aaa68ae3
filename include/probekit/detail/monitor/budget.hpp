#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

#include <probekit/detail/monitor/wait_queue.hpp>
#include <probekit/detail/os/linux/resource_usage.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::monitoring {

/// How many attempts the process has room for. It goes by what is free, not by what an attempt is
/// thought to cost, so the host's own use and other monitors are allowed for.
class Budget {
 public:
  /// As `MonitorOptions::max_in_flight`.
  explicit Budget(std::size_t cap) noexcept : cap_{cap} {}

  /// The room there is while `running` attempts are in flight. It measures only when they are many
  /// or room is short, so a quiet monitor makes no system call for it.
  AttemptCounts room(AttemptCounts running, TimePoint now) {
    if (cap_ == 0) return {unlimited, unlimited};
    const bool outdated = starts_until_measure_ == 0 || now >= measured_at_ + lifetime;
    if (outdated && running.all >= std::min(few, descriptor_room_)) {
      measure_descriptors(running.all, now);
    }
    if (running.commands > 0 && now >= processes_expire_at_) revise_processes(now);
    return {std::min(cap_, descriptor_room_), process_room_};
  }

  void note_start() noexcept { starts_until_measure_ -= starts_until_measure_ > 0 ? 1 : 0; }

  /// An attempt found no resources, while `others` were in flight.
  void note_shortage(bool of_command, AttemptCounts others, TimePoint now) noexcept {
    if (cap_ == 0) return;
    if (now >= measured_at_ + shortest_lifetime) measure_descriptors(others.all, now);
    if (!of_command || others.commands == 0) return;
    // A limit that we cannot read, or that others share. Our commands need room for children.
    safe_process_room_ = std::clamp<std::size_t>(others.commands / 2, 1, process_room_);
    fall_back(now);
  }

  /// A command that used to pass has failed. Beyond the room that was last known to be safe, that
  /// is taken for a shortage: a shell that cannot fork tells so only by its exit code.
  void note_new_failure(AttemptCounts others, TimePoint now) noexcept {
    if (process_room_ > safe_process_room_ && others.commands >= safe_process_room_) fall_back(now);
  }

  /// How often commands have run out of processes.
  [[nodiscard]] unsigned process_shortages() const noexcept { return process_shortages_; }

 private:
  static constexpr std::size_t few = 8;
  /// The host keeps this part of the descriptors that attempts could have.
  static constexpr std::size_t reserve_fraction = 8;
  static constexpr Duration lifetime = std::chrono::seconds{1};
  static constexpr Duration shortest_lifetime = std::chrono::milliseconds{10};
  static constexpr Duration process_lifetime = std::chrono::minutes{1};

  void measure_descriptors(std::size_t running, TimePoint now) noexcept {
    const auto [limit, open] = descriptor_usage();
    const std::size_t free = limit - std::min(open, limit);
    // An attempt that is still looking up a name holds no descriptor yet.
    const std::size_t usable = free + std::min(running, limit - free);
    descriptor_room_ = std::max<std::size_t>(usable - usable / reserve_fraction, 1);
    // An attempt may take several, so measure again well before the free ones could be gone.
    starts_until_measure_ = free / reserve_fraction + 1;
    measured_at_ = now;
  }

  void fall_back(TimePoint now) noexcept {
    process_room_ = safe_process_room_;
    processes_expire_at_ = now + process_lifetime;
    ++process_shortages_;
  }

  /// Half of the limit, since a command is often a shell and its child. Room that a shortage took
  /// comes back by doubling.
  void revise_processes(TimePoint now) {
    const std::size_t most = std::max<std::size_t>(process_limit() / 2, 1);
    process_room_ = process_room_ < most / 2 ? 2 * process_room_ : most;
    if (process_room_ == most) safe_process_room_ = unlimited;
    processes_expire_at_ = now + process_lifetime;
  }

  std::size_t cap_;
  std::size_t descriptor_room_{unlimited};
  std::size_t starts_until_measure_{0};
  TimePoint measured_at_{TimePoint::min()};
  std::size_t process_room_{unlimited};
  std::size_t safe_process_room_{unlimited};
  TimePoint processes_expire_at_{TimePoint::min()};
  unsigned process_shortages_{0};
};

}  // namespace probekit::detail::monitoring
