// probekit run: a Supervisor over one container.

#include <csignal>
#include <optional>

#include <probekit/manifest.hpp>
#include <probekit/supervisor.hpp>

#include "endpoint.hpp"
#include "event_loop.hpp"
#include "events.hpp"
#include "spool.hpp"
#include "variables.hpp"

namespace agent {
namespace {

Container sole_container(const Options& options) {
  std::vector<Container> containers = select_containers(options);
  if (options.manifest.containers.empty()) {
    std::erase_if(containers, [](const Container& container) {
      return container.kind != pk::manifest::ContainerKind::regular;
    });
  }
  if (containers.empty()) throw UsageError{"found no container"};
  if (containers.size() == 1) return std::move(containers.front());
  throw UsageError{"run takes one container, and there are " + std::to_string(containers.size()) +
                   "; choose with --workload (" + choices(containers, &Container::workload) +
                   ") and --container (" + choices(containers, &Container::name) + ')'};
}

pk::RestartPolicy restart_policy_of(Restart flag, pk::RestartPolicy written) {
  if (flag == Restart::as_written) return written;
  if (flag == Restart::always) return pk::RestartPolicy::always;
  return flag == Restart::on_failure ? pk::RestartPolicy::on_failure : pk::RestartPolicy::never;
}

pk::Workload make_workload(Container container, const Options& options) {
  if (!options.command.empty()) {
    const pk::Variables visible = over_environment(container.target.env);
    container.command = expand_command(options, visible);
    note_lost_dollars(options, visible);
    for (std::string& word : container.command) word = pk::escape(word);
    container.args.clear();
  } else if (container.command.empty()) {
    throw UsageError{"container \"" + container.name +
                     "\" has no command, and its image is not read; give one after --"};
  }
  pk::Workload workload = resolved(to_workload(container));
  const RunFlags& flags = options.run;
  workload.target.name = container.name;
  workload.restart_policy = restart_policy_of(flags.restart, workload.restart_policy);
  workload.termination_grace = flags.grace.value_or(workload.termination_grace);
  workload.back_off.initial = flags.back_off.value_or(workload.back_off.initial);
  workload.back_off.max = flags.max_back_off.value_or(workload.back_off.max);
  workload.contain = flags.contain;
  if (options.format == Format::json) workload.output = pk::OutputMode::standard_error;
  tune(workload.probes, options);
  return workload;
}

class Supervising {
 public:
  explicit Supervising(const Options& options)
      : options_(options), container_(sole_container(options)) {}

  int run() {
    pk::Workload workload = make_workload(container_, options_);
    if (options_.listen) endpoint_.emplace(options_, supervisor_.monitor());
    const auto started = supervisor_.start(std::move(workload));
    if (!started) throw UsageError{started.error().message};
    warn_of_setup_errors(supervisor_.monitor(), container_.name);
    loop_.on_signal([this](int signal) { on_signal(signal); });
    supervisor_.async_wait([this](const pk::Exit& exit) {
      status_ = status_after(exit);
      loop_.stop();
    });
    loop_.run();
    if (!stopping_) Console::output().flush(-1);  // Nobody is in a hurry, until a signal comes.
    return status_;
  }

 private:
  pk::SupervisorOptions callbacks() {
    return {
        .on_event = [this](const pk::Event& event) { on_event(event); },
        .on_attempt =
            [this](const pk::AttemptReport& report) {
              if (endpoint_) endpoint_->record(report);
            },
        .on_backlog =
            [this](const pk::MonitorStatus& status) { report_backlog(options_.format, status); },
        .excuse_stalls = options_.excuse_stalls};
  }

  /// The workload outlives a reader of its events, so a failed write stops nothing.
  void on_event(const pk::Event& event) {
    if (event.kind == pk::EventKind::started) killed_ = false;
    if (event.kind == pk::EventKind::killing) killed_ = true;
    report_event(options_.format, container_, event);
  }

  /// A second Ctrl-C is impatience. A second SIGTERM is not: some senders signal both a process and
  /// its group.
  void on_signal(int signal) {
    if (signal == SIGQUIT || (signal == SIGINT && stopping_)) {
      supervisor_.kill();
    } else if (!stopping_) {
      supervisor_.stop();
    }
    stopping_ = true;
  }

  int status_after(const pk::Exit& exit) const {
    if (stopping_) return exit_success;
    if (exit.error != pk::Reason::none && exit.error != pk::Reason::cannot_start) {
      return exit_unknown;
    }
    return exit.code == 0 && !killed_ ? exit_success : exit_failure;
  }

  const Options& options_;
  Container container_;
  EventLoop loop_;
  Spool spool_{loop_.executor()};
  pk::Supervisor supervisor_{loop_.executor(), callbacks()};
  std::optional<Endpoint> endpoint_;
  bool stopping_ = false;
  bool killed_ = false;
  int status_ = exit_unknown;
};

}  // namespace

int run(const Options& options) { return Supervising{options}.run(); }

}  // namespace agent
