#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <ctime>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <probekit/http_get.hpp>
#include <probekit/monitor.hpp>

#include "modes.hpp"

namespace bench {
namespace {

namespace pk = probekit;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

double cpu_microseconds() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

std::size_t heap_bytes() {
  const auto heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

long sleeps() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw;
}

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(fraction * static_cast<double>(values.size())));
}

std::string name_of(std::size_t index) { return "default/pod-" + std::to_string(index) + "/app"; }

pk::HttpGet healthz(int first_port, std::size_t index) {
  return {.port = first_port + static_cast<int>(index % port_count), .path = "/healthz"};
}

/// A monitor on one thread that counts its attempts, and stops the program if one does not pass.
struct Rig {
  void add(std::size_t index, pk::ProbeHandler handler, pk::Duration period,
           pk::Start start = pk::Start::now) {
    const pk::Probe probe{.handler = std::move(handler), .period = period, .timeout = timeout};
    const auto added = monitor.add(name_of(index), {}, {.readiness = probe}, start);
    if (!added) throw std::runtime_error{added.error().message};
  }

  void count(const pk::AttemptReport& report) {
    if (!report.result) throw std::runtime_error{report.result.message};
    ++attempts;
  }

  std::size_t attempts = 0;
  asio::io_context io{1};
  pk::Monitor monitor{io.get_executor(),
                      {.on_attempt = [this](const pk::AttemptReport& report) { count(report); },
                       .threads = pk::Threads::one}};
};

/// An `HttpGet` that notes how late each attempt starts, by a calendar of its own.
struct Punctual {
  pk::HttpGet get;
  pk::TimePoint first_due;
  pk::Duration period;
  std::vector<double>* lateness_ms;

  pk::PreparedCheck prepare(const pk::Setup& setup) const {
    return [check = get.prepare(setup), due = first_due, step = period,
            notes = lateness_ms](pk::Attempt attempt) mutable {
      notes->push_back(std::chrono::duration<double, std::milli>{attempt.now() - due}.count());
      // A tick that was missed altogether has just been noted, as this attempt's lateness.
      due += std::max<pk::Duration::rep>((attempt.now() - due) / step + 1, 1) * step;
      check(std::move(attempt));
    };
  }
};

class Churner {
 public:
  Churner(int first_port, std::size_t size) : first_port_(first_port), members_(size) {
    for (std::size_t& member : members_) add(member);
  }

  /// Replaces targets picked at random; gives the microseconds for each.
  double round() {
    constexpr int replacements = 1000;
    const double before = cpu_microseconds();
    for (int i = 0; i < replacements; ++i) {
      std::size_t& member = members_[random_() % members_.size()];
      if (!rig_.monitor.remove(name_of(member))) throw std::runtime_error{"a target is missing"};
      add(member);
    }
    return (cpu_microseconds() - before) / replacements;
  }

 private:
  void add(std::size_t& member) {
    member = next_++;
    rig_.add(member, healthz(first_port_, member), 20s, pk::Start::already_running);
  }

  Rig rig_;
  int first_port_;
  std::vector<std::size_t> members_;
  std::size_t next_ = 0;
  std::minstd_rand random_;
};

}  // namespace

void schedule(int first_port, std::size_t targets, std::chrono::milliseconds period,
              std::chrono::seconds length) {
  std::vector<double> lateness_ms;
  lateness_ms.reserve(targets * static_cast<std::size_t>(length / period + 2));
  Rig rig;
  // Ticks count from the moment of adding, so adding at an even pace spreads them evenly.
  const pk::Duration gap = pk::Duration{period} / static_cast<pk::Duration::rep>(targets);
  pk::TimePoint next = Clock::now();
  for (std::size_t index = 0; index < targets; ++index, next += gap) {
    while (Clock::now() < next) {
      rig.io.restart();
      rig.io.poll_one();
    }
    rig.add(index, Punctual{healthz(first_port, index), Clock::now(), period, &lateness_ms},
            period);
  }
  rig.io.restart();
  rig.io.run_for(200ms);

  lateness_ms.clear();
  std::vector<double> cpu_us;
  for (auto elapsed = 0s; elapsed < length; ++elapsed) {
    rig.attempts = 0;
    const double before = cpu_microseconds();
    rig.io.run_for(1s);
    cpu_us.push_back((cpu_microseconds() - before) / static_cast<double>(rig.attempts));
  }
  const auto on_time = std::ranges::count_if(lateness_ms, [](double ms) { return ms <= 10; });
  std::cout << R"({"attempts": )" << lateness_ms.size() << R"(, "on_time": )" << on_time
            << R"(, "earliest_ms": )" << quantile(lateness_ms, 0) << R"(, "p99_ms": )"
            << quantile(lateness_ms, 0.99) << R"(, "cpu_us": )" << quantile(cpu_us, 0.5) << "}\n";
}

void idle(int first_port) {
  constexpr std::size_t targets = 20'000;
  const std::size_t heap_before = heap_bytes();
  Rig rig;
  for (std::size_t index = 0; index < targets; ++index) {
    rig.add(index, healthz(first_port, index), 1h);
  }
  while (rig.attempts < targets) rig.io.run_one();
  rig.io.run_for(1s);
  const std::size_t bytes = (heap_bytes() - heap_before) / targets;

  const long sleeps_before = sleeps();
  // Not run_for, which wakes every second. This timer accounts for one wake-up.
  asio::steady_timer end{rig.io, 5s};
  end.async_wait([&](asio::error_code) { rig.io.stop(); });
  rig.io.run();
  std::cout << R"({"bytes": )" << bytes << R"(, "wake_ups": )" << sleeps() - sleeps_before - 1
            << "}\n";
}

void churn(int first_port) {
  Churner small{first_port, 1000};
  Churner large{first_port, 100'000};
  std::vector<double> small_us;
  std::vector<double> large_us;
  for (int round = 0; round < 31; ++round) {
    small_us.push_back(small.round());
    large_us.push_back(large.round());
  }
  std::cout << R"({"small_us": )" << quantile(small_us, 0.5) << R"(, "large_us": )"
            << quantile(large_us, 0.5) << "}\n";
}

}  // namespace bench
