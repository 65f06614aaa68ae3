// Events quote what a probe printed, less the target's secrets.

#include <probekit/exec.hpp>

#include "rig.hpp"

TEST_CASE_METHOD(Rig, "an event holds no piece of a secret that a probe printed") {
  const std::string filler(pk::max_output_size - 14, '.');
  const pk::testing::FakeRunner commands{[&](const pk::testing::FakeProcess& command) {
    command.write(filler + "open-ses");
    command.write("; open-sesame", pk::OutputStream::standard_error);
    command.exit(1);
  }};
  const pk::BasicExec<pk::testing::FakeRunner> login{.runner = commands, .command = {"login"}};
  workload.target = {.env = {{"PW", "open-sesame\n"}}, .secrets = {"PW"}};
  workload.probes.liveness = {.handler = login, .period = 1s};
  start();
  advance(1s);
  std::string message = last(Kind::unhealthy).message;
  std::erase(message, '.');
  CHECK(message == "Liveness probe failed: $(PW); $(PW)");
}

TEST_CASE_METHOD(Rig, "an event holds no secret from the output of a user's strategy") {
  pk::Result failed = pk::Result::failure(pk::Reason::exit_code, "it failed");
  failed.output = "login open-sesame failed";
  workload.target = {.env = {{"PW", "open-sesame\n"}}, .secrets = {"PW"}};
  workload.probes.liveness = {.handler = Script{Script::Step{failed}}, .period = 1s};
  start();
  advance(1s);
  CHECK(last(Kind::unhealthy).message == "Liveness probe failed: login $(PW) failed");
}
