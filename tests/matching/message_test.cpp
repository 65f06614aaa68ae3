// Messages that must name the cause.

#include <atomic>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <string>

#include <probekit/detail/net/lookup.hpp>
#include <probekit/exec.hpp>
#include <probekit/grpc.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "common.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/real_servers.hpp"

namespace {

/// One attempt whose deadline of 500ms comes only once `is_time` holds and all else is done.
pk::Result time_out(asio::io_context& io, const pk::ProbeHandler& strategy,
                    const std::function<bool()>& is_time) {
  pk::testing::VirtualClock clock{io};
  pk::Prober prober{io.get_executor(), strategy};
  pk::Result result;
  prober.async_check(500ms, [&](pk::Result outcome) { result = std::move(outcome); });
  REQUIRE(support::eventually([&] {
    io.poll();
    return is_time();
  }));
  clock.advance(500ms);
  return result;
}

}  // namespace

TEST_CASE("a slow name lookup is named", "[threads]") {
  const auto with_stuck_resolver = [](const pk::ProbeHandler& strategy) {
    asio::io_context io;
    std::promise<void> release;
    const auto asked = std::make_shared<std::atomic<bool>>();
    asio::use_service<pk::detail::LookupService>(io).resolver =
        [asked, released = release.get_future().share()](const std::string&) {
          *asked = true;
          released.wait();
          return pk::detail::LookupResult{pk::detail::Addresses{}};
        };
    const pk::Result result = time_out(io, strategy, [&] { return asked->load(); });
    CHECK(result.status == pk::Status::failure);
    CHECK(result.reason == pk::Reason::timeout);
    return result.message;
  };
  CHECK(with_stuck_resolver(pk::HttpGet{.host = "slow.test", .port = 1}) ==
        R"(Get "http://slow.test:1/": dial tcp: lookup slow.test: i/o timeout)");
  CHECK(with_stuck_resolver(pk::Grpc{.host = "slow.test", .port = 1}) ==
        "timeout: name lookup did not complete within 500ms: "
        "dial tcp: lookup slow.test: i/o timeout");
}

TEST_CASE("clear-text gRPC to a TLS server is told to try TLS") {
  using namespace std::string_literals;
  const auto probing = [](const support::Server& server) {
    asio::io_context io;
    const pk::Result result = time_out(io, pk::Grpc{.port = server.port()}, [&] {
      return server.connections() == 1 && server.open_connections() == 0;
    });
    CHECK(result.status == pk::Status::failure);
    return result.message;
  };
  const auto answering = [](const std::string& bytes) {
    return [bytes](support::Connection& peer) {
      peer.read_some();
      peer.send(bytes);
      peer.shutdown_send();
      peer.read_all();
    };
  };
  CHECK_THAT(probing(support::Server{answering(""), {.tls = support::ServerTls{}}}),
             ContainsSubstring("expect") && ContainsSubstring("TLS"));
  CHECK_THAT(probing(support::Server{answering("\x15\x03\x01\x00\x02\x02\x46"s)}),
             ContainsSubstring("the server expects TLS"));
  CHECK_THAT(probing(support::Server{answering("HTTP/1.1 400 Bad Request\r\n\r\n")}),
             ContainsSubstring("it is not gRPC, or it expects TLS"));
  CHECK_THAT(probing(support::Server{answering("SSH-2.0\r\n")}), !ContainsSubstring("TLS"));
}

TEST_CASE("a script that cannot start says what it lacks") {
  const support::TempDir dir;
  const auto running = [&](const std::string& content, pk::Reason reason) {
    std::filesystem::permissions(dir.write("check", content), std::filesystem::perms::owner_all);
    const pk::Result result =
        pk::check(pk::Exec{.command = {"./check"}, .working_directory = dir.path()}, ample);
    CHECK(result.reason == reason);
    return result.message;
  };
  using enum pk::Reason;
  CHECK_THAT(running("#!/bin/sh\r\nexit 0\r\n", cannot_start), ContainsSubstring("(CRLF)"));
  CHECK_THAT(running("#!/usr/bin/env sh\r\nexit 0\r\n", exit_code), ContainsSubstring("(CRLF)"));
  CHECK(running("#! /no/such -e\n", cannot_start) ==
        R"(cannot run "./check": its interpreter "/no/such" was not found)");

  std::string program = support::read_file("/bin/true");
  program.replace(program.find("/ld-"), 4, "/no-");
  CHECK_THAT(running(program, cannot_start), ContainsSubstring("dynamic loader"));
  CHECK_THAT(pk::check(pk::Exec{.command = {dir / "absent"}}, ample).message,
             ContainsSubstring("no such file"));
}

TEST_CASE("a compressed body under a matcher is named") {
  const support::Nginx nginx{{.server = "gzip on; gzip_types *;"}};
  nginx.dir().write("html/page", std::string(1000, 'x'));
  const auto asking_for = [&](const std::string& encoding) {
    return verdict(pk::check(pk::HttpGet{.port = nginx.http_port(),
                                         .path = "/page",
                                         .headers = {{"Accept-Encoding", encoding}},
                                         .expect_body = "xxxxxxxx"},
                             ample));
  };
  CHECK_THAT(asking_for("gzip"), StartsWith("HTTP body is compressed"));
  CHECK(asking_for("identity") == "passes");
}

TEST_CASE("a wrong reply to send is shown, unless it may echo a secret") {
  const support::Server echo{[](support::Connection& peer) { peer.send(peer.read_until("\n")); }};
  const auto sending = [&](const std::string& text) {
    return verdict(pk::check(pk::TcpSocket{.port = echo.port(), .send = text, .expect = "PONG"},
                             {.env = {{"KEY", "sesame"}}, .secrets = {"KEY"}}, ample));
  };
  CHECK_THAT(sending("-ERR\x1b\r\n"),
             ContainsSubstring(R"(does not contain "PONG"; it was "-ERR\x1b\r\n")"));
  CHECK(sending(std::string(5000, 'x') + '\n').size() < 300);
  CHECK_THAT(sending("AUTH $(KEY)\n"),
             ContainsSubstring("withheld") && !ContainsSubstring("sesame"));
}

TEST_CASE("a server that asks to renegotiate TLS is named") {
  constexpr int tls_1_2 = 0x0303;
  const support::Server server{[](support::Connection& peer) {
                                 peer.read_request();
                                 peer.renegotiate();
                                 peer.read_all();
                               },
                               {.tls = support::ServerTls{.max_version = tls_1_2}}};
  const pk::Result result =
      pk::check(pk::HttpGet{.port = server.port(), .scheme = pk::Scheme::https}, ample);
  CHECK(result.status == pk::Status::failure);
  CHECK(result.reason == pk::Reason::tls);
  CHECK_THAT(result.message, ContainsSubstring("the server asked to renegotiate"));
}
