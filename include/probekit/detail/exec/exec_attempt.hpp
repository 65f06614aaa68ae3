#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/os/signals.hpp>
#include <probekit/detail/settings/redaction.hpp>
#include <probekit/detail/util/line_ends.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/match.hpp>
#include <probekit/result.hpp>
#include <probekit/runner.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct ExecPlan {
  AnyRunner runner;
  Command command;
  /// The command line, for messages.
  std::string shown;
  std::vector<int> expect_exit_codes;
  Match expect_output;
  Role role;
  Variables secrets;
};

/// `breaks` are as for `without_secrets`.
inline Result judge_exit(const ExecPlan& plan, const Exit& exit, std::string output,
                         TextExtent extent, const std::vector<std::size_t>& breaks) {
  if (exit.error != Reason::none) {
    return Result::unknown(exit.error, "cannot run " + quote(plan.shown) + ": " + exit.message);
  }
  Result result = Result::success();
  const auto& expected = plan.expect_exit_codes;
  const bool passed =
      expected.empty() ? exit.code == 0
                       : std::find(expected.begin(), expected.end(), exit.code) != expected.end();
  if (!passed) {
    // The kubelet gives a probe's output alone, and the command line for a hook.
    std::string message =
        plan.role == Role::hook ? "command '" + plan.shown + "' " : std::string{"command "};
    message.append("exited with ").append(std::to_string(exit.code));
    if (is_env_given_crlf(exit.code, output)) message.append(": ").append(crlf_advice);
    if (!output.empty()) message.append(": ").append(without_secrets(output, plan.secrets, breaks));
    result = Result::failure(Reason::exit_code, std::move(message));
  } else if (const auto why =
                 mismatch(plan.expect_output, {output, extent, plan.secrets.empty()})) {
    result = Result::failure(Reason::mismatch, "the command's output " + *why);
  }
  result.code = exit.code;
  result.output = std::move(output);
  result.output_truncated = extent == TextExtent::cut;
  return result;
}

/// One run of a command, owned by the attempt's slot.
class ExecAttempt {
 public:
  ExecAttempt(Attempt attempt, std::shared_ptr<const ExecPlan> plan) noexcept
      : attempt_(std::move(attempt)), plan_(std::move(plan)) {}

  ExecAttempt(const ExecAttempt&) = delete;
  ExecAttempt& operator=(const ExecAttempt&) = delete;

  static void launch(const Attempt& attempt, const std::shared_ptr<const ExecPlan>& plan) {
    const auto self = std::make_shared<ExecAttempt>(attempt, plan);
    const std::weak_ptr weak = self;
    attempt.slot().assign([self](asio::cancellation_type) { self->on_signal(); });
    ProcessEvents events;
    events.on_output = [weak](OutputStream stream, std::string_view text) {
      if (const auto running = weak.lock()) running->on_output(stream, text);
    };
    // Unknown if an exception destroys the runner's last copy of this.
    events.on_exit = [weak, guard = std::make_shared<AbandonOnUnwind>(attempt)](const Exit& exit) {
      if (const auto running = weak.lock()) running->on_exit(exit);
    };
    self->signal_ = plan->runner(attempt.get_executor(), plan->command, std::move(events));
  }

 private:
  void on_output(OutputStream stream, std::string_view text) {
    const AbandonOnUnwind guard{attempt_};
    printed_ += text.size();
    append_capped(stream == OutputStream::standard_output ? output_ : errors_, text,
                  max_output_size);
  }

  void on_exit(const Exit& exit) {
    const AbandonOnUnwind guard{attempt_};
    signal_ = nullptr;
    const std::vector<std::size_t> breaks = output_breaks(exit);
    attempt_.finish(judge_exit(*plan_, exit, take_output(), extent(), breaks));
  }

  void on_signal() {
    // The verdict comes first, since a runner may report the exit from inside the signal.
    if (attempt_.timed_out()) on_unwind([this] { time_out(); }, [this] { kill(); });
    kill();
  }

  void time_out() {
    Result result = Result::failure(Reason::timeout, "command timed out: " + quote(plan_->shown) +
                                                         " timed out after " +
                                                         format_duration(attempt_.timeout()));
    result.output = take_output();
    result.output_truncated = extent() == TextExtent::cut;
    attempt_.finish(std::move(result));
  }

  void kill() {
    if (const SendSignal signal = std::exchange(signal_, nullptr)) signal(kill_signal);
  }

  /// Where the joined output may break off in the middle of a secret.
  std::vector<std::size_t> output_breaks(const Exit& exit) const {
    std::vector<std::size_t> breaks;
    if (!output_.empty() && !errors_.empty()) breaks.push_back(output_.size());
    if (exit.signal != 0) breaks.push_back(output_.size() + errors_.size());
    return breaks;
  }

  TextExtent extent() const {
    return printed_ > max_output_size ? TextExtent::cut : TextExtent::whole;
  }

  /// All of standard output, then standard error, as the kubelet joins them.
  std::string take_output() {
    append_capped(output_, errors_, max_output_size);
    return std::move(output_);
  }

  Attempt attempt_;
  std::shared_ptr<const ExecPlan> plan_;
  SendSignal signal_;
  std::string output_;
  std::string errors_;
  std::uint64_t printed_ = 0;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
