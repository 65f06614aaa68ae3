// `wait`.

#include "driver.hpp"
#include "support/ports.hpp"
#include "support/server.hpp"

using namespace driver;

TEST_CASE("wait polls until all pass, then becomes the command") {
  const support::Server slow{[](support::Connection& connection) {
    connection.read_request();
    connection.send(connection.index() < 3 ? "HTTP/1.0 503 No\r\n\r\n" : "HTTP/1.0 200 OK\r\n\r\n");
  }};
  const support::Process process{{PROBEKIT_COMMAND, "wait", url("http", slow.port()),
                                  "--success-threshold", "2", "--attempt-timeout", "30s", "-e",
                                  "A=b", "--", "sh", "-c", "echo $$$$ $A $(A); exit 9"}};
  CHECK(process.wait() == 9);
  CHECK(process.output() == std::to_string(process.pid()) + " b b\n");
  CHECK_THAT(process.errors(), StartsWith("success http://"));
  CHECK(slow.connections() == 5);
}

TEST_CASE("wait tells what it last saw, and then runs nothing") {
  const support::RefusingPort closed;
  const Outcome outcome = probekit(
      {"wait", url("tcp", closed.port()), "-t", "200ms", "-o", "json", "--", "echo", "not JSON"});
  CHECK(outcome.status == 1);
  CHECK(outcome["reason"] == "timeout");
  CHECK_THAT(outcome["message"], ContainsSubstring("refused"));
}

TEST_CASE("wait takes any, negation and manifests") {
  const support::RefusingPort closed;
  const support::Server open{[](support::Connection&) {}};
  const std::string down = url("tcp", closed.port());
  const std::string up = url("tcp", open.port());
  CHECK(probekit({"wait", down, up, "-t", "200ms"}).status == 1);
  CHECK(probekit({"wait", down, up, "--any", "-t", "none"}).status == 0);
  CHECK(probekit({"wait", down, "--negate"}).status == 0);
  CHECK(probekit({"wait", up, "--negate", "-t", "0", "--attempt-timeout", "30s"}).status == 1);
  CHECK(probekit({"wait", up, "--", "/no/such/program"}).status == 127);
  CHECK(probekit({"wait", "-f", "-", "--", "echo", "go"},
                 pod("readinessProbe: {exec: {command: ['true']}}"))
            .output == "go\n");
  CHECK(probekit({"wait", "-f", "-", "--strict-variables", "--", "true"},
                 pod("readinessProbe: {exec: {command: ['true']}}"))
            .status == 0);
}

TEST_CASE("wait does not wait for what can never pass") {
  const Outcome outcome = probekit({"wait", "-f", "-", "-t", "none", "-o", "json"},
                                   pod("readinessProbe: {tcpSocket: {port: web}}"));
  CHECK(outcome.status == 3);
  CHECK(outcome["reason"] == "unknown_port");
}

TEST_CASE("wait's command does not inherit an ignored SIGPIPE") {
  const support::Server open{[](support::Connection&) {}};
  CHECK(probekit({"wait", url("tcp", open.port()), "--", "sh", "-c", "kill -PIPE $$$$"}).status ==
        128 + SIGPIPE);
}

TEST_CASE("wait shows progress on a terminal") {
  const support::RefusingPort closed;
  const support::Process process{
      on_terminal("wait -t 1m " + url("tcp", closed.port()), "NO_COLOR=1")};
  const auto await_text = [&](const std::string& text) {
    process.wait_until([&] { return process.output().find(text) != std::string::npos; });
  };
  await_text("of 1m0s  dial tcp");
  const support::Server late{[](support::Connection&) {}, {.port = closed.port()}};
  CHECK(process.wait() == 0);
  CHECK_THAT(process.output(),
             ContainsSubstring("waiting  tcp://") && ContainsSubstring("success tcp://"));
}
