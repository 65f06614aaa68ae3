#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include <probekit/detail/monitor/wait_queue.hpp>
#include <probekit/detail/os/processes.hpp>
#include <probekit/detail/os/resource_usage.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::monitoring {

/// How many attempts there are descriptors for. It goes by what is free, so the host's own
/// use and other monitors are allowed for. Kept connections have the room that attempts leave.
class DescriptorBudget {
 public:
  explicit DescriptorBudget(const std::atomic<std::size_t>& kept) noexcept : kept_{&kept} {}

  /// It measures only when connections are many or room is short, so a quiet monitor makes no
  /// system call for it.
  AttemptCounts room(AttemptCounts running, TimePoint now) noexcept {
    const bool outdated = starts_until_measure_ == 0 || now >= measured_at_ + lifetime;
    if (outdated && (running.all + *kept_ >= few || room_ < few * per_command)) {
      measure(running, now);
    }
    return {room_ - (std::min)(room_, (per_command - 1) * running.commands), command_room_};
  }

  /// How many kept connections must be closed.
  std::size_t surplus(AttemptCounts running, TimePoint now) noexcept {
    if (*kept_ == 0) return 0;
    const std::size_t wanted = running.all + *kept_;
    return wanted - (std::min)(wanted, room(running, now).all);
  }

  void note_start() noexcept { starts_until_measure_ -= starts_until_measure_ > 0 ? 1 : 0; }

  /// Whether it was descriptors that an attempt could not get.
  bool explains_shortage(AttemptCounts others, TimePoint now) noexcept {
    if (now >= measured_at_ + shortest_lifetime) measure(others, now);
    return free_ < few;
  }

 private:
  static constexpr std::size_t few = 8;
  static constexpr std::size_t pipes_per_command = 2;
  static constexpr std::size_t per_command = pipes_per_command + descriptors_to_watch_a_process;
  /// The host keeps this part of the descriptors that it has not taken.
  static constexpr std::size_t reserve_fraction = 8;
  static constexpr Duration lifetime = std::chrono::seconds{1};
  static constexpr Duration shortest_lifetime = std::chrono::milliseconds{10};

  static std::size_t less_reserve(std::size_t count) noexcept {
    return count - count / reserve_fraction;
  }

  void measure(AttemptCounts running, TimePoint now) noexcept {
    const auto [limit, open] = descriptor_usage();
    free_ = limit - (std::min)(open, limit);
    // A new command is not watched yet, and an attempt that is looking up a name has nothing.
    const std::size_t usable =
        free_ + (std::min)(running.all + running.commands + *kept_, limit - free_);
    room_ = less_reserve(usable);
    command_room_ =
        less_reserve(free_ + *kept_ + pipes_per_command * running.commands) / per_command;
    // An attempt may take several, so measure again well before the free ones could be gone.
    starts_until_measure_ = free_ / reserve_fraction + 1;
    measured_at_ = now;
  }

  const std::atomic<std::size_t>* kept_;
  std::size_t room_{unlimited};
  std::size_t command_room_{unlimited};
  std::size_t free_{unlimited};
  std::size_t starts_until_measure_{0};
  TimePoint measured_at_{(TimePoint::min)()};
};

/// How many commands a monitor may run at once. It begins at half of the limit that can be read,
/// since a command is often a shell and its child, and is corrected by what happens.
class ProcessBudget {
 public:
  std::size_t room(std::size_t running, TimePoint now) {
    if (running > 0 && now >= read_limit_at_) {
      most_ = std::max<std::size_t>(process_limit() / 2, 1);
      read_limit_at_ = now + limit_lifetime;
    }
    if (learned_ < most_ && 2 * running >= learned_ && now >= grow_at_) {
      if (has_spare_processes((std::max)(running, needed_by_one))) learned_ += learned_ / 8 + 1;
      grow_at_ = now + growth_interval;
    }
    return (std::min)(most_, learned_);
  }

  /// How often the room has been cut.
  [[nodiscard]] std::uint32_t cuts() const noexcept { return cuts_; }

  /// Processes ran out while `others` were running.
  void cut(std::size_t others, TimePoint now) noexcept {
    learned_ = std::clamp<std::size_t>(others * 3 / 4, 1, learned_);
    grow_at_ = now + growth_interval;
    ++cuts_;
  }

  /// Whether so many commands could have used up the processes.
  [[nodiscard]] bool is_tight(std::size_t running) const noexcept {
    return running * needed_by_one > (std::min)(most_, learned_);
  }

  [[nodiscard]] static bool is_exhausted() noexcept { return !has_spare_processes(needed_by_one); }

 private:
  /// A shell and a long pipeline.
  static constexpr std::size_t needed_by_one = 6;
  static constexpr Duration limit_lifetime = std::chrono::minutes{1};
  static constexpr Duration growth_interval = std::chrono::seconds{1};

  std::size_t most_{unlimited};
  std::size_t learned_{unlimited};
  TimePoint read_limit_at_{(TimePoint::min)()};
  TimePoint grow_at_{};
  std::uint32_t cuts_{0};
};

}  // namespace probekit::detail::monitoring
