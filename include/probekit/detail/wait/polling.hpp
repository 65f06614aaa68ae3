#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/wait_options.hpp>

namespace probekit::detail {

inline constexpr Duration min_wait_interval = std::chrono::milliseconds{1};

/// How many different results a wait that times out tells of.
inline constexpr std::size_t max_wait_history = 3;

/// What is wrong with the options; empty if nothing is.
inline std::string wait_fault(const WaitOptions& options) {
  if (options.success_threshold < 1) return "success_threshold must be at least 1";
  if (options.attempt_timeout <= Duration::zero()) return "attempt_timeout must be positive";
  if (options.initial_interval < min_wait_interval) return "initial_interval must be at least 1ms";
  if (options.max_interval < min_wait_interval) return "max_interval must be at least 1ms";
  return {};
}

/// The last few different things that attempts saw, and how many times in a row.
class Sightings {
 public:
  void add(const Result& result) {
    std::string text{to_string(result.status)};
    if (!result.message.empty()) text.append(": ").append(result.message);
    if (runs_.empty() || runs_.back().text != text) runs_.push_back({std::move(text)});
    if (runs_.size() > max_wait_history) runs_.erase(runs_.begin());
    ++runs_.back().count;
  }

  std::string describe() const {
    std::string text;
    for (const Run& run : runs_) {
      text.append(text.empty() ? "" : ", then ").append(run.text);
      if (run.count > 1) text.append(" (").append(std::to_string(run.count)).append(" times)");
    }
    return text;
  }

 private:
  struct Run {
    std::string text{};
    std::uint64_t count = 0;
  };

  std::vector<Run> runs_;
};

/// When a wait tries, and how it ends. It reads no clock and does no I/O.
class Polling {
 public:
  /// `options` must outlive it.
  Polling(const WaitOptions& options, Duration timeout, TimePoint now) noexcept
      : options_(&options),
        timeout_((std::max)(timeout, Duration::zero())),
        interval_((std::min)(options.initial_interval, options.max_interval)),
        began_(now),
        deadline_(later(now, timeout)),
        wake_(now) {}

  /// When to ask `outcome` again, and without one to make the next attempt.
  TimePoint wake() const noexcept { return wake_; }

  /// Gives the attempt's timeout. A wait with no time at all still makes a whole one.
  Duration begin_attempt(TimePoint now) noexcept {
    shortened_ = now < deadline_ && deadline_ - now < options_->attempt_timeout;
    return shortened_ ? deadline_ - now : options_->attempt_timeout;
  }

  WaitProgress record(const Result& result, TimePoint now) {
    ++attempts_;
    // An attempt that our own deadline ended says nothing of the target. It must not pass as a
    // wanted or negated failure, nor hide what the others saw.
    const bool cut_short = shortened_ && now >= deadline_;
    if (!cut_short) judge(result);
    if (!cut_short || attempts_ == 1) {
      seen_.add(result);
      last_ = result;
    }
    // Pauses shrink toward the deadline, so that a target which just makes it is not missed.
    const Duration shortest = (std::min)(interval_, options_->initial_interval);
    const Duration pause = std::clamp((deadline_ - now) / 2, shortest, interval_);
    wake_ = (std::min)(later(now, pause), deadline_);
    interval_ = doubled(interval_, options_->max_interval);
    return {result, attempts_, passes_, now - began_};
  }

  /// The wait's result, if it is over.
  std::optional<Result> outcome(TimePoint now) const {
    const bool passed = passes_ >= options_->success_threshold;
    if (!passed && (attempts_ == 0 || now < deadline_)) return std::nullopt;
    Result result = passed ? pass() : time_out();
    result.timings.total = now - began_;
    return result;
  }

 private:
  void judge(const Result& result) {
    if (result.status == Status::unknown) return;
    const bool wanted = options_->until ? options_->until(result) : static_cast<bool>(result);
    passes_ = wanted ? passes_ + 1 : 0;
  }

  Result pass() const {
    Result result = last_;
    if (result) return result;
    result.status = Status::success;
    result.reason = Reason::none;
    result.message.insert(0, "failed as wanted: ");
    return result;
  }

  Result time_out() const {
    Result result = last_;
    // If we could not look at the end, the target may have come up for all we know.
    if (result.status != Status::unknown) {
      result.status = Status::failure;
      result.reason = Reason::timeout;
    }
    result.message = "gave up after " + format_duration(timeout_) + " and " +
                     std::to_string(attempts_) + (attempts_ == 1 ? " attempt" : " attempts");
    if (passes_ > 0) {
      result.message += ", with " + std::to_string(passes_) + " of " +
                        std::to_string(options_->success_threshold) + " passes in a row";
    }
    result.message += "; last saw " + seen_.describe();
    return result;
  }

  const WaitOptions* options_;
  Duration timeout_;
  Duration interval_;
  TimePoint began_;
  TimePoint deadline_;
  TimePoint wake_;
  Sightings seen_;
  Result last_;
  std::uint64_t attempts_ = 0;
  int passes_ = 0;
  bool shortened_ = false;
};

}  // namespace probekit::detail
