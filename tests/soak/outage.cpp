// Real runs of a slow agent and of an outage. docs/performance.md describes them.
// usage: probekit-outage [SCENARIO...]
//
// This process serves the targets. The agent is a copy of it, so that it can be stopped alone.

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <probekit/exec.hpp>
#include <probekit/http_get.hpp>
#include <probekit/monitor.hpp>

#include "support/process.hpp"
#include "support/real_servers.hpp"
#include "support/server.hpp"

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr std::array<std::string_view, 9> scenarios{"idle",          "quota",       "polled",
                                                    "saturated",     "suspended",   "outage",
                                                    "outage-no-cap", "outage-1024", "processes"};

struct Ports {
  int http, https, nginx_http, nginx_https, stalled;
};

/// A monitor that keeps the time of every verdict. Names say whether a target is healthy.
class Agent {
 public:
  explicit Agent(pk::MonitorOptions options)
      : monitor_{io_.get_executor(), noting(std::move(options))} {}

  void add(std::string_view kind, const pk::ProbeHandler& handler, pk::Duration period,
           pk::Start start = pk::Start::now) {
    const std::string name = std::string{kind} + '-' + std::to_string(monitor_.size());
    if (kind != "load") (kind == "hung" ? hung_ : healthy_)[name];
    const pk::Probe probe{.handler = handler, .period = period, .timeout = period};
    if (!monitor_.add(name, {}, {.liveness = probe}, start)) throw std::runtime_error{"add"};
  }

  void run(pk::Duration length, bool polled) {
    began_ = std::chrono::steady_clock::now();
    if (!polled) io_.run_for(length);
    while (elapsed() < length) {
      io_.poll();
      std::this_thread::sleep_for(100ms);
    }
  }

  /// Prints the figures. True if every hung target was found, and no healthy one blamed.
  bool report() const {
    const Seconds known = all_failed(1);
    const Seconds found = all_failed(3);
    std::cout << "hung timed out once by " << text(known) << ", found by " << text(found)
              << "; healthy blamed " << blamed_ << " times, waited at most "
              << text(longest_wait({})) << ", and " << text(longest_wait(known))
              << " after those first timeouts; " << unknown_ << " unknown; "
              << static_cast<int>(attempts_ / elapsed().count()) << " attempts a second\n";
    return found != Seconds::max() && blamed_ == 0;
  }

 private:
  using Verdicts = std::map<std::string, std::vector<Seconds>>;

  static std::string text(Seconds time) {
    if (time == Seconds::max()) return "never";
    return pk::format_duration(std::chrono::round<std::chrono::duration<int, std::deci>>(time));
  }

  pk::MonitorOptions noting(pk::MonitorOptions options) {
    options.on_attempt = [this](const pk::AttemptReport& report) {
      ++attempts_;
      if (report.result.status == pk::Status::unknown) {
        ++unknown_;
      } else if (hung_.contains(report.name)) {
        hung_[report.name].push_back(elapsed());
      } else if (!report.result) {
        if (++blamed_ == 1) std::cout << '(' << report.name << ": " << report.result << ") ";
      } else if (healthy_.contains(report.name)) {
        healthy_[report.name].push_back(elapsed());
      }
    };
    return options;
  }

  Seconds elapsed() const { return std::chrono::steady_clock::now() - began_; }

  Seconds all_failed(std::size_t times) const {
    Seconds latest{};
    for (const auto& [name, failures] : hung_) {
      latest = std::max(latest, failures.size() < times ? Seconds::max() : failures[times - 1]);
    }
    return latest;
  }

  Seconds longest_wait(Seconds from) const {
    if (from == Seconds::max()) return from;
    Seconds longest{};
    for (const auto& [name, passes] : healthy_) {
      Seconds last = from;
      for (const Seconds pass : passes) {
        longest = std::max(longest, pass - last);
        last = std::max(last, pass);
      }
      longest = std::max(longest, elapsed() - last);
    }
    return longest;
  }

  asio::io_context io_;
  pk::Monitor monitor_;
  std::chrono::steady_clock::time_point began_;
  Verdicts hung_;
  Verdicts healthy_;
  int attempts_ = 0;
  int unknown_ = 0;
  int blamed_ = 0;
};

void set_limit(decltype(RLIMIT_NOFILE) resource, rlim_t value) {
  const rlimit limit{value, value};
  if (::setrlimit(resource, &limit) != 0) support::throw_errno("setrlimit");
}

void run_slowly(Agent& agent, std::string_view scenario, const Ports& ports) {
  const pk::HttpGet load{
      .port = ports.nginx_https, .path = "/healthz", .scheme = pk::Scheme::https};
  for (int i = 0; scenario == "saturated" && i < 3000; ++i) {
    agent.add("load", load, 1s, pk::Start::already_running);
  }
  for (const std::string kind : {"hung", "healthy"}) {
    agent.add(kind, pk::HttpGet{.port = ports.http, .path = kind}, 1s);
    agent.add(kind, pk::HttpGet{.port = ports.https, .path = kind, .scheme = pk::Scheme::https},
              1s);
  }
  agent.run(scenario == "saturated" ? 30s : 13s, scenario == "polled");
}

void run_outage(Agent& agent, std::string_view scenario, const Ports& ports) {
  const bool scarce = scenario == "outage-1024";
  set_limit(RLIMIT_NOFILE, scarce ? 1024 : 20'000);
  for (int i = 0; i < 5000; ++i) {
    const bool hangs = i % 5 < 2;
    const pk::HttpGet get{.port = hangs ? ports.stalled : ports.nginx_http, .path = "/healthz"};
    agent.add(hangs ? "hung" : "healthy", get, 10s, pk::Start::already_running);
  }
  agent.run(scarce ? 110s : 45s, false);
}

void run_commands(Agent& agent) {
  // The limit counts all of a user's processes, and does not bind root.
  constexpr uid_t unused_user = 54'321;
  if (::setuid(unused_user) != 0) support::throw_errno("setuid (this scenario needs root)");
  set_limit(RLIMIT_NPROC, 60);
  for (int i = 0; i < 90; ++i) {
    const bool hangs = i % 3 == 0;
    const pk::Exec exec{
        .command = {"/bin/sh", "-c", hangs ? "sleep 60; :" : "echo up | grep -q up"}};
    agent.add(hangs ? "hung" : "healthy", exec, 1s);
  }
  agent.run(30s, false);
}

bool be_agent(std::string_view scenario, const Ports& ports) {
  pk::MonitorOptions options;
  if (scenario == "outage-no-cap") options.max_in_flight = 0;
  Agent agent{options};
  if (scenario == "processes") {
    run_commands(agent);
  } else if (scenario.starts_with("outage")) {
    run_outage(agent, scenario, ports);
  } else {
    run_slowly(agent, scenario, ports);
  }
  return agent.report();
}

void serve(support::Connection& connection) {
  if (connection.read_request().starts_with("GET /hung")) {
    connection.read_all();
  } else if (connection.pause(300ms)) {
    connection.send("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
  }
}

bool host(const std::string& scenario) {
  const support::Server http{serve};
  const support::Server https{serve, {.tls = support::ServerTls{}}};
  const support::Nginx nginx;
  const support::StalledPort stalled;
  std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe"), "--agent",
                                   scenario};
  for (const std::uint16_t port :
       {http.port(), https.port(), nginx.http_port(), nginx.https_port(), stalled.port()}) {
    command.push_back(std::to_string(port));
  }
  const support::Process agent{command};
  const auto stop_for = [&](pk::Duration length) {
    agent.signal(SIGSTOP);
    std::this_thread::sleep_for(length);
    agent.signal(SIGCONT);
  };
  if (scenario == "suspended") {
    while (https.connections() == 0 && !agent.status()) std::this_thread::sleep_for(100us);
    stop_for(5s);
  }
  while (!agent.status()) {
    std::this_thread::sleep_for(10ms);
    if (scenario == "quota") stop_for(90ms);
  }
  std::cout << scenario << ": " << agent.output() << agent.errors() << std::flush;
  return agent.status() == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> words{argv + 1, argv + argc};
  if (!words.empty() && words.front() == "--agent") {
    const auto port = [&](std::size_t index) { return std::stoi(words.at(index + 2)); };
    return be_agent(words.at(1), {port(0), port(1), port(2), port(3), port(4)}) ? 0 : 1;
  }
  if (words.empty()) words.assign(scenarios.begin(), scenarios.end());
  bool passed = true;
  for (const std::string& scenario : words) {
    if (std::ranges::count(scenarios, scenario) == 0)
      throw std::runtime_error{"no scenario " + scenario};
    passed = host(scenario) && passed;
  }
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
