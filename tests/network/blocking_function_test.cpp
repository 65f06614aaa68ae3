#include <atomic>
#include <future>
#include <memory>
#include <stdexcept>
#include <thread>

#include <probekit/blocking_function.hpp>
#include <probekit/detail/attempt/call_pool.hpp>

#include "../core/common.hpp"
#include "support/eventually.hpp"
#include "support/resources.hpp"

TEST_CASE("a blocking function gives its verdict from another thread") {
  const auto elsewhere = [here = std::this_thread::get_id()] {
    return std::this_thread::get_id() != here;
  };
  check_success(pk::check(pk::from_blocking_function(elsewhere), ample));
  const pk::Result thrown = pk::check(
      pk::from_blocking_function([]() -> bool { throw std::runtime_error{"oops"}; }), ample);
  check_verdict(thrown, pk::Status::unknown, pk::Reason::agent_error);
  CHECK(thrown.message == "oops");
}

TEST_CASE("a blocking function that hangs times out, on a bounded number of threads") {
  std::promise<void> release;
  const auto calls = std::make_shared<std::atomic<std::size_t>>(0);
  const auto hangs = [calls, released = release.get_future().share()] {
    ++*calls;
    released.wait();
    return true;
  };
  constexpr std::size_t most = pk::detail::max_threads_to_ask_again;
  {
    asio::io_context io;
    pk::testing::VirtualClock clock{io};
    pk::Prober prober{io.get_executor(), pk::from_blocking_function(hangs)};
    for (std::size_t round = 1; round <= 2 * most; ++round) {
      Outcome outcome;
      prober.async_check(1s, outcome.handler());
      REQUIRE(support::eventually([&] { return *calls == std::min(round, most); }));
      clock.advance(1s);
      check_verdict(outcome.result, pk::Status::failure, pk::Reason::timeout);
    }
  }
  release.set_value();
  CHECK(*calls == most);
}
