#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <probekit/network.hpp>
#include <probekit/tls.hpp>

#include "../core/common.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

// What `Network` does for a conversation.

namespace {

using pk::NetworkEvent;
using pk::NetworkStep;
using pk::Reason;
using pk::Status;

/// Takes one step once connected, and passes with whatever comes back.
struct OneStep {
  std::function<NetworkStep()> step;

  NetworkStep on_connected(const NetworkEvent& /*event*/) const { return step(); }
  static NetworkStep on_data(const NetworkEvent& event) {
    return NetworkStep::finish(pk::Result::success(std::string{event.bytes}));
  }
};

struct StartsTls {
  pk::TlsSlot tls;
  bool encrypted = false;

  NetworkStep on_connected(const NetworkEvent& event) {
    encrypted = event.encrypted;
    return NetworkStep::send(encrypted ? "in " + std::string{event.alpn} + "\n" : "STARTTLS\n");
  }

  NetworkStep on_data(const NetworkEvent& event) const {
    if (!encrypted) return NetworkStep::start_tls(tls, "old,new");
    return NetworkStep::finish(pk::Result::success(std::string{event.bytes}));
  }
};

struct Login {
  std::string password{};

  pk::Expected<OneStep, pk::Result> prepare(const pk::Setup& setup,
                                            const pk::NetworkDestination& to) const {
    pk::Substitution substitution{setup.target};
    const std::string line =
        to.name + ' ' + substitution.value(password) + ' ' + substitution.shown(password) + '\n';
    if (const auto& error = substitution.error()) return *error;
    return OneStep{[line] { return NetworkStep::send(line); }};
  }
};

/// Dials again a second after each refusal, and blames the target for whatever else happens.
struct Insists : OneStep {
  int dials = 0;

  static NetworkStep on_closed(const NetworkEvent& event) {
    if (!event.fault || event.fault->reason != Reason::refused) {
      return NetworkStep::finish(pk::Result::failure(Reason::protocol, "its fault"));
    }
    NetworkStep step = NetworkStep::close();
    step.timer = 1s;
    return step;
  }

  NetworkStep on_timer(const NetworkEvent& /*event*/) {
    ++dials;
    return NetworkStep::dial();
  }

  NetworkStep on_deadline(const NetworkEvent& /*event*/) const {
    return NetworkStep::finish(
        pk::Result::failure(Reason::refused, std::to_string(dials) + " more"));
  }
};

struct DialsForEver : OneStep {
  static NetworkStep on_closed(const auto& /*event*/) { return NetworkStep::dial(); }
};

struct SendsForEver : OneStep {
  static NetworkStep on_sent(const NetworkEvent& /*event*/) { return NetworkStep::send("more"); }
};

struct SendsNothing : OneStep {
  int port = 0;

  int default_port() const { return port; }
  static NetworkStep on_sent(const NetworkEvent& /*event*/) {
    return NetworkStep::finish(pk::Result::failure(Reason::protocol, "nothing was sent"));
  }
};

struct Broken {
  static void connect(pk::Socket& /*socket*/, const pk::Endpoint& /*to*/,
                      const pk::ConnectHandler& done) {
    done(pk::dialer_error(asio::error::access_denied));
  }
};

void echo_line(support::Connection& peer) { peer.send(peer.read_until("\n")); }

}  // namespace

TEST_CASE("a conversation starts TLS part-way") {
  const support::Server server{[](support::Connection& peer) {
                                 if (peer.read_until("\n") != "STARTTLS\n") return;
                                 peer.send("K");
                                 if (peer.start_tls()) echo_line(peer);
                               },
                               {.tls = support::ServerTls{.alpn = {"new"}, .at_once = false}}};
  const auto check_trusting = [&](const support::Certificate& authority) {
    const auto roots = pk::TlsCredentials::load({.roots = pk::PemFile{authority.cert_file}});
    REQUIRE(roots);
    const StartsTls protocol{pk::Tls{.credentials = *roots}};
    return pk::check(pk::Network<StartsTls>{.port = server.port(), .protocol = protocol}, ample);
  };
  const pk::Result result = check_trusting(support::certificates().ca);
  check_success(result);
  CHECK(result.message == "in new\n");
  CHECK(result.timings.tls > 0s);
  check_verdict(check_trusting(support::certificates().other_ca), Status::failure, Reason::tls);
}

TEST_CASE("a protocol is prepared once, with the target's variables and secrets") {
  const support::Server server{echo_line};
  const pk::Network<Login> login{.port = server.port(), .protocol = {"$(PW)"}};
  CHECK(pk::check(login, {.env = {{"PW", "sesame"}}, .secrets = {"PW"}}, ample).message ==
        "127.0.0.1:" + std::to_string(server.port()) + " sesame $(PW)\n");
  check_verdict(pk::check(login, {.expansion = {.strict = true}}, ample), Status::unknown,
                Reason::invalid_setup);
}

TEST_CASE("by default a close, a refusal and silence are the target's failures") {
  const support::LeakCheck leaks;
  {
    const support::Server closes{[](support::Connection&) {}};
    const support::Server silent{[](support::Connection& peer) { peer.hold(); }};
    const support::RefusingPort refuses;
    const auto listen_to = [](int port) {
      return pk::Network<OneStep>{.port = port, .protocol = {NetworkStep::read}};
    };
    check_verdict(pk::check(listen_to(closes.port()), ample), Status::failure,
                  Reason::connection_lost);
    check_verdict(pk::check(listen_to(refuses.port()), ample), Status::failure, Reason::refused);
    check_verdict(check_virtually(listen_to(silent.port())), Status::failure, Reason::timeout);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a conversation can pause, dial again and judge the deadline") {
  const support::RefusingPort refuses;
  const pk::Result result = check_virtually(pk::Network<Insists>{.port = refuses.port()}, 3500ms);
  check_verdict(result, Status::failure, Reason::refused);
  CHECK(result.message == "3 more");
}

TEST_CASE("a conversation that never waits still meets its deadline") {
  const support::RefusingPort refuses;
  const support::Server drains{[](support::Connection& peer) { peer.read_all(); }};
  check_verdict(pk::check(pk::Network<DialsForEver>{.port = refuses.port()}, 500ms),
                Status::failure, Reason::timeout);
  const SendsForEver pump{{[] { return NetworkStep::send("first"); }}};
  check_verdict(
      pk::check(pk::Network<SendsForEver>{.port = drains.port(), .protocol = pump}, 100ms),
      Status::failure, Reason::timeout);
}

TEST_CASE("over TLS a server may speak first, and no dial may leave TLS") {
  const support::Server server{[](support::Connection& peer) { peer.send("hello"); },
                               {.tls = support::ServerTls{}}};
  pk::Network<SendsNothing> check{.protocol = {{NetworkStep::read}, server.port()},
                                  .tls = pk::Tls{}};
  CHECK(pk::check(check, ample).message == "hello");
  check.protocol.step = [&] {
    return NetworkStep::dial(pk::NetworkDestination{"127.0.0.1", server.port()});
  };
  check_verdict(pk::check(check, ample), Status::unknown, Reason::invalid_setup);
}

TEST_CASE("a conversation cannot blame the target for our own trouble") {
  const support::RefusingPort unused;
  check_verdict(pk::check(pk::Network<Insists, Broken>{.port = unused.port()}), Status::unknown,
                Reason::agent_error);
}

TEST_CASE("a conversation's own mistakes are unknown") {
  const support::Server silent{[](support::Connection& peer) { peer.hold(); }};
  const auto taking = [&](const std::function<NetworkStep()>& step) {
    return pk::check(pk::Network<OneStep>{.port = silent.port(), .protocol = {step}}, ample);
  };
  check_verdict(taking([] { return NetworkStep::start_tls({}); }), Status::unknown,
                Reason::invalid_setup);
  check_verdict(taking([]() -> NetworkStep { throw std::runtime_error{"oops"}; }), Status::unknown,
                Reason::agent_error);
}
