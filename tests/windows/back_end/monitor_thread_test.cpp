// A monitor on its own thread, whose events are announced on a socket.

#include <chrono>
#include <string>
#include <thread>

#include <probekit/monitor_thread.hpp>
#include <probekit/tcp_socket.hpp>

#include "support/catch.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

namespace {

bool is_readable(const probekit::MonitorThread& thread, int wait_ms) {
  WSAPOLLFD watch{static_cast<SOCKET>(thread.descriptor()), POLLIN, 0};
  return ::WSAPoll(&watch, 1, wait_ms) == 1;
}

}  // namespace

TEST_CASE("a monitor's thread wakes WSAPoll for its events, and leaves nothing") {
  namespace pk = probekit;
  const support::LeakCheck leaks;
  {
    const support::Server server{""};
    std::string log;
    const auto on_change = [&, ours = std::this_thread::get_id()](const pk::Transition& told) {
      if (std::this_thread::get_id() != ours) log += "on another thread: ";
      log += std::string{to_string(told.change)} + ' ';
    };
    auto thread = pk::MonitorThread::start({.on_change = on_change}, {.queue_events = true});
    REQUIRE(thread);
    CHECK_FALSE(is_readable(*thread, 0));

    const pk::Probe probe{.handler = pk::TcpSocket{.port = server.port()},
                          .timeout = std::chrono::seconds{30}};
    REQUIRE(thread->monitor().add("app", {}, {.readiness = probe}));
    while (!log.ends_with("ready ") && is_readable(*thread, 30'000)) thread->dispatch();
    CHECK(log == "started ready ");
    CHECK_FALSE(is_readable(*thread, 0));
  }
  CHECK(leaks.found() == "");
}
