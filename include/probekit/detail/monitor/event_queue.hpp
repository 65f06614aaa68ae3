#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <probekit/detail/monitor/entry.hpp>
#include <probekit/detail/monitor/handover.hpp>
#include <probekit/detail/monitor/worker_set.hpp>
#include <probekit/detail/util/scope_exit.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

using Lock = std::unique_lock<std::mutex>;

/// The probe that a change concerns.
constexpr ProbeKind kind_of(Change change) noexcept {
  if (change == Change::started || change == Change::startup_failed) return ProbeKind::startup;
  return change == Change::liveness_failed ? ProbeKind::liveness : ProbeKind::readiness;
}

struct JudgedAttempt {
  ProbeKind kind{};
  Result result{};
  Judgement judgement{};
};

/// Events on their way to the user's callbacks. Every member needs the monitor's lock; the
/// callbacks run without it, so that they can call the monitor and never hold up other threads.
class EventQueue {
 public:
  explicit EventQueue(MonitorOptions& options)
      : on_change_{std::move(options.on_change)},
        on_attempt_{std::move(options.on_attempt)},
        on_backlog_{std::move(options.on_backlog)} {}

  /// From now on events wait for `dispatch`, and are not the engine's concern.
  void hand_over(std::unique_ptr<Handover> handover) noexcept { handover_ = std::move(handover); }

  /// Whether `deliver` has nothing to do.
  [[nodiscard]] bool empty() const noexcept { return handover_ || all_told(); }

  /// Makes room for one `push`. Done before state changes, so that no change goes untold.
  void reserve() {
    if (queued_.size() == queued_.capacity()) queued_.reserve(2 * queued_.size() + 1);
  }

  void push(Entry& entry, Changes changes, std::optional<JudgedAttempt> attempt = {}) noexcept {
    const bool report = attempt && !attempt->judgement.passive && on_attempt_;
    if (!on_change_) changes = {};
    if (!report && changes.size() == 0) return;
    if (handover_ && !handover_->admit(queued_.size(), changes.size() != 0)) return;
    queued_.push_back(
        {entry.shared_from_this(), entry.settings.labels, std::move(attempt), changes, 0, report});
  }

  /// Replaces a status that has not been told yet; none takes it back.
  void set_status(std::optional<MonitorStatus> status) noexcept {
    if (on_backlog_) status_ = status;
    if (status_ && handover_) handover_->notify();
  }

  /// Calls back for what is queued now. After an exception, the next call carries on.
  void deliver(Lock& lock) {
    if (!handover_) tell_all(lock);
  }

  /// As `deliver`, after `hand_over`. Gives the number of events that found no room.
  std::size_t dispatch(Lock& lock) {
    if (!handover_ || !handover_->begin_dispatch()) return 0;
    const ScopeExit end{[this] {
      handover_->end_dispatch();
      if (!all_told() || handover_->has_dropped()) handover_->notify();
    }};
    tell_all(lock);
    return handover_->take_dropped();
  }

  /// Only while nothing is being delivered.
  void drop_events() noexcept {
    queued_.clear();
    batch_.clear();
    next_ = 0;
  }

  /// Waits until no other thread is in a callback for a removed target of this name.
  void await_silence(Lock& lock, std::string_view name) {
    if (calling_for_ != nullptr && calling_for_->removed && calling_for_->name == name) {
      await_silence(lock);
    }
  }

  /// Waits until the callback that another thread is in, if any, has returned.
  void await_silence(Lock& lock) {
    if (caller_ == std::thread::id{} || caller_ == std::this_thread::get_id()) return;
    returned_.wait(lock, [this, call = calls_] { return calls_ != call; });
  }

 private:
  // A burst, such as adding every target at once, must not leave its buffer behind.
  static constexpr std::size_t kept_capacity = 64;

  struct Event {
    std::shared_ptr<const Entry> entry;
    std::shared_ptr<const Labels> labels;
    std::optional<JudgedAttempt> attempt;
    Changes changes;
    std::uint8_t changes_told;
    bool report_due;
  };

  [[nodiscard]] bool all_told() const noexcept {
    return queued_.empty() && batch_.empty() && !status_;
  }

  void tell_all(Lock& lock) {
    finish_batch(lock);
    batch_.swap(queued_);
    finish_batch(lock);
    if (const auto status = std::exchange(status_, std::nullopt)) {
      call(lock, nullptr, on_backlog_, *status);
    }
  }

  void finish_batch(Lock& lock) {
    for (; next_ < batch_.size(); ++next_) tell(lock, batch_[next_]);
    next_ = 0;
    batch_.clear();
    if (batch_.capacity() > kept_capacity) std::vector<Event>{}.swap(batch_);
  }

  void tell(Lock& lock, Event& event) {
    const Entry& entry = *event.entry;
    if (std::exchange(event.report_due, false) && event.attempt && !entry.removed) {
      const auto& [kind, result, judgement] = *event.attempt;
      call(lock, &entry, on_attempt_,
           AttemptReport{entry.name, labels_of(event), kind, result, judgement.decision.progress,
                         judgement.counted, judgement.extra});
    }
    while (event.changes_told < event.changes.size() && !entry.removed) {
      const Transition transition = describe(event, event.changes[event.changes_told]);
      ++event.changes_told;
      call(lock, &entry, on_change_, transition);
    }
  }

  [[nodiscard]] const Labels& labels_of(const Event& event) const noexcept {
    return event.labels ? *event.labels : no_labels_;
  }

  [[nodiscard]] Transition describe(const Event& event, Change change) const {
    Transition transition;
    transition.name = event.entry->name;
    transition.labels = labels_of(event);
    transition.change = change;
    transition.kind = kind_of(change);
    if (event.attempt && event.attempt->kind == transition.kind) {
      transition.progress = event.attempt->judgement.decision.progress;
      transition.result = event.attempt->result;
      transition.passive = event.attempt->judgement.passive;
    }
    return transition;
  }

  template <class Argument>
  void call(Lock& lock, const Entry* entry, const std::function<void(const Argument&)>& callback,
            const Argument& argument) {
    calling_for_ = entry;
    caller_ = std::this_thread::get_id();
    lock.unlock();
    const ScopeExit relock{[&] {
      lock.lock();
      calling_for_ = nullptr;
      caller_ = {};
      ++calls_;
      returned_.notify_all();
    }};
    callback(argument);
  }

  std::function<void(const Transition&)> on_change_;
  std::function<void(const AttemptReport&)> on_attempt_;
  std::function<void(const MonitorStatus&)> on_backlog_;
  std::unique_ptr<Handover> handover_;
  std::optional<MonitorStatus> status_;
  Labels no_labels_;
  std::vector<Event> queued_;
  std::vector<Event> batch_;  // Apart from `queued_`, which may grow during a callback.
  std::size_t next_{0};
  const Entry* calling_for_{nullptr};
  std::thread::id caller_;  // Of no thread, between callbacks.
  std::uint64_t calls_{0};
  std::condition_variable returned_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
