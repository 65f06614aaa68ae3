// A forked copy of the host that runs destructors.

#include <memory>

#include "scene.hpp"

namespace {

const std::string until_told = "touch ready; until test -e go; do sleep 0.01; done; echo a; exit 3";

/// Like one that reaches into a container: its signals need no child of ours.
struct RemoteRunner {
  const support::TempDir* dir;
  pk::SendSignal spawn(const pk::Executor& /*executor*/, const pk::Command& /*command*/,
                       pk::ProcessEvents events) const {
    return [signals = dir, kept = std::move(events)](int) { signals->write("signalled", ""); };
  }
};

}  // namespace

TEST_CASE_METHOD(Scene, "a forked copy's destructors leave commands alone") {
  const bool context_first = GENERATE(false, true);
  const Scene probe;
  auto io = std::make_unique<asio::io_context>();
  std::optional<pk::Supervisor> supervisor{std::in_place, io->get_executor()};
  std::optional<pk::Prober> prober{std::in_place, io->get_executor(),
                                   pk::Exec{.command = shell(until_told)}, probe.target()};
  REQUIRE(supervisor->start({.command = shell(until_told),
                             .target = target(),
                             .restart_policy = pk::RestartPolicy::never,
                             .output = pk::OutputMode::capture}));
  pk::Exit end;
  pk::Result result;
  supervisor->async_wait([&](const pk::Exit& exit) { end = exit; });
  prober->async_check(10min, [&](const pk::Result& outcome) { result = outcome; });
  run_until(*io, [&] { return has("ready") && probe.has("ready"); });

  const ForkedCopy copy{[&] {
    if (context_first) io.reset();
    supervisor.reset();
    prober.reset();
    io.reset();
  }};
  CHECK(copy.wait() == 0);
  dir.write("go", "");
  probe.dir.write("go", "");
  io->run_for(1min);
  CHECK(end.code == 3);
  CHECK(result.code == 3);
  CHECK(result.output == "a\n");
}

TEST_CASE_METHOD(Scene, "a forked copy sends no signal through a runner of the host's own") {
  asio::io_context io;
  std::optional<pk::Supervisor> supervisor{std::in_place, io.get_executor()};
  std::optional<pk::Prober> prober{
      std::in_place, io.get_executor(),
      pk::BasicExec<RemoteRunner>{.runner = {&dir}, .command = {"remote"}}};
  REQUIRE(supervisor->start({.command = {"remote"}}, RemoteRunner{&dir}));
  prober->async_check(10min, [](const pk::Result&) {});
  io.poll();
  const auto destroy = [&] {
    supervisor.reset();
    prober.reset();
    io.poll();
  };
  CHECK(ForkedCopy{destroy}.wait() == 0);
  CHECK_FALSE(has("signalled"));
  destroy();
  CHECK(has("signalled"));
}
