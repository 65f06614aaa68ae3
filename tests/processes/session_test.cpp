// A command leaves nothing in its session, in whatever process group.

#include <list>
#include <memory>
#include <thread>

#include <probekit/testing/virtual_clock.hpp>

#include "scene.hpp"

TEST_CASE_METHOD(Scene, "a probe that is cut short leaves nothing in its session") {
  const std::string way = GENERATE("deadline", "cancel", "destroy the prober", "end the context");
  const std::string job =
      GENERATE(as<std::string>{}, job_in_another_group,
               // Each of these jobs has a group of its own, and they keep coming.
               "set -m; (set -m; for i in {1..300}; do sleep 600 & touch job; done) &"
               " until test -e job; do sleep 0.01; done; ");
  CAPTURE(way, job);
  const support::LeakCheck leaks;
  {
    auto io = std::make_unique<asio::io_context>();
    auto clock = std::make_unique<pk::testing::VirtualClock>(*io);
    auto prober = std::make_unique<pk::Prober>(
        io->get_executor(), pk::Exec{.command = shell(job + "touch ready; wait")}, target());
    prober->async_check(1s, [](const pk::Result&) {});
    run_until(*io, [this] { return has("ready"); });
    if (way == "deadline") clock->advance(1s);
    if (way == "cancel") prober->cancel();
    if (way == "destroy the prober") prober.reset();
    clock.reset();
    if (way == "end the context") {
      io.reset();
    } else {
      io->restart();
      io->run_for(1min);
    }
    CHECK(all_end());
  }
  CHECK(leaks.found() == "");
}

TEST_CASE_METHOD(Scene, "a probe that exits leaves nothing in its session") {
  // A young session's members are sought by their ids, and an older one's in /proc.
  const std::string rest = GENERATE("true", "sleep 1.1");
  CHECK(pk::check(pk::Exec{.command = shell(job_in_another_group + rest)}, target(), 1min));
  CHECK(all_end());
}

TEST_CASE_METHOD(Scene, "a job that keeps forking and exiting does not outrun the kill") {
  const std::string rest = GENERATE("true", "sleep 1.1");
  dir.write("go", "");
  const std::string script =
      "hop() { test -e go && echo >>hops && { hop & }; }; set -m; (set +m; hop) >/dev/null 2>&1 &"
      " until test -s hops; do sleep 0.01; done; ";
  CHECK(pk::check(pk::Exec{.command = shell(script + rest)}, target(), 1min));
  // No listing can be trusted to show it, so it is known by its writing.
  std::this_thread::sleep_for(100ms);
  const std::size_t hops = support::read_file(dir / "hops").size();
  std::this_thread::sleep_for(200ms);
  CHECK(support::read_file(dir / "hops").size() == hops);
  std::filesystem::remove(dir / "go");
}

TEST_CASE_METHOD(Scene, "a session is killed when there are no descriptors to spare", "[linux]") {
  asio::io_context io;
  pk::Supervisor supervisor{io.get_executor()};
  REQUIRE(supervisor.start({.command = shell(job_in_another_group + "sleep 1.1; touch ready; wait"),
                            .target = target()}));
  run_until(io, [this] { return has("ready"); });
  {
    const support::DescriptorShortage none_left;
    supervisor.kill();
    io.run_for(1min);
  }
  CHECK(all_end());
}

TEST_CASE_METHOD(Scene, "probes that time out together leave nothing, and spare the others") {
  constexpr std::size_t count = 40;
  const Scene other;
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  const pk::Exec exec{.command = shell("timeout 600 sh -c 'echo >>ready; exec sleep 600'; true")};
  pk::Prober patient{io.get_executor(), exec, other.target()};
  patient.async_check(1h, [](const pk::Result&) {});
  std::list<pk::Prober> probers;
  for (std::size_t i = 0; i < count; ++i) {
    probers.emplace_back(io.get_executor(), exec, target()).async_check(1s, [](const pk::Result&) {
    });
  }
  run_until(
      io, [&] { return other.has("ready") && support::read_file(dir / "ready").size() == count; });
  clock.advance(1s);
  run_until(io, [] { return support::Resources::now().children == 1; });
  CHECK(all_end());
  CHECK(other.processes().size() == 3);
}

TEST_CASE_METHOD(Scene, "a supervised process leaves nothing in its session") {
  const std::string way = GENERATE("exit", "stop", "destroy");
  CAPTURE(way);
  asio::io_context io;
  std::optional<pk::Supervisor> supervisor{std::in_place, io.get_executor()};
  const std::string rest = way == "exit" ? "touch ready" : "touch ready; wait";
  REQUIRE(supervisor->start({.command = shell(job_in_another_group + rest),
                             .target = target(),
                             .restart_policy = pk::RestartPolicy::never}));
  run_until(io, [this] { return has("ready"); });
  if (way == "stop") supervisor->stop();
  if (way == "destroy") {
    supervisor.reset();
  } else {
    io.run_for(1min);
  }
  CHECK(all_end());
}

TEST_CASE_METHOD(Scene, "what a hook leaves in its session lives on") {
  const pk::LifecycleHandler hook = pk::Exec{.command = shell(job_in_another_group + "true")};
  CHECK(pk::check(hook, target()));
  std::this_thread::sleep_for(100ms);
  CHECK(processes().size() == 2);
}
