// probekit run: a Supervisor over one container.

#include <optional>

#include <probekit/manifest.hpp>
#include <probekit/supervisor.hpp>

#include "run_loop.hpp"
#include "run_plan.hpp"

namespace agent {
namespace {

class ContainerRun {
 public:
  explicit ContainerRun(const Options& options)
      : options_(options), container_(containers_to_run(options).front()) {}

  int run() {
    pk::Workload workload = make_workload();
    if (options_.listen) endpoint_.emplace(options_, supervisor_.monitor());
    const auto started = supervisor_.start(std::move(workload));
    if (!started) throw UsageError{started.error().message};
    warn_of_setup_errors(supervisor_.monitor(), container_.name);
    const pk::Exit exit =
        loop_.run(supervisor_, [this](int signal) { supervisor_.signal(signal); });
    return loop_.status_after(exit, exit.code != 0 || (killed_ && !options_.run.exit_code));
  }

 private:
  pk::Workload make_workload() const {
    pk::Workload workload = resolved(to_workload(container_));
    apply_run_flags(workload, options_);
    workload.target.name = container_.name;
    workload.contain = options_.run.contain;
    if (options_.format == Format::json) workload.output = pk::OutputMode::standard_error;
    return workload;
  }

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

  void on_event(const pk::Event& event) {
    if (event.kind == pk::EventKind::started) killed_ = false;
    if (event.kind == pk::EventKind::killing) killed_ = true;
    report_event(options_.format, container_, event);
    loop_.check_output();
  }

  const Options& options_;
  Container container_;
  RunLoop loop_{options_};
  pk::Supervisor supervisor_{loop_.executor(), callbacks()};
  std::optional<Endpoint> endpoint_;
  bool killed_ = false;
};

}  // namespace

int run(const Options& options) {
  return options.run.pod ? run_pod(options) : ContainerRun{options}.run();
}

}  // namespace agent
