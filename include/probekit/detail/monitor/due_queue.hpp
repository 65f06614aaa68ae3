#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <probekit/detail/monitor/worker_ticker.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::monitoring {

/// Something that an `DueQueue` can hold. It must be taken off before it is moved or destroyed.
class DueItem {
  friend class DueQueue;
  static constexpr std::size_t unlisted = (std::numeric_limits<std::size_t>::max)();
  std::size_t position_{unlisted};
};

/// Everything that is waiting for its time, earliest first and otherwise first come. A binary heap
/// whose items know their place, so that any of them can be moved or taken off.
class DueQueue {
 public:
  /// Makes room, after which `set` cannot fail for up to `items` items.
  void reserve(std::size_t items) {
    if (items > heap_.capacity()) heap_.reserve(items + items / 2);
  }

  [[nodiscard]] TimePoint first_due() const noexcept {
    return heap_.empty() ? never : heap_.front().due;
  }

  [[nodiscard]] DueItem& first() const noexcept { return *heap_.front().item; }

  /// Lists `item` for `due`, to run at most `slack` late. `never` takes it off.
  void set(DueItem& item, TimePoint due, Duration slack = {}) noexcept {
    if (item.position_ != DueItem::unlisted) {
      if (heap_[item.position_].due == due) return;
      erase(item);
    }
    if (due != never) {
      heap_.push_back({due, due + slack, arrivals_++, &item});
      sift(heap_.size() - 1);
      unplan(due);
    }
  }

  /// Whether to start what is due. Being awake is not enough: starting items one by one as they
  /// fall due would undo the batching, since each then ends with a wake-up of its own.
  [[nodiscard]] bool is_time(TimePoint now) noexcept {
    return first_due() <= now && (heap_.front().latest <= now || wake() <= now);
  }

  /// When to wake up: the latest due time that is within the slack of all that are due before
  /// it. So an item with no near neighbour runs exactly on time.
  [[nodiscard]] TimePoint wake() noexcept {
    if (!plan_) plan_ = make_plan();
    return plan_->wake;
  }

 private:
  // A wake-up shared this widely is cheap already, and planning must not grow with the due queue.
  static constexpr std::size_t largest_batch = 64;

  struct Plan {
    TimePoint wake{never};
    TimePoint limit{never};  // Nothing due after this can join the batch.
  };

  void unplan(TimePoint changed) noexcept {
    if (plan_ && changed <= plan_->limit) plan_.reset();
  }

  [[nodiscard]] Plan make_plan() const noexcept {
    // Walks the heap in order of time, without changing it. `frontier` is a heap of indices.
    std::array<std::size_t, largest_batch + 1> frontier{};
    std::size_t* const begin = frontier.data();
    std::size_t* end = heap_.empty() ? begin : begin + 1;
    const auto later = [this](std::size_t a, std::size_t b) { return heap_[b] < heap_[a]; };
    Plan plan;
    for (std::size_t batch = 0; batch < largest_batch && end != begin; ++batch) {
      std::pop_heap(begin, end, later);
      const std::size_t index = *--end;
      if (heap_[index].due > plan.limit) break;
      plan.wake = heap_[index].due;
      plan.limit = (std::min)(plan.limit, heap_[index].latest);
      for (const std::size_t child : {2 * index + 1, 2 * index + 2}) {
        if (child < heap_.size()) {
          *end = child;
          std::push_heap(begin, ++end, later);
        }
      }
    }
    return plan;
  }

  struct Node {
    TimePoint due;
    TimePoint latest;
    std::uint64_t arrival;
    DueItem* item;

    friend bool operator<(const Node& a, const Node& b) noexcept {
      return a.due != b.due ? a.due < b.due : a.arrival < b.arrival;
    }
  };

  void erase(DueItem& item) noexcept {
    const std::size_t hole = item.position_;
    item.position_ = DueItem::unlisted;
    unplan(heap_[hole].due);
    heap_[hole] = heap_.back();
    heap_.pop_back();
    if (hole < heap_.size()) sift(hole);
  }

  /// Moves the node at `index` up or down to where it belongs.
  void sift(std::size_t index) noexcept {
    const Node node = heap_[index];
    while (index > 0 && node < heap_[(index - 1) / 2]) {
      place(heap_[(index - 1) / 2], index);
      index = (index - 1) / 2;
    }
    for (std::size_t child = 2 * index + 1; child < heap_.size(); child = 2 * index + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
      if (node < heap_[child]) break;
      place(heap_[child], index);
      index = child;
    }
    place(node, index);
  }

  void place(const Node& node, std::size_t index) noexcept {
    heap_[index] = node;
    node.item->position_ = index;
  }

  std::vector<Node> heap_;
  std::optional<Plan> plan_;
  std::uint64_t arrivals_{0};
};

}  // namespace probekit::detail::monitoring
