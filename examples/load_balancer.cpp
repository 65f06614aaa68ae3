// A load balancer's checker: probes and real requests decide together which backends get traffic,
// and one whose requests fail is ejected for a while.

#include <chrono>
#include <iostream>
#include <string>
#include <thread>

#include <probekit/flap_damping.hpp>
#include <probekit/monitor_thread.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;

namespace {

/// Stands in for an `HttpGet` of a health page, which passes even while requests fail.
struct HealthPage {
  pk::PreparedCheck prepare(const pk::Setup& /*setup*/) const {
    return [](const pk::Attempt& attempt) { attempt.finish(pk::Result::success()); };
  }
};

/// Stands in for forwarding a request.
pk::Result forward_to(const std::string& backend) {
  if (backend == "good") return pk::Result::success();
  return pk::Result::failure(pk::Reason::bad_status, "502 Bad Gateway");
}

}  // namespace

int main() {
  const auto print = [](const pk::Transition& transition) {
    std::cout << transition.name << ": " << transition.change << '\n';
  };
  auto checker = pk::MonitorThread::start({.on_change = print, .report_initial_failure = true});
  if (!checker) {
    std::cerr << checker.error() << '\n';
    return 1;
  }
  pk::Monitor& monitor = checker->monitor();

  const pk::Probe probe{.handler = HealthPage{},
                        .period = 1min,
                        .policy = pk::FlapDamping{},
                        .jitter = 5s,
                        .failing_period = 20s};
  int failed = 0;
  for (const std::string name : {"good", "bad"}) {
    if (!monitor.add(name, {}, {.readiness = probe})) return 1;
    const pk::TargetHandle backend = *monitor.handle(name);  // Keep it beside the address.
    while (!backend.ready()) std::this_thread::sleep_for(1ms);

    // What any number of threads would do for each request.
    for (int request = 0; request < 100 && backend.ready(); ++request) {
      const pk::Result result = forward_to(name);
      backend.report(result);
      if (result) continue;
      ++failed;
      if (!backend.ready()) monitor.eject(name, 5min);  // Its next probe would let it back in.
    }
  }
  std::cout << "bad was ejected after " << failed << " failed requests\n";
  return failed == 3 && monitor.snapshot("bad")->ejected && monitor.snapshot("good")->ready ? 0 : 1;
}
