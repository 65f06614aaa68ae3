#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/attempt/driver.hpp>
#include <probekit/detail/combinators/group.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

inline std::optional<std::size_t> find_part(const PartResults& parts, Status status) {
  const auto found = std::find_if(parts.begin(), parts.end(), [status](const auto& part) {
    return part && part->status == status;
  });
  if (found == parts.end()) return std::nullopt;
  return static_cast<std::size_t>(found - parts.begin());
}

inline bool all_done(const PartResults& parts) {
  return std::all_of(parts.begin(), parts.end(), [](const auto& part) { return part.has_value(); });
}

/// A part's result, with a message that says which it is.
inline Result from_part(const PartResults& parts, std::size_t index) {
  Result result = parts[index].value_or(Result{});
  result.message = "part " + std::to_string(index + 1) + " of " + std::to_string(parts.size()) +
                   ": " + result.message;
  return result;
}

PROBEKIT_DECL std::optional<Result> judge_all(const PartResults& parts) {
  if (const auto failed = find_part(parts, Status::failure)) return from_part(parts, *failed);
  if (!all_done(parts)) return std::nullopt;
  for (const Status status : {Status::unknown, Status::warning}) {
    if (const auto found = find_part(parts, status)) return from_part(parts, *found);
  }
  return Result::success();
}

PROBEKIT_DECL std::optional<Result> judge_any(const PartResults& parts) {
  if (const auto passed = find_part(parts, Status::success)) return parts[*passed];
  if (const auto warned = find_part(parts, Status::warning)) return from_part(parts, *warned);
  if (!all_done(parts)) return std::nullopt;
  // Our own trouble comes first: a kubelet's error may yet be made a failure.
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::optional<Result>& part = parts[index];
    if (part && part->status == Status::unknown && !is_kubelet_error(*part)) {
      return from_part(parts, index);
    }
  }
  if (const auto unknown = find_part(parts, Status::unknown)) return from_part(parts, *unknown);
  Result result = from_part(parts, 0);
  for (std::size_t index = 1; index < parts.size(); ++index) {
    result.message.append("; ").append(from_part(parts, index).message);
  }
  return result;
}

PROBEKIT_DECL std::optional<Result> judge_negation(const PartResults& parts) {
  std::optional<Result> result = parts.front();
  if (!result || result->status == Status::unknown) return result;
  if (*result) {
    result->status = Status::failure;
    result->reason = Reason::mismatch;
    result->message = "the check passed, but was expected to fail";
  } else {
    result->status = Status::success;
    // A timeout stays visible, so that a monitor can still discount one that its own stall caused.
    if (result->reason != Reason::timeout) result->reason = Reason::none;
    result->message = "failed, as expected: " + result->message;
  }
  return result;
}

struct CombinedPlan {
  std::vector<PreparedCheck> parts;
  Judge judge;
};

/// Runs a group's parts side by side, under the attempt's deadline, until there is a verdict.
class GroupAttempt {
 public:
  GroupAttempt(Attempt attempt, std::shared_ptr<const CombinedPlan> plan)
      : attempt_(std::move(attempt)),
        plan_(std::move(plan)),
        handles_(plan_->parts.size()),
        results_(plan_->parts.size()) {}

  static void launch(const Attempt& attempt, const std::shared_ptr<const CombinedPlan>& plan) {
    const auto self = std::make_shared<GroupAttempt>(attempt, plan);
    attempt.slot().assign([self](asio::cancellation_type) { self->on_signal(); });
    for (std::size_t index = 0; index < plan->parts.size(); ++index) {
      start_part(attempt, plan->parts[index], attempt.timeout(), self->handles_[index],
                 [self, index](Result result) { self->on_part(index, std::move(result)); });
    }
  }

 private:
  void on_part(std::size_t index, Result result) {
    if (attempt_.finished()) return;
    const AbandonOnUnwind guard{attempt_};
    results_[index] = std::move(result);
    decide();
  }

  void on_signal() {
    if (!attempt_.timed_out()) return cancel_parts();
    for (std::size_t index = 0; index < results_.size(); ++index) {
      if (results_[index]) continue;
      // Only an exception ends a part without a result.
      results_[index] =
          handles_[index].expire().value_or(Result::unknown(Reason::agent_error, "exception"));
    }
    decide();
  }

  void decide() {
    auto verdict = plan_->judge(results_);
    if (!verdict) return;
    attempt_.finish(std::move(*verdict));
    cancel_parts();
  }

  void cancel_parts() const {
    for (const AttemptHandle& handle : handles_) handle.cancel();
  }

  Attempt attempt_;
  std::shared_ptr<const CombinedPlan> plan_;
  std::vector<AttemptHandle> handles_;
  PartResults results_;
};

PROBEKIT_DECL PreparedCheck Group::prepare(const Setup& setup) const {
  if (parts.empty()) {
    return unworkable(setup,
                      Result::unknown(Reason::invalid_setup, "the combination has no parts"));
  }
  auto plan = std::make_shared<CombinedPlan>(CombinedPlan{{}, judge});
  for (const AnyStrategy& part : parts) plan->parts.push_back(part.prepare(setup));
  return [plan = std::move(plan)](const Attempt& attempt) { GroupAttempt::launch(attempt, plan); };
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
