#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

#include <probekit/detail/util/intrusive_list.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::monitoring {

/// A number of attempts, and how many of them run commands, which need processes too.
struct AttemptCounts {
  std::size_t all{0};
  std::size_t commands{0};
};

/// What a probe's attempt is expected to take up.
struct Demand {
  bool command{false};
  /// The target did not answer last time, so the attempt may well last its whole timeout.
  bool unanswered{false};
};

constexpr bool has_room(Demand demand, AttemptCounts used, AttemptCounts room) noexcept {
  return used.all < room.all && (!demand.command || used.commands < room.commands);
}

/// Something that a `WaitQueue` can hold.
struct Queued : ListNode {
  TimePoint due{};
  Demand demand{};
};

/// The probes that are due, and the rule for who gets room. Targets that answered last time go
/// first, and some room is always kept for them; the others take turns with what is left, and are
/// never shut out. Otherwise it is first come, first served.
class WaitQueue {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  [[nodiscard]] AttemptCounts running() const noexcept {
    const std::size_t commands = lane({true, false}).running + lane({true, true}).running;
    return {commands + lane({false, false}).running + lane({false, true}).running, commands};
  }

  void push(Queued& item) noexcept {
    lane(item.demand).waiting.push_back(item);
    ++size_;
  }

  void erase(Queued& item) noexcept {
    if (item.is_linked()) --size_;
    item.unlink();
  }

  void note_start(Demand demand) noexcept { ++lane(demand).running; }
  void note_end(Demand demand) noexcept { --lane(demand).running; }

  /// The probe whose turn it is, if there is room for any.
  [[nodiscard]] Queued* next(AttemptCounts room) const noexcept {
    Queued* best = nullptr;
    std::pair<bool, TimePoint> best_rank;
    for (const Demand demand : demands) {
      const Lane& candidates = lane(demand);
      if (candidates.waiting.empty() || !fits(demand, room)) continue;
      const std::size_t own_room = demand.command ? (std::min)(room.all, room.commands) : room.all;
      const bool yields = demand.unanswered && candidates.running >= least_unanswered(own_room);
      const std::pair rank{yields, candidates.waiting.front().due};
      if (best != nullptr && rank >= best_rank) continue;
      best = &candidates.waiting.front();
      best_rank = rank;
    }
    return best;
  }

  /// Visits those who have waited longest, one of each demand.
  template <std::invocable<const Queued&> Visit>
  void for_each_first(Visit visit) const {
    for (const Lane& each : lanes_) {
      if (!each.waiting.empty()) visit(each.waiting.front());
    }
  }

 private:
  struct Lane {
    IntrusiveList<Queued> waiting{};
    std::size_t running{0};
  };

  static constexpr std::array<Demand, 4> demands{
      {{false, false}, {false, true}, {true, false}, {true, true}}};

  static constexpr std::size_t most_unanswered(std::size_t room) noexcept {
    return room == 1 ? 1 : room - std::max<std::size_t>(room / 4, 1);
  }

  static constexpr std::size_t least_unanswered(std::size_t room) noexcept {
    return std::max<std::size_t>(room / 8, 1);
  }

  static constexpr std::size_t index_of(Demand demand) noexcept {
    return (demand.command ? 2U : 0U) + (demand.unanswered ? 1U : 0U);
  }

  [[nodiscard]] bool fits(Demand demand, AttemptCounts room) const noexcept {
    const std::size_t commands = lane({true, true}).running;
    const AttemptCounts unanswered{commands + lane({false, true}).running, commands};
    const AttemptCounts share{most_unanswered(room.all), most_unanswered(room.commands)};
    return has_room(demand, running(), room) &&
           (!demand.unanswered || has_room(demand, unanswered, share));
  }

  Lane& lane(Demand demand) noexcept { return lanes_[index_of(demand)]; }
  [[nodiscard]] const Lane& lane(Demand demand) const noexcept { return lanes_[index_of(demand)]; }

  std::array<Lane, demands.size()> lanes_{};
  std::size_t size_{0};
};

}  // namespace probekit::detail::monitoring
