// A program with a loop of its own, and no Asio: the monitor probes on its own thread, and the
// callbacks run in ours. With epoll or libuv, watch the descriptor in the same way.

#include <poll.h>

#include <chrono>
#include <iostream>

#include <probekit/exec.hpp>
#include <probekit/monitor_thread.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;

int main() {
  bool ready = false;  // No lock: only this thread touches it.
  const auto on_change = [&](const pk::Transition& transition) {
    std::cout << transition.name << ": " << transition.change << '\n';
    ready = transition.change == pk::Change::ready;
  };
  auto thread = pk::MonitorThread::start({.on_change = on_change}, {.queue_events = true});
  if (!thread) {
    std::cerr << thread.error() << '\n';
    return 1;
  }

  const pk::Probe probe{.handler = pk::Exec{.command = {"true"}}, .period = 1s};
  if (!thread->monitor().add("app", {}, {.readiness = probe})) return 1;

  pollfd events{.fd = thread->descriptor(), .events = POLLIN, .revents = 0};
  while (!ready && ::poll(&events, 1, 60'000) > 0) {
    if (const auto dropped = thread->dispatch()) std::cerr << dropped << " events were dropped\n";
  }
  return ready ? 0 : 1;
}
