// Mixes all four strategies with faults, and with targets that come and go, on loopback.
// Usage: probekit-soak [ATTEMPTS]. It gives up after an hour.

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <probekit/exec.hpp>
#include <probekit/grpc.hpp>
#include <probekit/http_get.hpp>
#include <probekit/monitor.hpp>
#include <probekit/tcp_socket.hpp>

#include "support/ports.hpp"
#include "support/real_servers.hpp"
#include "support/resources.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t target_count = 96;
/// Memory and the share of unknowns are judged only in a run this long.
constexpr std::uint64_t long_run = 200'000;

struct Kind {
  std::string name;
  bool healthy;
  pk::Duration period;
  pk::ProbeHandler handler;
  /// The kinds that end only by their deadline get the kubelet's 1 s. This program keeps its own
  /// loop so busy that much shorter timeouts would often count as stalled.
  pk::Duration timeout = 10s;
};

struct Servers {
  support::Nginx nginx{{.server = "access_log off;"
                                  "location = /sick { return 503; }"
                                  "location = /drop { return 444; }"
                                  "location = /loop { return 302 /loop; }"
                                  "location = /slow { limit_rate 1; return 200 slow; }"}};
  support::Etcd etcd;
  support::RefusingPort refusing;
  support::StalledPort stalled;
};

std::vector<Kind> make_kinds(const Servers& servers) {
  const pk::Port http = servers.nginx.http_port();
  const auto secure = [](pk::Port port) {
    return pk::HttpGet{.port = std::move(port), .path = "/healthz", .scheme = pk::Scheme::https};
  };
  const auto shell = [](const char* script) { return pk::Exec{.command = {"sh", "-c", script}}; };
  return {{"tcp", true, 4ms, pk::TcpSocket{.port = http}},
          {"http", true, 4ms, pk::HttpGet{.host = "localhost", .port = http, .path = "/healthz"}},
          {"https", true, 100ms, secure(servers.nginx.https_port())},
          {"h2", true, 100ms, secure(servers.nginx.h2_port())},
          {"grpc", true, 20ms, pk::Grpc{.port = servers.etcd.port()}},
          {"exec", true, 100ms, pk::Exec{.command = {"echo", "fine"}}},
          {"tcp refused", false, 10ms, pk::TcpSocket{.port = servers.refusing.port()}},
          {"tcp stalled", false, 50ms, pk::TcpSocket{.port = servers.stalled.port()}, 1s},
          {"http 503", false, 10ms, pk::HttpGet{.port = http, .path = "/sick"}},
          {"http dropped", false, 10ms, pk::HttpGet{.port = http, .path = "/drop"}},
          {"http loop", false, 100ms, pk::HttpGet{.port = http, .path = "/loop"}},
          {"http slow", false, 50ms, pk::HttpGet{.port = http, .path = "/slow"}, 1s},
          {"https to plain", false, 100ms, secure(http)},
          {"grpc not found", false, 50ms, pk::Grpc{.port = servers.etcd.port(), .service = "none"}},
          {"grpc to http", false, 50ms, pk::Grpc{.port = http}, 1s},
          {"exec forks, hangs", false, 300ms, shell("sleep 60 & sleep 60"), 1s},
          {"exec floods", false, 300ms, shell("head -c 200000 /dev/zero; exit 1")}};
}

double resident_mebibytes() {
  std::size_t total = 0;
  std::size_t resident = 0;
  std::ifstream{"/proc/self/statm"} >> total >> resident;
  return static_cast<double>(resident) * static_cast<double>(::sysconf(_SC_PAGESIZE)) / (1 << 20);
}

struct Tally {
  std::uint64_t passed = 0;
  std::uint64_t failed = 0;
  std::uint64_t unknown = 0;
};

class Soak {
 public:
  explicit Soak(const std::vector<Kind>& kinds) : kinds_(&kinds) {
    for (std::size_t index = 0; index < target_count; ++index) add(index);
  }

  /// False if an hour has passed first.
  bool run_until(std::uint64_t attempts) {
    while (attempts_ < attempts && std::chrono::steady_clock::now() < end_) {
      io_.run_for(20ms);
      churn();
    }
    return attempts_ >= attempts;
  }

  std::uint64_t wrong_verdicts() const { return wrong_verdicts_; }
  const std::map<std::string, Tally>& tallies() const { return tallies_; }

 private:
  void add(std::size_t index) {
    const Kind& kind = kinds_->at(index % kinds_->size());
    const pk::Probe probe{.handler = kind.handler, .period = kind.period, .timeout = kind.timeout};
    monitor_.add(std::to_string(index),
                 {.labels = {{"kind", kind.name}, {"healthy", kind.healthy ? "yes" : "no"}}},
                 {.readiness = probe});
  }

  void churn() {
    const std::size_t index = random_() % target_count;
    monitor_.remove(std::to_string(index));
    add(index);
    monitor_.mark_restarted(std::to_string(random_() % target_count));
  }

  void count(const pk::AttemptReport& report) {
    ++attempts_;
    const std::string& kind = report.labels.at("kind");
    const bool failed = report.result.status == pk::Status::failure;
    Tally& tally = tallies_[kind];
    if (report.result) ++tally.passed;
    if (failed) ++tally.failed;
    if (!report.result && !failed) ++tally.unknown;
    const bool wrong = report.labels.at("healthy") == "yes" ? failed : bool{report.result};
    if (wrong && ++wrong_verdicts_ <= 10) std::cout << kind << ": " << report.result << '\n';
  }

  const std::vector<Kind>* kinds_;
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + 1h;
  std::mt19937 random_{1};
  std::map<std::string, Tally> tallies_;
  std::uint64_t attempts_ = 0;
  std::uint64_t wrong_verdicts_ = 0;
  asio::io_context io_{1};
  pk::Monitor monitor_{io_.get_executor(),
                       {.on_attempt = [this](const pk::AttemptReport& report) { count(report); }}};
};

bool soak(const std::vector<Kind>& kinds, std::uint64_t attempts) {
  Soak run{kinds};
  run.run_until(attempts / 10);
  const double warm = resident_mebibytes();
  const bool completed = run.run_until(attempts);
  const double last = resident_mebibytes();
  // A kind that is only ever unknown would have no wrong verdict either.
  std::size_t kinds_judged = 0;
  for (const auto& [kind, tally] : run.tallies()) {
    if (tally.passed + tally.failed > tally.unknown) ++kinds_judged;
    std::cout << kind << ": passed " << tally.passed << ", failed " << tally.failed << ", unknown "
              << tally.unknown << '\n';
  }
  const bool judged = attempts >= long_run;
  std::cout << "wrong verdicts: " << run.wrong_verdicts() << "\nresident: " << warm
            << " MiB after a tenth, " << last << " MiB at the end"
            << (judged ? "\n" : " (too short a run to judge)\n");
  if (!completed) std::cout << "gave up after an hour\n";
  if (kinds_judged < kinds.size()) std::cout << "some kinds were mostly unknown\n";
  return completed && run.wrong_verdicts() == 0 &&
         (!judged || (last <= warm * 1.05 && kinds_judged == kinds.size()));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::uint64_t attempts = arguments.empty() ? 1'000'000 : std::stoull(arguments.front());
  const Servers servers;
  const std::vector<Kind> kinds = make_kinds(servers);
  const support::LeakCheck leaks;
  const bool sound = soak(kinds, attempts);
  const std::string leaked = leaks.found();
  std::cout << "descriptors, threads and children gained: " << (leaked.empty() ? "none" : leaked)
            << '\n';
  return sound && leaked.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "probekit-soak: " << error.what() << '\n';
  return EXIT_FAILURE;
}
