// probekit watch: a Monitor over containers and URLs.

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <deque>
#include <iterator>
#include <memory>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include <asio/post.hpp>

#include <probekit/monitor.hpp>
#include <probekit/timer.hpp>

#include "endpoint.hpp"
#include "event_loop.hpp"
#include "events.hpp"
#include "reloader.hpp"
#include "spool.hpp"
#include "status_table.hpp"
#include "watch_targets.hpp"

namespace agent {
namespace {

/// The kubelet's words for an attempt that is not a success.
std::string describe_attempt(const pk::AttemptReport& report) {
  constexpr std::array<std::string_view, 3> probes{"Startup", "Liveness", "Readiness"};
  std::string text{probes.at(static_cast<std::size_t>(report.kind))};
  if (report.result.status == pk::Status::unknown) {
    text += " probe errored and resulted in unknown state: ";
  } else {
    text += report.result ? " probe warning: " : " probe failed: ";
  }
  return text + report.result.message;
}

std::string capitalised(std::string text) {
  text.front() = static_cast<char>(std::toupper(text.front()));
  return text;
}

/// Notes come before the errors, and the count of errors after them.
std::string first_error(const std::vector<std::string>& messages) {
  return *std::find_if(messages.begin(), messages.end() - 1,
                       [](const std::string& message) { return !message.starts_with("note: "); });
}

class Watcher {
 public:
  Watcher(const Options& options, std::unique_ptr<Reloader> reloader)
      : options_(options),
        shows_table_(options.format == Format::text && Console::output().is_terminal()),
        reloader_(std::move(reloader)) {}

  int run(WatchPlan plan) {
    // The server's aliases are fixed, and a reload could make them wrong.
    if (reloader_) plan.aliases.clear();
    if (options_.listen) endpoint_.emplace(options_, monitor_, std::move(plan.aliases));
    if (reloader_) follow_files(plan);
    for (WatchTarget& one : plan.targets) add(std::move(one));
    plan = {};
    if (shows_table_) show_table();
    if (Console::output().error() == 0) loop_.run();
    return exit_success;
  }

 private:
  /// What was last told of a probe that is not succeeding.
  using Trouble = std::tuple<pk::Status, pk::Reason, std::optional<int>, int>;
  using Troubles = std::array<std::optional<Trouble>, pk::probe_kinds.size()>;

  /// What is kept of a `WatchTarget`.
  struct Watched {
    EventLine source{};
    std::string noun{};
    bool from_file = false;
    std::array<bool, pk::probe_kinds.size()> has_probe{};
  };

  pk::MonitorOptions monitor_options() {
    pk::MonitorOptions how{
        .on_change = [this](const pk::Transition& transition) { on_change(transition); },
        .on_attempt = [this](const pk::AttemptReport& report) { on_attempt(report); },
        .threads = pk::Threads::one,
        .on_backlog =
            [this](const pk::MonitorStatus& status) {
              if (!shows_table_) report_backlog(options_.format, status);
            },
        .excuse_stalls = options_.excuse_stalls,
        .probe_after_failure = true};
    how.max_in_flight = options_.max_in_flight.value_or(how.max_in_flight);
    return how;
  }

  pk::Start start() const {
    return options_.already_running ? pk::Start::already_running : pk::Start::now;
  }

  /// Adds a target, or gives new settings to the one of its name.
  void add(WatchTarget one) {
    const std::string name = one.target.name;
    const auto [entry, is_new] = watched_.try_emplace(name);
    const auto done = is_new ? monitor_.add(name, std::move(one.target), one.probes, start())
                             : monitor_.replace(name, std::move(one.target), one.probes);
    if (!done) throw UsageError{done.error().message};
    Watched& watched = entry->second;
    watched.source = std::move(one.source);
    watched.noun = std::move(one.noun);
    watched.from_file = !one.file.empty();
    for (const pk::ProbeKind kind : pk::probe_kinds) {
      const bool has_it = one.probes[kind].has_value();
      const bool had_it =
          std::exchange(watched.has_probe.at(static_cast<std::size_t>(kind)), has_it);
      if (had_it && !has_it) forget_probe(name, kind);
    }
    warn_of_setup_errors(monitor_, name);
    if (is_new) tell(name, {.kind = pk::EventKind::started, .message = "Watching " + watched.noun});
  }

  void forget_probe(const std::string& name, pk::ProbeKind kind) {
    if (endpoint_) endpoint_->forget(name);
    // It can no longer pass, which is what its failure was waiting for.
    const auto failure = failed_.find(name);
    if (failure != failed_.end() && failure->second == kind) take_as_restarted(name);
  }

  void remove(const std::string& name) {
    monitor_.remove(name);
    if (endpoint_) endpoint_->forget(name);
    troubles_.erase(name);
    failed_.erase(name);
    Watched gone = std::move(watched_.extract(name).mapped());
    gone.source.event = "Removed";
    gone.source.message = "No longer watching " + gone.noun;
    tell(gone.source);
  }

  void follow_files(const WatchPlan& first) {
    reloader_->start(first, [this](Reload reload) {
      asio::post(loop_.executor(),
                 [this, latest = std::move(reload)]() mutable { on_reload(std::move(latest)); });
    });
    // From a terminal, SIGHUP means that it has been closed.
    if (Console::output().is_terminal() || Console::errors().is_terminal()) return;
    loop_.on_signal([this](int signal) {
      if (is_hang_up(signal)) return reloader_->request();
      loop_.stop();
    });
  }

  void on_reload(Reload reload) {
    table_.erase();
    for (const std::string& message : reload.messages) say(message);
    reload_failed_ = !reload.plan;
    if (!reload.plan) {
      if (shows_table_) return say("the old probes go on running");
      return tell({.event = "ReloadFailed",
                   .message = "The old probes go on running: " + first_error(reload.messages),
                   .colour = Colour::red});
    }
    const bool was_idle = pending_.empty();
    pending_.assign(std::make_move_iterator(reload.plan->targets.begin()),
                    std::make_move_iterator(reload.plan->targets.end()));
    std::unordered_set<std::string_view> wanted;
    for (const WatchTarget& one : pending_) wanted.insert(one.target.name);
    std::vector<std::string> unwanted;
    for (const auto& entry : watched_) {
      if (!wanted.contains(entry.first)) unwanted.push_back(entry.first);
    }
    for (const std::string& name : unwanted) remove(name);
    if (was_idle) apply_some();
  }

  /// A few at a time, so that probes run in between.
  void apply_some() {
    std::vector<std::string> warnings;
    for (int i = 0; i < targets_per_turn && !pending_.empty(); ++i, pending_.pop_front()) {
      const Diversion diversion{warnings};
      add(std::move(pending_.front()));
    }
    if (!warnings.empty()) table_.erase();
    for (const std::string& warning : warnings) say(warning);
    if (!pending_.empty()) return asio::post(loop_.executor(), [this] { apply_some(); });
    const auto count = static_cast<std::int64_t>(watched_.size());
    tell({.event = "Reloaded",
          .message = "Watching " + std::to_string(count) + (count == 1 ? " target" : " targets"),
          .details = {{"targets", count}}});
  }

  /// A success must stay cheap: there can be thousands a second.
  void on_attempt(const pk::AttemptReport& report) {
    const bool can_fail = report.kind != pk::ProbeKind::readiness;
    if (can_fail && !failed_.empty() && failed_.contains(report.name))
      return on_failed_probe(report);
    if (endpoint_) endpoint_->record(report);
    if (report.result.status != pk::Status::success) return on_trouble(report);
    if (troubles_.empty()) return;
    const auto found = troubles_.find(report.name);
    if (found == troubles_.end()) return;
    found->second.at(static_cast<std::size_t>(report.kind)).reset();
    if (found->second == Troubles{}) troubles_.erase(found);
  }

  /// Tells each step toward the threshold and each change of cause, but no mere repeat.
  void on_trouble(const pk::AttemptReport& report) {
    const pk::Result& result = report.result;
    if (shows_table_) return;
    // A URL's first attempt is an extra one, and its next may be minutes away.
    if (report.extra && !result && watched_.at(report.name).from_file) return;
    const Trouble trouble{result.status, result.reason, result.code, report.progress.count};
    auto& told = troubles_[report.name].at(static_cast<std::size_t>(report.kind));
    if (std::exchange(told, trouble) == trouble) return;
    tell(report.name, {.kind = result ? pk::EventKind::probe_warning : pk::EventKind::unhealthy,
                       .message = describe_attempt(report),
                       .probe = report.kind,
                       .result = result,
                       .progress = report.counted && !result ? report.progress : pk::Progress{}});
  }

  void on_change(const pk::Transition& transition) {
    pk::Event event{.message = capitalised(watched_.at(transition.name).noun),
                    .result = transition.result};
    if (transition.result) event.probe = transition.kind;
    switch (transition.change) {
      case pk::Change::started:
        if (!transition.result) return;
        event.kind = pk::EventKind::startup_succeeded;
        event.message += " passed startup probe";
        break;
      case pk::Change::ready:
        event.kind = pk::EventKind::ready;
        event.message += " is ready";
        break;
      case pk::Change::not_ready:
        event.kind = pk::EventKind::not_ready;
        event.message += " is not ready";
        break;
      case pk::Change::startup_failed:
      case pk::Change::liveness_failed:
        event.kind = pk::EventKind::killing;
        event.message.append(" failed ").append(to_string(transition.kind));
        event.message += " probe; the kubelet would kill it now";
        failed_.emplace(transition.name, transition.kind);
        break;
    }
    tell(transition.name, event);
  }

  /// The monitor holds a failure until it hears of a restart. The process is not ours, so the only
  /// sign of one is that the failed probe passes again.
  void on_failed_probe(const pk::AttemptReport& report) {
    if (!report.result) return;
    take_as_restarted(report.name);
    tell(report.name,
         {.kind = pk::EventKind::started,
          .message = capitalised(watched_.at(report.name).noun) + " passes its " +
                     std::string{to_string(report.kind)} + " probe again; taken as restarted"});
  }

  void take_as_restarted(const std::string& name) {
    failed_.erase(name);
    troubles_.erase(name);
    monitor_.mark_restarted(name, start());
  }

  void tell(const std::string& name, const pk::Event& event) {
    if (!shows_table_) tell(describe_event(options_.format, watched_.at(name).source, event));
  }

  void tell(const EventLine& line) {
    if (shows_table_) return;
    report_event(options_.format, line);
    if (Console::output().error() != 0) loop_.stop();
  }

  void show_table() {
    const pk::TimePoint began = timer_.now();
    if (!Console::output().has_backlog()) {
      show_status(table_, monitor_.snapshot(), monitor_.status(), reload_failed_);
    }
    if (Console::output().error() != 0) return loop_.stop();
    // With many targets it is drawn less often, to leave the time to probing.
    timer_.expires_after(
        std::clamp<pk::Duration>((timer_.now() - began) * 50, shortest_redraw, longest_redraw));
    timer_.async_wait([this](asio::error_code error) {
      if (!error) show_table();
    });
  }

  static constexpr std::chrono::milliseconds shortest_redraw{250};
  static constexpr std::chrono::seconds longest_redraw{5};
  static constexpr int targets_per_turn = 100;

  const Options& options_;
  bool shows_table_;
  std::unordered_map<std::string, Watched> watched_;
  /// What a reload has yet to add or replace.
  std::deque<WatchTarget> pending_;
  bool reload_failed_ = false;
  std::unordered_map<std::string, Troubles> troubles_;
  std::unordered_map<std::string, pk::ProbeKind> failed_;
  LiveTable table_{Console::output()};
  EventLoop loop_;
  // Last to go, since the other tells it of what was dropped.
  Spool errors_{loop_.executor(), Console::errors()};
  Spool output_{loop_.executor()};
  pk::Timer timer_{loop_.executor()};
  pk::Monitor monitor_{loop_.executor(), monitor_options()};
  std::optional<Endpoint> endpoint_;
  // First to go, since its thread posts to the loop.
  std::unique_ptr<Reloader> reloader_;
};

}  // namespace

int watch(const Options& options) {
  auto reloader = options.watch.reload ? std::make_unique<Reloader>(options) : nullptr;
  // Before the loop takes the signals, so that Ctrl-C ends a read of standard input.
  WatchPlan plan = plan_watch(options);
  return Watcher{options, std::move(reloader)}.run(std::move(plan));
}

}  // namespace agent
