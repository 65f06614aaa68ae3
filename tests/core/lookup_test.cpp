#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <memory>
#include <string>

#include <asio/ip/tcp.hpp>
#include <probekit/detail/net/connector.hpp>
#include <probekit/detail/net/lookup.hpp>
#include <probekit/tcp_socket.hpp>

#include "common.hpp"
#include "support/eventually.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

using pk::Reason;
using pk::Status;
using pk::detail::IpAddress;

namespace {

/// Takes the place of a context's resolver. Names that start with "stuck" block until this goes,
/// and so does "lost.test" if it is the first question. "slow.test" blocks until `answer_slow`.
class FakeResolver {
 public:
  explicit FakeResolver(asio::io_context& io) {
    asio::use_service<pk::detail::LookupService>(io).resolver =
        [released = release_.get_future().share(), slow = slow_.get_future().share(),
         calls = calls_](const std::string& name) -> pk::detail::LookupResult {
      const bool lost = ++*calls == 1 && name == "lost.test";
      if (lost || name.starts_with("stuck")) released.wait();
      if (name == "slow.test") slow.wait();
      if (name == "missing.test")
        return pk::Result::failure(Reason::name_not_found, "no such host");
      const auto first = IpAddress::parse(name == "two.test" ? "127.0.0.2" : "127.0.0.1");
      return pk::detail::Addresses{first, IpAddress::parse("127.0.0.1")};
    };
  }

  void answer_slow() { slow_.set_value(); }

  void await_calls(std::size_t count) const {
    REQUIRE(support::eventually([&] { return *calls_ == count; }));
  }

 private:
  std::promise<void> release_;
  std::promise<void> slow_;
  std::shared_ptr<std::atomic<std::size_t>> calls_ = std::make_shared<std::atomic<std::size_t>>();
};

pk::Endpoint as_asio_reads(const char* literal) {
  return asio::ip::tcp::endpoint{asio::ip::make_address(literal), 80};
}

pk::Result check_on(asio::io_context& io, const pk::TcpSocket& strategy) {
  pk::Prober prober{io.get_executor(), strategy};
  Outcome outcome;
  prober.async_check(ample, outcome.handler());
  run_until(io, [&] { return outcome.calls == 1; });
  return outcome.result;
}

}  // namespace

TEST_CASE("a name is looked up, and an unknown one fails", "[threads]") {
  const support::Server server{[](support::Connection&) {}};
  asio::io_context io;
  const FakeResolver resolver{io};
  const auto found = check_on(io, {.host = "one.test", .port = server.port()});
  check_success(found);
  CHECK(found.timings.lookup > 0s);
  const auto missing = check_on(io, {.host = "missing.test", .port = server.port()});
  check_verdict(missing, Status::failure, Reason::name_not_found);
  CHECK(missing.message == "dial tcp: lookup missing.test: no such host");
}

TEST_CASE("the system's resolver gives addresses") {
  const auto addresses = pk::detail::resolve_with_system("127.0.0.3");
  REQUIRE(addresses);
  REQUIRE(addresses->size() == 1);
  CHECK(addresses->front().with_port(80) == as_asio_reads("127.0.0.3"));
}

TEST_CASE("a literal needs no lookup, and nothing else is a literal") {
  for (const char* literal : {"127.0.0.3", "::1", "::ffff:127.0.0.1", "fe80::1%lo", "fe80::1%1"}) {
    CAPTURE(literal);
    const auto addresses = pk::detail::fixed_addresses(literal);
    REQUIRE(addresses.size() == 1);
    CHECK(addresses.front().with_port(80) == as_asio_reads(literal));
  }
  CHECK(pk::detail::fixed_addresses("::1%lo").size() == 1);
  for (const char* other :
       {"", "127.0.0.1%lo", "127.1", "127.0.0.256", "[::1]", "::g", "one.test", "one%test"}) {
    CAPTURE(other);
    CHECK(pk::detail::fixed_addresses(other).empty());
  }
}

TEST_CASE("an address that stalls or refuses does not keep the next from being tried",
          "[threads]") {
  const support::Server server{[](support::Connection&) {}};
  asio::io_context io;
  const FakeResolver resolver{io};
  check_success(check_on(io, {.host = "two.test", .port = server.port()}));
  const support::StalledPort stalled{"127.0.0.2", server.port()};
  const auto result = check_on(io, {.host = "two.test", .port = server.port()});
  check_success(result);
  CHECK(result.timings.connect >= pk::detail::address_head_start);
}

TEST_CASE("a stuck lookup delays neither its deadline, nor others, nor shutdown", "[threads]") {
  const support::Server server{[](support::Connection&) {}};
  const support::LeakCheck leaks;
  {
    auto io = std::make_unique<asio::io_context>();
    const FakeResolver resolver{*io};
    {
      pk::testing::VirtualClock clock{*io};
      pk::Prober stuck{io->get_executor(), pk::TcpSocket{.host = "stuck.test", .port = 1}};
      for (std::size_t round = 1; round <= 20; ++round) {
        Outcome outcome;
        stuck.async_check(1s, outcome.handler());
        resolver.await_calls(std::min(round, pk::detail::max_threads_to_ask_again));
        clock.advance(1s);
        check_verdict(outcome.result, Status::failure, Reason::timeout);
        CHECK(outcome.result.message == "dial tcp: lookup stuck.test: i/o timeout");
        CHECK(outcome.result.timings.lookup == 1s);
      }
      check_success(check_on(*io, {.host = "one.test", .port = server.port()}));
      stuck.async_check(1s, [](const pk::Result&) {});
    }
    io.reset();
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a lost question fails those who shared it, and no later attempt", "[threads]") {
  const support::Server server{[](support::Connection&) {}};
  const support::LeakCheck leaks;
  {
    asio::io_context io;
    pk::testing::VirtualClock clock{io};
    const FakeResolver resolver{io};
    const pk::TcpSocket strategy{.host = "lost.test", .port = server.port()};
    pk::Prober one{io.get_executor(), strategy};
    pk::Prober other{io.get_executor(), strategy};
    Outcome outcome;
    one.async_check(1s, outcome.handler());
    resolver.await_calls(1);
    other.async_check(1s, outcome.handler());
    clock.advance(1s);
    CHECK(outcome.calls == 2);
    check_verdict(outcome.result, Status::failure, Reason::timeout);
    check_success(check_on(io, strategy));
    resolver.await_calls(2);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("queued names are asked once each, but for those withdrawn", "[threads]") {
  const support::Server server{[](support::Connection&) {}};
  const support::LeakCheck leaks;
  {
    asio::io_context io;
    FakeResolver resolver{io};
    std::deque<pk::Prober> probers;
    const auto start = [&](const std::string& host, Outcome& outcome) {
      probers.emplace_back(io.get_executor(), pk::TcpSocket{.host = host, .port = server.port()})
          .async_check(ample, outcome.handler());
    };
    Outcome stuck;
    for (std::size_t index = 1; index < pk::detail::max_call_threads; ++index) {
      start("stuck" + std::to_string(index), stuck);
    }
    Outcome found;
    start("slow.test", found);
    resolver.await_calls(pk::detail::max_call_threads);

    Outcome missing;
    for (int index = 0; index < 5; ++index) {
      start("one.test", found);
      start("missing.test", missing);
    }
    Outcome withdrawn;
    start("gone.test", withdrawn);
    probers.back().cancel();
    run_until(io, [&] { return withdrawn.calls == 1; });

    resolver.answer_slow();
    run_until(io, [&] { return found.calls == 6 && missing.calls == 5; });
    check_success(found.result);
    check_verdict(missing.result, Status::failure, Reason::name_not_found);
    check_success(check_on(io, {.host = "last.test", .port = server.port()}));
    resolver.await_calls(pk::detail::max_call_threads + 3);
    CHECK(stuck.calls == 0);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a name that waits in vain for a thread is not blamed", "[threads]") {
  const support::LeakCheck leaks;
  {
    asio::io_context io;
    pk::testing::VirtualClock clock{io};
    const FakeResolver resolver{io};
    std::deque<pk::Prober> probers;
    Outcome last;
    for (std::size_t index = 0; index <= pk::detail::max_call_threads; ++index) {
      probers.emplace_back(io.get_executor(),
                           pk::TcpSocket{.host = "stuck" + std::to_string(index), .port = 1});
      probers.back().async_check(index == pk::detail::max_call_threads ? 1s : 1h, last.handler());
    }
    resolver.await_calls(pk::detail::max_call_threads);
    clock.advance(1s);
    CHECK(last.calls == 1);
    check_verdict(last.result, Status::unknown, Reason::out_of_resources);
  }
  CHECK(leaks.found() == "");
}
