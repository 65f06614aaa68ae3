// A threshold policy of your own: fail on m failures of the last n attempts.
//
// The kubelet's policy wants failures in a row, so a service that fails every other probe is never
// restarted. This one catches it.

#include <bitset>
#include <chrono>
#include <cstddef>
#include <iostream>

#include <asio/io_context.hpp>

#include <probekit/monitor.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;

namespace {

/// Fails once `failure_threshold` of the last `Window` outcomes are failures, and otherwise passes
/// as the default policy does. A policy is a plain value: each target gets its own copy.
template <std::size_t Window>
class FailuresOfLast {
 public:
  pk::Decision operator()(pk::Outcome outcome, pk::Thresholds thresholds) {
    const pk::Decision in_a_row = consecutive_(outcome, thresholds);
    failed_ <<= 1;
    failed_[0] = outcome == pk::Outcome::failure;
    if (outcome == pk::Outcome::success) return in_a_row;

    const int failures = static_cast<int>(failed_.count());
    if (failures < thresholds.failure) return {.progress = {failures, thresholds.failure}};
    return {.verdict = outcome, .progress = {thresholds.failure, thresholds.failure}};
  }

 private:
  std::bitset<Window> failed_;
  pk::Consecutive consecutive_;
};

/// Stands in for a service that fails every other probe.
struct Flaky {
  pk::PreparedCheck prepare(const pk::Setup& /*setup*/) const {
    return [up = false](const pk::Attempt& attempt) mutable {
      up = !up;
      attempt.finish(up ? pk::Result::success() : pk::Result::failure(pk::Reason::refused, "down"));
    };
  }
};

void print_attempt(const pk::AttemptReport& report) {
  std::cout << report.name << ": " << report.result << ", " << report.progress.count << " of "
            << report.progress.threshold << '\n';
}

void print_change(const pk::Transition& transition) {
  std::cout << transition.name << ": " << to_string(transition.change) << '\n';
}

}  // namespace

int main() {
  asio::io_context io;
  pk::Monitor monitor{io.get_executor(), {.on_change = print_change, .on_attempt = print_attempt}};

  const pk::Probe three_of_five{
      .handler = Flaky{}, .period = 50ms, .failure_threshold = 3, .policy = FailuresOfLast<5>{}};
  if (const auto added = monitor.add("flaky", {}, {.liveness = three_of_five}); !added) {
    std::cerr << added.error() << '\n';
    return 1;
  }

  io.run();  // Returns when liveness has failed, since nothing is due until a restart.
}
