// Each strategy against a server that closes, stalls or sends junk, at every byte of a good reply.

#include <sys/socket.h>

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>

#include <probekit/mysql.hpp>
#include <probekit/postgres.hpp>
#include <probekit/redis.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "common.hpp"
#include "support/posix.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

namespace databases {
namespace {

/// Connects to one end of a socket pair, and leaves the other to the test.
struct PairDialer {
  support::Descriptor* peer = nullptr;

  void connect(pk::Socket& socket, const pk::Endpoint& /*to*/,
               const pk::ConnectHandler& done) const {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) support::throw_errno("socketpair");
    *peer = support::Descriptor{ends[0]};
    socket.assign({AF_UNIX, 0}, ends[1]);
    done({});
  }
};

struct Dialogue {
  std::string name;
  std::function<pk::ProbeHandler(PairDialer)> make;
  /// All that a healthy server says.
  std::string reply;
  /// With this many of its bytes, the verdict is a pass whatever follows.
  std::size_t decisive;
  /// From this byte on, the protocol allows any value.
  std::size_t free_form;
};

std::vector<Dialogue> dialogues() {
  const auto redis = [](const std::string& password) {
    return [password](PairDialer to) {
      return pk::BasicRedis<PairDialer>{.dialer = to, .password = password};
    };
  };
  const auto postgres = [](PairDialer to) { return pk::BasicPostgres<PairDialer>{.dialer = to}; };
  const auto mysql = [](PairDialer to) { return pk::BasicMySql<PairDialer>{.dialer = to}; };
  const auto greeting =
      "\x19\0\0\0\x0A"
      "8.4\0"
      "id..challeng\0\xFF\xF7"
      "rest."s;
  const auto auth_switch =
      "\x09\0\0\x02\xFE"
      "sha2\0xyz"s;
  const auto accepted = "\x07\0\0\x04\0\0\0\x02\0\0\0"s;
  const auto full =
      "E\0\0\0\x12"
      "C53300\0Mfull\0\0"s;
  return {
      {"Redis", redis(""), "+PONG\r\n", 7, 7},
      {"Redis with a login", redis("hunter2"), "+OK\r\n+PONG\r\n", 12, 12},
      {"Postgres asks for a password", postgres, "R\0\0\0\x08\0\0\0\x03"s, 9, 4},
      {"Postgres trusts us", postgres, "R\0\0\0\x08\0\0\0\0S\0\0\0\x08k\0v\0Z\0\0\0\x05I"s, 9, 4},
      {"Postgres is full", postgres, full, full.size(), 12},
      {"MySQL", mysql, greeting + auth_switch + accepted, greeting.size(), 22},
  };
}

enum class Ending { close, stall };

/// The result when the server says `bytes`, one at a time, and then ends as told.
pk::Result play(const Dialogue& dialogue, std::string_view bytes, Ending ending,
                std::string_view at_once = {}) {
  support::Descriptor peer;
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::Prober prober{io.get_executor(), dialogue.make({&peer})};
  std::optional<pk::Result> result;
  prober.async_check(5s, [&](pk::Result given) { result = std::move(given); });
  const auto say = [&](std::string_view piece) {
    clock.advance(0s);
    ::send(peer.get(), piece.data(), piece.size(), MSG_NOSIGNAL);
  };
  for (const char& byte : bytes) say({&byte, 1});
  say(at_once);
  if (ending == Ending::close) ::shutdown(peer.get(), SHUT_WR);
  clock.advance(ending == Ending::stall ? 5s : 0s);
  REQUIRE(result);
  CHECK_FALSE(mentions(*result, "hunter2"));
  return *result;
}

}  // namespace

TEST_CASE("a close, a stall or junk at any byte gives the right reason by the deadline") {
  const std::string junk(8'192, '\xAA');
  const support::LeakCheck leaks;
  for (const Dialogue& dialogue : dialogues()) {
    for (std::size_t size = 0; size <= dialogue.reply.size(); ++size) {
      CAPTURE(dialogue.name, size);
      const std::string start = dialogue.reply.substr(0, size);
      const auto expect = [](const pk::Result& result, bool passes, Reason otherwise) {
        CAPTURE(result);
        CHECK(result.status == (passes ? pk::Status::success : pk::Status::failure));
        CHECK(result.reason == (passes ? Reason::none : otherwise));
      };
      const bool decided = size >= dialogue.decisive;
      expect(play(dialogue, start, Ending::close), decided, Reason::connection_lost);
      expect(play(dialogue, start, Ending::stall), decided, Reason::timeout);
      expect(play(dialogue, start, Ending::stall, junk), size >= dialogue.free_form,
             Reason::protocol);
    }
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a server that breaks off while Postgres starts TLS gives the right reason") {
  const auto after = [](const std::string& answer, const support::Script& then) {
    return [=](support::Connection& peer) {
      peer.read(8);
      peer.send(answer);
      if (answer == "S") peer.read_some();
      then(peer);
    };
  };
  const auto close = [](support::Connection&) {};
  const auto stall = [](support::Connection& peer) { peer.hold(); };
  const auto junk = [](support::Connection& peer) { peer.send(std::string(64, '\xAA')); };
  const std::vector<std::pair<support::Script, Reason>> cases{
      {after("", close), Reason::connection_lost}, {after("", stall), Reason::timeout},
      {after("", junk), Reason::protocol},         {after("S", close), Reason::tls},
      {after("S", stall), Reason::timeout},        {after("S", junk), Reason::tls}};
  for (const auto& [script, reason] : cases) {
    const support::Server server{script};
    const pk::Postgres probe{.port = server.port(), .tls = pk::Tls{}};
    CHECK_THAT(reason == Reason::timeout ? hurried(probe) : attempt(probe), Fails(reason));
  }
}

TEST_CASE("each database has its default port") {
  const FakeDialer dialer{""};
  attempt(pk::BasicPostgres<FakeDialer>{.dialer = dialer});
  attempt(pk::BasicMySql<FakeDialer>{.dialer = dialer});
  attempt(pk::BasicRedis<FakeDialer>{.dialer = dialer});
  std::vector<pk::Endpoint> expected;
  for (const auto port : std::to_array<std::uint16_t>({5432, 3306, 6379})) {
    expected.emplace_back(asio::ip::tcp::endpoint{asio::ip::address_v4::loopback(), port});
  }
  CHECK(dialer.endpoints() == expected);
}

TEST_CASE("a database's probe that is short of descriptors blames nobody") {
  const support::Server server{"+PONG\r\n"s};
  for (const char* scheme : {"postgres", "mysql", "redis"}) {
    asio::io_context io;
    pk::Prober prober{io.get_executor(),
                      probe_of(scheme + "://127.0.0.1:"s + std::to_string(server.port()))};
    const asio::steady_timer opens_the_reactor{io};
    pk::Result result;
    {
      const support::DescriptorShortage shortage;
      prober.async_check(20s, [&](pk::Result given) { result = std::move(given); });
      io.run();
    }
    CHECK_THAT(result, IsUnknown(Reason::out_of_resources));
  }
}

}  // namespace databases
