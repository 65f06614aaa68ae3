#pragma once

#include <unistd.h>

#include <chrono>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>

#include <probekit/workload_group_events.hpp>

#include "service.hpp"

namespace demo {

/// What should happen, in order.
enum class Scene {
  init,
  sidecar,
  slow_start,
  ready,
  hung,
  liveness_failure,
  pre_stop,
  restart,
  ready_again,
  stopped,
  sidecar_last,
  end
};

/// Narrates what happens, and keeps track of how much of the story has really been seen.
class Story {
 public:
  /// The scene that it waits for.
  Scene awaited() const { return awaited_; }

  void tell(std::string_view who, std::string_view what) const {
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start_;
    std::cout << std::fixed << std::setprecision(1) << std::right << std::setw(6) << time.count()
              << " s  " << std::left << std::setw(18) << who << probekit::printable(what) << '\n'
              << std::flush;
  }

  void on_event(const probekit::Event& event) {
    using enum probekit::EventKind;
    using enum probekit::ProbeKind;
    tell(to_string(event.kind), event.message);
    if (event.name == "migrate" && event.kind == exited) see(Scene::init);
    if (event.name == "logs" && event.kind == started) see(Scene::sidecar);
    if (event.name == "logs" && event.kind == exited) see(Scene::sidecar_last);
    if (event.name != "web") return;
    const bool timed_out = event.result && event.result->reason == probekit::Reason::timeout;
    if (event.kind == unhealthy && event.probe == startup) see(Scene::slow_start);
    if (event.kind == ready) see(event.restarts == 0 ? Scene::ready : Scene::ready_again);
    if (event.kind == unhealthy && timed_out) see(Scene::hung);
    if (event.kind == killing && event.probe == liveness) see(Scene::liveness_failure);
    if (event.kind == started && event.restarts == 1) see(Scene::restart);
    if (event.kind == exited) see(Scene::stopped);
  }

  void on_line(const probekit::OutputLine& line) {
    tell('[' + std::string{line.name} + ']', line.text);
    if (line.text == drain_notice) see(Scene::pre_stop);
  }

  static std::string_view caption(Scene scene) {
    switch (scene) {
      case Scene::init:
        return "Init container: it has run to its end, before anything else started.";
      case Scene::sidecar:
        return "Sidecar: it starts before the service, and stays.";
      case Scene::slow_start:
        return "Slow start: the startup probe waits, and holds back the other two.";
      case Scene::ready:
        return "Ready: it would get traffic now. Next, we make it deadlock.";
      case Scene::hung:
        return "Hung: probes time out.";
      case Scene::liveness_failure:
        return "Liveness failure: two in a row, so it must go.";
      case Scene::pre_stop:
        return "preStop: the hook runs first, then SIGTERM, then SIGKILL when the grace ends.";
      case Scene::restart:
        return "Restart: the first one has no back-off.";
      case Scene::ready_again:
        return "Ready again. Now we stop the pod gracefully.";
      case Scene::stopped:
        return "Stopped: the service goes first.";
      case Scene::sidecar_last:
        return "Sidecar last: it got its SIGTERM only when the service had gone.";
      case Scene::end:
        break;
    }
    return "Seen: init container, sidecar, slow start, ready, hung, liveness failure, preStop, "
           "restart, ready again, a stop in order.";
  }

 private:
  void see(Scene scene) {
    if (scene != awaited_) return;
    const int number = static_cast<int>(scene) + 1;
    awaited_ = static_cast<Scene>(number);
    std::cout << (bold_ ? "\x1b[1m" : "") << '[' << number << '/' << static_cast<int>(Scene::end)
              << "] " << caption(scene) << (bold_ ? "\x1b[0m" : "") << '\n'
              << std::flush;
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Scene awaited_ = Scene::init;
  bool bold_ = ::isatty(STDOUT_FILENO) == 1;
};

}  // namespace demo
