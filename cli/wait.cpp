// probekit wait: polls every subject at once, then becomes the command.

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <tuple>

#include <probekit/timer.hpp>
#include <probekit/wait_for.hpp>

#include "event_loop.hpp"
#include "live_table.hpp"
#include "subjects.hpp"
#include "variables.hpp"

namespace agent {
namespace {

constexpr std::chrono::seconds default_wait{30};
constexpr std::chrono::milliseconds progress_period{100};
constexpr std::chrono::seconds reminder_period{10};

/// The name gives way first, and the reason stays to the last.
std::array<Cut, 7> progress_cuts() {
  enum Column : std::size_t { word, name, clock, reason };
  return {
      {{reason, 100}, {name, 24}, {reason, 28}, {clock, 0}, {word, 0}, {name, 12}, {reason, 8}}};
}

std::string describe_progress(const pk::WaitProgress& progress, int wanted) {
  if (progress.passes > 0) {
    return std::to_string(progress.passes) + " of " + std::to_string(wanted) + " in a row";
  }
  return progress.result ? "still passing" : without_final_line_break(progress.result.message);
}

/// Settings do not change while we wait, so these results never will.
bool is_hopeless(const pk::Result& result) {
  return result.reason == pk::Reason::unknown_port || result.reason == pk::Reason::invalid_setup;
}

class Waiting {
 public:
  explicit Waiting(const Options& options)
      : options_(options),
        subjects_(gather_subjects(options)),
        states_(subjects_.size()),
        timeout_(options.timeout.value_or(default_wait)),
        shows_progress_(Console::errors().is_terminal() && !options.quiet) {}

  int run() {
    waiters_.reserve(subjects_.size());
    for (std::size_t i = 0; i < subjects_.size(); ++i) start(subjects_[i], states_[i]);
    if (shows_progress_) show_progress();
    const int signal = loop_.run();
    progress_.erase();
    if (signal != 0) throw Interrupted{signal};
    return status_;
  }

 private:
  using Cause = std::tuple<pk::Reason, std::optional<int>, int>;

  struct State {
    std::string latest = "no answer yet";
    std::optional<pk::Result> hopeless{};
    bool done = false;
    std::optional<Cause> logged{};
    pk::Duration logged_at{};
  };

  void start(const Subject& subject, State& state) {
    const WaitFlags& flags = options_.wait;
    pk::WaitOptions how{
        .success_threshold = flags.success_threshold.value_or(subject.success_threshold),
        .attempt_timeout = flags.attempt_timeout.value_or(subject.timeout)};
    if (flags.interval) how.initial_interval = how.max_interval = *flags.interval;
    if (options_.negate) how.until = [](const pk::Result& result) { return !result; };
    how.on_attempt = [this, &subject, &state, index = waiters_.size(),
                      wanted = how.success_threshold](const pk::WaitProgress& progress) {
      state.latest = describe_progress(progress, wanted);
      if (!is_hopeless(progress.result)) {
        if (progress.passes < wanted) log_progress(subject, state, progress);
        return;
      }
      state.hopeless = progress.result;
      waiters_[index].cancel();
    };
    waiters_.emplace_back(loop_.executor(), subject.probe, subject.target, std::move(how))
        .async_wait(timeout_, [this, &subject, &state](const pk::Result& result) {
          state.done = true;
          finish(subject, state.hopeless.value_or(result));
        });
  }

  void finish(const Subject& subject, const pk::Result& result) {
    progress_.erase();
    // Standard output is the command's, unless a program is reading us.
    const bool aside = !options_.command.empty() && options_.format == Format::text;
    report_result(aside ? Console::errors() : Console::output(), options_, subject.origin, result);
    const bool enough = options_.wait.any && result;
    status_ = enough ? exit_success : worse_exit(status_, result.status);
    if (++finished_ == subjects_.size() || enough) loop_.stop();
  }

  std::string describe_time(pk::Duration elapsed) const {
    const bool limited = timeout_ != pk::no_deadline;
    return format_latency(elapsed) + (limited ? " of " + pk::format_duration(timeout_) : "");
  }

  /// What `--verbose` has in place of the table: each new cause, and now and then a reminder.
  void log_progress(const Subject& subject, State& state, const pk::WaitProgress& progress) const {
    if (shows_progress_ || !options_.verbose || options_.quiet) return;
    // The last attempt may have been cut short by the wait's own end, whose result comes next.
    if (timeout_ != pk::no_deadline && progress.elapsed >= timeout_) return;
    const Cause cause{progress.result.reason, progress.result.code, progress.passes};
    if (state.logged == cause && progress.elapsed - state.logged_at < reminder_period) return;
    state.logged = cause;
    state.logged_at = progress.elapsed;
    Console::errors().write_line({{"waiting"},
                                  {subject.origin.name + ':'},
                                  {state.latest},
                                  {'(' + describe_time(progress.elapsed) + ')'}});
  }

  void show_progress() {
    const std::string clock = describe_time(timer_.now() - started_);
    std::vector<Row> rows;
    for (std::size_t i = 0; i < subjects_.size() && rows.size() < progress_.capacity(); ++i) {
      if (states_[i].done) continue;
      rows.push_back({{"waiting", Colour::yellow},
                      {subjects_[i].origin.name, Colour::bold},
                      {clock, Colour::faint},
                      {states_[i].latest}});
    }
    progress_.show(std::move(rows), progress_cuts());
    timer_.expires_after(progress_period);
    timer_.async_wait([this](asio::error_code error) {
      if (!error) show_progress();
    });
  }

  const Options& options_;
  std::vector<Subject> subjects_;
  std::vector<State> states_;
  pk::Duration timeout_;
  bool shows_progress_;
  LiveTable progress_{Console::errors()};
  EventLoop loop_;
  pk::Timer timer_{loop_.executor()};
  pk::TimePoint started_ = timer_.now();
  std::vector<pk::Waiter> waiters_;
  std::size_t finished_ = 0;
  int status_ = exit_success;
};

}  // namespace

int wait(const Options& options) {
  const pk::Variables visible = over_environment(options.variables);
  auto command = expand_command(options, visible);
  const int status = Waiting{options}.run();
  if (status != exit_success || command.empty()) return status;
  note_lost_dollars(options, visible);
  return become(std::move(command), options.variables);
}

}  // namespace agent
