#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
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
  void add(std::size_t index, pk::ProbeHandler handler, pk::Duration period, pk::Start start,
           const pk::Target& target = {}) {
    const pk::Probe probe{.handler = std::move(handler), .period = period, .timeout = timeout};
    const auto added = monitor.add(name_of(index), target, {.readiness = probe}, start);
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

/// When a monitor's target of this index is first due, from its adding with `already_running`.
/// This repeats the monitor's rule; if that changes, attempts seem early and the harness objects.
pk::Duration spread(std::size_t index, pk::Duration period) {
  constexpr std::uint32_t golden_ratio = 0x9E3779B9;
  const auto fraction = static_cast<std::uint32_t>((index + 1) * golden_ratio);
  return std::chrono::floor<pk::Duration>(period * (fraction / 0x1p32));
}

/// Costs what an `HttpGet` does to prepare and to keep, but passes without I/O.
struct Unsent {
  pk::HttpGet get;

  pk::PreparedCheck prepare(const pk::Setup& setup) const {
    return [kept = get.prepare(setup)](const pk::Attempt& attempt) {
      attempt.finish(pk::Result::success());
    };
  }
};

class Churner {
 public:
  Churner(int first_port, std::size_t size, pk::Duration period)
      : first_port_(first_port), period_(period), members_(size) {
    for (std::size_t& member : members_) {
      const double before = cpu_microseconds();
      add(member);
      slowest_add_us_ = std::max(slowest_add_us_, cpu_microseconds() - before);
    }
  }

  double slowest_add_us() const { return slowest_add_us_; }

  /// Replaces targets picked at random; gives the microseconds for each.
  double round() {
    constexpr int replacements = 1000;
    rig_.io.poll();  // What fell due since the last round is not this one's.
    const double before = cpu_microseconds();
    for (int i = 0; i < replacements; ++i) {
      std::size_t& member = members_[random_() % members_.size()];
      if (!rig_.monitor.remove(name_of(member))) throw std::runtime_error{"a target is missing"};
      add(member);
      rig_.io.poll();  // Where the monitor sets its alarm again.
    }
    return (cpu_microseconds() - before) / replacements;
  }

 private:
  void add(std::size_t& member) {
    member = next_++;
    rig_.add(member, Unsent{healthz(first_port_, member)}, period_, pk::Start::already_running);
  }

  Rig rig_;
  int first_port_;
  pk::Duration period_;
  std::vector<std::size_t> members_;
  std::size_t next_ = 0;
  double slowest_add_us_ = 0;
  std::minstd_rand random_;
};

/// Fills a monitor with probes that have each run once; gives the heap that each holds.
std::size_t fill(Rig& rig, const pk::Target& target, const pk::HttpGet& get) {
  constexpr std::size_t targets = 20'000;
  const std::size_t heap_before = heap_bytes();
  for (std::size_t index = 0; index < targets; ++index) {
    rig.add(index, get, 1h, pk::Start::now, target);
  }
  while (rig.attempts < targets) rig.io.run_one();
  rig.io.run_for(1s);
  return (heap_bytes() - heap_before) / targets;
}

std::size_t bytes_each(const pk::Target& target, const pk::HttpGet& get) {
  Rig rig;
  return fill(rig, target, get);
}

long idle_wake_ups(Rig& rig) {
  const long sleeps_before = sleeps();
  // Not run_for, which wakes every second. This timer accounts for one wake-up.
  asio::steady_timer end{rig.io, 5s};
  end.async_wait([&](asio::error_code) { rig.io.stop(); });
  rig.io.run();
  return sleeps() - sleeps_before - 1;
}

}  // namespace

void schedule(int first_port, std::size_t targets, std::chrono::milliseconds period,
              std::chrono::seconds length) {
  std::vector<double> lateness_ms;
  lateness_ms.reserve(targets * static_cast<std::size_t>(length / period + 2));
  Rig rig;
  const pk::TimePoint began = Clock::now();
  for (std::size_t index = 0; index < targets; ++index) {
    const pk::TimePoint first_due = Clock::now() + spread(index, period);
    rig.add(index, Punctual{healthz(first_port, index), first_due, period, &lateness_ms}, period,
            pk::Start::already_running);
  }
  const std::chrono::duration<double> adding = Clock::now() - began;
  // For the attempts that fell due while the loop was not running.
  rig.io.run_for(2s);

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
            << quantile(lateness_ms, 0.99) << R"(, "cpu_us": )" << quantile(cpu_us, 0.5)
            << R"(, "adding_s": )" << adding.count() << "}\n";
}

void idle(const std::string& address, int port) {
  pk::Target target{.address = address};
  pk::HttpGet get{.port = port, .path = "/actuator/health/readiness"};
  Rig rig;
  const std::size_t bytes = fill(rig, target, get);
  const long wake_ups = idle_wake_ups(rig);
  get.headers = {{"X-Probe", "readiness"}};
  const std::size_t with_header = bytes_each(target, get);
  target.labels = {{"app", "storefront"}};
  const std::size_t with_both = bytes_each(target, get);
  std::cout << R"({"bytes": )" << bytes << R"(, "with_header": )" << with_header
            << R"(, "with_header_and_label": )" << with_both << R"(, "wake_ups": )" << wake_ups
            << "}\n";
}

void churn(int first_port) {
  Churner small{first_port, 1000, 200ms};
  Churner large{first_port, 100'000, 20s};
  std::vector<double> small_us;
  std::vector<double> large_us;
  std::vector<double> ratios;
  for (int round = 0; round < 31; ++round) {
    small_us.push_back(small.round());
    large_us.push_back(large.round());
    ratios.push_back(large_us.back() / small_us.back());
  }
  std::cout << R"({"small_us": )" << quantile(small_us, 0.5) << R"(, "large_us": )"
            << quantile(large_us, 0.5) << R"(, "ratio": )" << quantile(ratios, 0.5)
            << R"(, "slowest_add_us": )" << large.slowest_add_us() << "}\n";
}

}  // namespace bench
