// probekit run --pod: a WorkloadGroup over the containers of one pod.

#include <algorithm>
#include <optional>
#include <utility>

#include <probekit/manifest_pod.hpp>
#include <probekit/workload_group.hpp>

#include "run_loop.hpp"
#include "run_plan.hpp"

namespace agent {
namespace {

/// `printable`, but for tabs, which stack traces are indented with.
std::string printable_with_tabs(std::string_view text) {
  std::string line;
  for (std::size_t tab = 0; (tab = text.find('\t')) != std::string_view::npos;) {
    line.append(pk::printable(text.substr(0, tab))).append("\t");
    text.remove_prefix(tab + 1);
  }
  return line + pk::printable(text);
}

class PodRun {
 public:
  explicit PodRun(const Options& options)
      : options_(options), containers_(containers_to_run(options)) {}

  int run() {
    pk::GroupPlan plan = resolved(pk::manifest::to_group(containers_));
    for (pk::GroupMember& member : plan.members) apply_run_flags(member.workload, options_);
    if (options_.listen) endpoint_.emplace(options_, group_.monitor());
    const auto started = group_.start(std::move(plan));
    if (!started) throw UsageError{started.error().message};
    for (const Container& container : containers_) {
      warn_of_setup_errors(group_.monitor(), container.name);
    }
    tell_phase();
    const pk::Exit exit = loop_.run(group_, [this](int signal) { forward(signal); });
    return loop_.status_after(exit, group_.status().phase != pk::GroupPhase::succeeded);
  }

 private:
  pk::GroupOptions callbacks() {
    return {
        .on_event = [this](const pk::Event& event) { on_event(event); },
        .on_change = [this](const pk::GroupStatus& status) { on_change(status); },
        .on_line = [this](const pk::OutputLine& line) { on_line(line); },
        .on_attempt =
            [this](const pk::AttemptReport& report) {
              if (endpoint_) endpoint_->record(report);
            },
        .on_backlog =
            [this](const pk::MonitorStatus& status) { report_backlog(options_.format, status); },
        .excuse_stalls = options_.excuse_stalls};
  }

  /// Init containers and sidecars do not expect the application's signals, and would die of them.
  void forward(int signal) {
    for (const Container& container : containers_) {
      if (container.kind != pk::manifest::ContainerKind::regular) continue;
      group_.signal(container.name, signal);
    }
  }

  void on_event(const pk::Event& event) {
    const auto is_its = [&](const Container& container) { return container.name == event.name; };
    report_event(options_.format, *std::find_if(containers_.begin(), containers_.end(), is_its),
                 event);
    loop_.check_output();
  }

  void on_change(const pk::GroupStatus& status) {
    const pk::GroupStatus before = std::exchange(status_, status);
    if (before.ready && !status.ready) tell("NotReady", "is not ready", Colour::red);
    if (before.phase != status.phase) tell_phase();
    if (!before.ready && status.ready) tell("Ready", "is ready", Colour::green);
  }

  void tell_phase() {
    const std::string phase{to_string(status_.phase)};
    if (status_.phase != pk::GroupPhase::failed) return tell(phase, "is " + phase, Colour::plain);
    const bool is_late = status_.reason == pk::Reason::timeout;
    tell(phase,
         std::string{"is Failed: "} + (is_late ? "DeadlineExceeded: " : "") + status_.message,
         Colour::red);
  }

  void tell(const std::string& what, const std::string& predicate, Colour colour) {
    const Container& first = containers_.front();
    EventLine line{.workload = first.workload,
                   .event = "Pod" + what,
                   .message = "The pod " + predicate,
                   .colour = colour,
                   .details = {{"namespace", first.target.labels.at("namespace")},
                               {"phase", std::string{to_string(status_.phase)}}}};
    if (status_.reason != pk::Reason::none) {
      line.details.emplace_back("reason", std::string{to_string(status_.reason)});
    }
    report_event(options_.format, line);
    loop_.check_output();
  }

  void on_line(const pk::OutputLine& line) {
    const bool to_output =
        options_.format == Format::text && line.stream == pk::OutputStream::standard_output;
    (to_output ? Console::output() : Console::errors())
        .write('[' + pk::printable(line.name) + "] " + printable_with_tabs(line.text) + '\n');
    loop_.check_output();
  }

  const Options& options_;
  std::vector<Container> containers_;
  pk::GroupStatus status_;
  RunLoop loop_{options_};
  pk::WorkloadGroup group_{loop_.executor(), callbacks()};
  std::optional<Endpoint> endpoint_;
};

}  // namespace

int run_pod(const Options& options) { return PodRun{options}.run(); }

}  // namespace agent
