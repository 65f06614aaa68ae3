// Kept connections to nginx and etcd, which close idle connections, reload and restart at random.
// Usage: probekit-soak-kept [SECONDS [SEED]]

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <future>
#include <iostream>
#include <map>

#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <malloc.h>

#include <probekit/grpc.hpp>
#include <probekit/http_get.hpp>
#include <probekit/monitor.hpp>

#include "support/real_servers.hpp"
#include "support/resources.hpp"

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// When a server may be blamed.
class Downtime {
 public:
  template <class Restart>
  void during(Restart restart) {
    until_ = Clock::time_point::max();
    restart();
    until_ = Clock::now();
    ++count_;
  }

  bool has_been_since(Clock::time_point time) const { return until_.load() >= time; }
  int count() const { return count_; }

 private:
  std::atomic<Clock::time_point> until_{Clock::time_point::min()};
  int count_ = 0;
};

struct Servers {
  support::Etcd etcd;
  // Probes come about as often as it closes idle connections, so that the two often cross.
  support::Nginx nginx{{.server = "keepalive_timeout 50ms; keepalive_requests 40;\n"
                                  "location = /moved { return 302 /healthz; }\n"
                                  "location /grpc.health.v1.Health/ { grpc_pass 127.0.0.1:" +
                                  std::to_string(etcd.port()) + "; }",
                        .master_process = true}};
  Downtime etcd_down;
  Downtime nginx_down;
};

struct Kind {
  pk::ProbeHandler handler{};
  std::vector<const Downtime*> needs{};
  int passed = 0;
  int reused = 0;
  int excused = 0;
  int blamed = 0;
};

std::map<std::string, Kind> make_kinds(const Servers& servers) {
  const pk::SocketOptions kept{.keep_alive = true, .max_age = 4s};
  const auto get = [&](std::uint16_t port, pk::Scheme scheme, const std::string& path) {
    return pk::HttpGet{.port = port, .path = path, .scheme = scheme, .socket = kept};
  };
  const auto grpc = [&](std::uint16_t port, bool watch) {
    return pk::Grpc{.port = port, .socket = kept, .watch = watch};
  };
  const auto& [etcd, nginx, etcd_down, nginx_down] = servers;
  using enum pk::Scheme;
  return {{"nginx HTTP", {get(nginx.http_port(), http, "/healthz"), {&nginx_down}}},
          {"nginx redirect", {get(nginx.http_port(), http, "/moved"), {&nginx_down}}},
          {"nginx HTTPS", {get(nginx.https_port(), https, "/healthz"), {&nginx_down}}},
          {"nginx HTTP/2", {get(nginx.h2_port(), https, "/healthz"), {&nginx_down}}},
          {"nginx gRPC", {grpc(nginx.h2c_port(), false), {&nginx_down, &etcd_down}}},
          {"nginx Watch", {grpc(nginx.h2c_port(), true), {&nginx_down, &etcd_down}}},
          {"etcd HTTP", {get(etcd.metrics_port(), http, "/livez"), {&etcd_down}}},
          {"etcd gRPC", {grpc(etcd.port(), false), {&etcd_down}}},
          {"etcd Watch", {grpc(etcd.port(), true), {&etcd_down}}}};
}

void judge(Kind& kind, const pk::AttemptReport& report) {
  const pk::Result& result = report.result;
  // The result may have waited for the event loop.
  const Clock::time_point began = Clock::now() - result.timings.total - 100ms;
  if (result) {
    ++kind.passed;
    if (result.timings.connect == 0s) ++kind.reused;
  } else if (std::ranges::any_of(kind.needs,
                                 [&](const auto* down) { return down->has_been_since(began); })) {
    ++kind.excused;
  } else {
    ++kind.blamed;
    std::cout << "blamed " << report.name << ": " << result << '\n';
  }
}

/// Each round does everything once, in a random order and at random moments.
void disturb(Servers& servers, std::mt19937& random) {
  const auto reload = [&] { servers.nginx.process().signal(SIGHUP); };
  const auto restart = [](auto& server, Downtime& down, int signal) {
    return [&server, &down, signal] { down.during([&] { server.restart(signal); }); };
  };
  std::array<std::function<void()>, 7> steps{reload,
                                             reload,
                                             reload,
                                             restart(servers.nginx, servers.nginx_down, SIGQUIT),
                                             restart(servers.nginx, servers.nginx_down, SIGKILL),
                                             restart(servers.etcd, servers.etcd_down, SIGTERM),
                                             restart(servers.etcd, servers.etcd_down, SIGKILL)};
  std::ranges::shuffle(steps, random);
  for (const auto& step : steps) {
    step();
    std::this_thread::sleep_for(std::chrono::milliseconds{200 + random() % 600});
  }
}

bool soak(Servers& servers, std::chrono::seconds length, std::mt19937& random) {
  std::map<std::string, Kind> kinds = make_kinds(servers);
  asio::io_context io;
  pk::Monitor monitor{io.get_executor(), {.on_attempt = [&](const pk::AttemptReport& report) {
                        judge(kinds.at(report.name.substr(0, report.name.find('#'))), report);
                      }}};
  for (const auto& [name, kind] : kinds) {
    for (const auto period : {20ms, 49ms, 50ms, 51ms, 900ms}) {
      const pk::Probe probe{.handler = kind.handler, .period = period, .timeout = 30s};
      if (!monitor.add(name + '#' + pk::format_duration(period), {}, {.readiness = probe})) {
        return false;
      }
    }
  }
  // The servers are started from this thread, since they die with the one that starts them.
  auto loop = std::async(std::launch::async, [&io] { io.run(); });
  // Declared after it, so that an exception leaves the loop without work.
  std::optional<pk::Monitor> running{std::move(monitor)};
  std::vector<std::size_t> heap;
  for (const Clock::time_point end = Clock::now() + length; heap.empty() || Clock::now() < end;) {
    disturb(servers, random);
    heap.push_back(::mallinfo2().uordblks / 1024);
  }
  running.reset();
  loop.get();

  bool sound = true;
  for (const auto& [name, kind] : kinds) {
    std::cout << name << ": passed " << kind.passed << " (" << kind.reused
              << " on kept connections), failed while down " << kind.excused << ", blamed "
              << kind.blamed << '\n';
    sound = sound && kind.blamed == 0 && kind.reused > 0;
  }
  std::cout << "restarts: " << servers.nginx_down.count() + servers.etcd_down.count()
            << "\nheap: " << heap.front() << " KiB after the first round, " << heap.back()
            << " KiB after the last\n";
  // How many connections are open at that moment is chance.
  constexpr std::size_t all_connections = 2048;
  return sound && heap.back() <= heap.front() + all_connections;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::chrono::seconds length{arguments.empty() ? 600 : std::stoi(arguments[0])};
  const auto seed = arguments.size() > 1 ? std::stoul(arguments[1]) : std::random_device{}();
  std::cout << "seed: " << seed << '\n';
  std::mt19937 random{seed};
  Servers servers;
  const support::LeakCheck leaks;
  const bool sound = soak(servers, length, random);
  const std::string leaked = leaks.found();
  std::cout << "descriptors, threads and children gained: " << (leaked.empty() ? "none" : leaked)
            << '\n';
  return sound && leaked.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "probekit-soak-kept: " << error.what() << '\n';
  return EXIT_FAILURE;
}
