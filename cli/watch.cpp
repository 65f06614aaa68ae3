// probekit watch: a Monitor over the containers of some manifests.

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>

#include <probekit/manifest.hpp>
#include <probekit/monitor.hpp>
#include <probekit/timer.hpp>

#include "endpoint.hpp"
#include "event_loop.hpp"
#include "events.hpp"
#include "spool.hpp"
#include "status_table.hpp"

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

struct TargetNames {
  /// One for each container.
  std::vector<std::string> unique{};
  Endpoint::Aliases aliases{};
};

/// Namesakes are numbered. Those that a namespace tells apart answer to a number as well.
TargetNames target_names(const std::vector<Container>& containers) {
  using Counts = std::unordered_map<std::string, int>;
  const auto numbered = [](const std::string& name, Counts& counts) {
    const int count = ++counts[name];
    return count == 1 ? name : name + '#' + std::to_string(count);
  };
  TargetNames names;
  Counts qualified;
  Counts plain;
  for (const Container& container : containers) {
    const std::string& name = names.unique.emplace_back(numbered(container.target.name, qualified));
    std::string alias = numbered(container.workload + '/' + container.name, plain);
    if (alias != name) names.aliases.emplace(std::move(alias), name);
  }
  return names;
}

void keep_connections(Container& container, const KeepAliveFlags& flags) {
  if (flags.max_age && !flags.wanted && !flags.grpc_watch) {
    throw UsageError{"--max-connection-age needs --keep-alive or --grpc-watch"};
  }
  const auto keep = [&](pk::SocketOptions& socket) {
    socket.keep_alive = flags.wanted;
    socket.max_age = flags.max_age.value_or(socket.max_age);
  };
  for (Check& check : container.checks) {
    if (auto* const http = std::get_if<pk::HttpGet>(&check.action)) keep(http->socket);
    if (auto* const grpc = std::get_if<pk::Grpc>(&check.action)) {
      keep(grpc->socket);
      grpc->watch = flags.grpc_watch;
    }
  }
}

class Watcher {
 public:
  explicit Watcher(const Options& options)
      : options_(options),
        containers_(select_checks(options)),
        shows_table_(options.format == Format::text && Console::output().is_terminal()) {}

  int run() {
    for (Container& container : containers_) keep_connections(container, options_.keep_alive);
    const TargetNames names = target_names(containers_);
    if (options_.listen) endpoint_.emplace(options_, monitor_, names.aliases);
    for (std::size_t i = 0; i < containers_.size(); ++i) add(containers_[i], names.unique[i]);
    // Only now, since a bad container must stop us before anything is told.
    for (const Container& container : containers_) {
      tell(container,
           {.kind = pk::EventKind::started, .message = "Watching container " + container.name});
    }
    if (shows_table_) show_table();
    if (Console::output().error() == 0) loop_.run();
    return exit_success;
  }

 private:
  /// What was last told of a probe that is not succeeding.
  using Trouble = std::tuple<pk::Status, pk::Reason, std::optional<int>, int>;
  using Troubles = std::array<std::optional<Trouble>, pk::probe_kinds.size()>;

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

  void add(const Container& container, const std::string& name) {
    pk::Probes probes = resolved(to_probes(container));
    tune(probes, options_);
    by_name_.emplace(name, &container);
    const auto added = monitor_.add(name, container.target, probes, start());
    if (!added) throw UsageError{added.error().message};
    warn_of_setup_errors(monitor_, name);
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
    if (shows_table_ || (report.extra && !result)) return;
    const Trouble trouble{result.status, result.reason, result.code, report.progress.count};
    auto& told = troubles_[report.name].at(static_cast<std::size_t>(report.kind));
    if (std::exchange(told, trouble) == trouble) return;
    tell(*by_name_.at(report.name),
         {.kind = result ? pk::EventKind::probe_warning : pk::EventKind::unhealthy,
          .message = describe_attempt(report),
          .probe = report.kind,
          .result = result,
          .progress = report.counted && !result ? report.progress : pk::Progress{}});
  }

  void on_change(const pk::Transition& transition) {
    const Container& container = *by_name_.at(transition.name);
    pk::Event event{.message = "Container " + container.name, .result = transition.result};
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
        failed_.insert(transition.name);
        break;
    }
    tell(container, event);
  }

  /// The monitor holds a failure until it hears of a restart. The process is not ours, so the only
  /// sign of one is that the failed probe passes again.
  void on_failed_probe(const pk::AttemptReport& report) {
    if (!report.result) return;
    failed_.erase(report.name);
    troubles_.erase(report.name);
    monitor_.mark_restarted(report.name, start());
    const Container& container = *by_name_.at(report.name);
    tell(container,
         {.kind = pk::EventKind::started,
          .message = "Container " + container.name + " passes its " +
                     std::string{to_string(report.kind)} + " probe again; taken as restarted"});
  }

  void tell(const Container& container, const pk::Event& event) {
    if (shows_table_) return;
    report_event(options_.format, container, event);
    if (Console::output().error() != 0) loop_.stop();
  }

  void show_table() {
    const pk::TimePoint began = timer_.now();
    if (!Console::output().has_backlog()) {
      show_status(table_, monitor_.snapshot(), monitor_.status());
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

  const Options& options_;
  std::vector<Container> containers_;
  bool shows_table_;
  std::unordered_map<std::string, const Container*> by_name_;
  std::unordered_map<std::string, Troubles> troubles_;
  std::unordered_set<std::string> failed_;
  LiveTable table_{Console::output()};
  EventLoop loop_;
  Spool spool_{loop_.executor()};
  pk::Timer timer_{loop_.executor()};
  pk::Monitor monitor_{loop_.executor(), monitor_options()};
  std::optional<Endpoint> endpoint_;
};

}  // namespace

int watch(const Options& options) { return Watcher{options}.run(); }

}  // namespace agent
