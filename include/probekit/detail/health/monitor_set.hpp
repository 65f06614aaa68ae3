#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/metrics/series.hpp>
#include <probekit/detail/monitor/view.hpp>
#include <probekit/monitor.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

/// A monitor's lock is held for at most this many snapshots at a time.
inline constexpr std::size_t targets_per_page = 64;

/// The monitors that a server reports, numbered in the order they joined. Safe from any thread. Its
/// lock is never held while a monitor is read, so checks and callbacks may add and remove.
class MonitorSet {
 public:
  using Number = std::uint64_t;

  struct Member {
    Number number;
    monitoring::View view;
  };

  /// Where a walk over all targets goes on. It stays valid whatever is added or removed.
  struct Cursor {
    Number monitor = 0;
    std::string name{};
  };

  bool add(const Monitor& monitor) {
    monitoring::View view{monitor};
    const std::lock_guard lock{mutex_};
    std::erase_if(views_, [](const auto& member) { return member.second.expired(); });
    const auto same = [&monitor](const auto& member) { return member.second.shows(monitor); };
    if (view.expired() || std::any_of(views_.begin(), views_.end(), same)) return false;
    views_.emplace(next_number_++, std::move(view));
    return true;
  }

  bool remove(const Monitor& monitor) {
    const auto same = [&monitor](const auto& member) { return member.second.shows(monitor); };
    const std::lock_guard lock{mutex_};
    return std::erase_if(views_, same) != 0;
  }

  /// The first monitor whose number is at least `number`.
  std::optional<Member> first_from(Number number) const {
    const std::lock_guard lock{mutex_};
    const auto found = views_.lower_bound(number);
    if (found == views_.end()) return std::nullopt;
    return Member{found->first, found->second};
  }

  template <std::invocable<const monitoring::View&> Visit>
  void for_each(Visit visit) const {
    for (auto member = first_from(0); member; member = first_from(member->number + 1)) {
      visit(member->view);
    }
  }

  /// Visits the next page of targets, without any lock, for as long as `visit` gives true. The
  /// cursor has passed each target by then. False once the last target has been visited.
  template <std::predicate<const TargetSnapshot&> Visit>
  bool walk(Cursor& cursor, Visit visit) const {
    const std::optional<Member> member = first_from(cursor.monitor);
    if (!member) return false;
    if (member->number != cursor.monitor) cursor = {.monitor = member->number};
    const std::vector<TargetSnapshot> page = member->view.page(cursor.name, targets_per_page);
    for (const TargetSnapshot& target : page) {
      move_past(cursor.name, target.name);
      if (!visit(target)) return true;
    }
    if (page.size() == targets_per_page) return true;
    cursor = {.monitor = member->number + 1};
    return first_from(cursor.monitor).has_value();
  }

 private:
  mutable std::mutex mutex_;
  std::map<Number, monitoring::View> views_;
  Number next_number_ = 0;
};

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
