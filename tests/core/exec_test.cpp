#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/exec.hpp>
#include <probekit/handlers.hpp>
#include <probekit/testing/fakes.hpp>

#include "common.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

using pk::Reason;
using pk::Status;

namespace {

pk::Exec shell(const std::string& script) { return {.command = {"sh", "-c", pk::escape(script)}}; }

bool ends(const std::string& pid) {
  return support::eventually([&] { return !support::is_running(std::stoi(pid)); });
}

}  // namespace

TEST_CASE("a command is judged by its exit code") {
  check_success(pk::check(pk::Exec{.command = {"true"}}, ample));
  const auto failed = pk::check(shell("echo late >&2; echo first; exit 3"), ample);
  check_verdict(failed, Status::failure, Reason::exit_code);
  CHECK(failed.code == 3);
  CHECK(failed.output == "first\nlate\n");
  CHECK(failed.message == "command exited with 3: first\nlate\n");
  CHECK(pk::check(shell("kill -KILL $$"), ample).code == 137);
  CHECK(pk::check(pk::LifecycleHandler{shell("exit 4")}).message ==
        "command 'sh -c exit 4' exited with 4");
}

TEST_CASE("a running command's output is read, and no read can block") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  const auto count_read_pipes = [] {
    int pipes_read = 0;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
      const int descriptor = std::stoi(entry.path().filename());
      const int flags = ::fcntl(descriptor, F_GETFL);
      const bool is_ours = (::fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0;
      if (!is_ours || !entry.is_fifo() || (flags & O_ACCMODE) != O_RDONLY) continue;
      ++pipes_read;
      CHECK((flags & O_NONBLOCK) != 0);
    }
    return pipes_read;
  };
  // Where there is no eventfd, the reactor has a pipe of its own.
  const asio::steady_timer starts_the_reactor{io};
  const int of_asio = count_read_pipes();
  std::size_t received = 0;
  const auto signal = pk::DefaultRunner{}.spawn(
      io.get_executor(), {.argv = {"sh", "-c", "head -c 200000 /dev/zero; exec sleep 300"}},
      {.on_output = [&](pk::OutputStream, std::string_view text) { received += text.size(); }});
  run_until(io, [&] { return received == 200'000; });
  CHECK(count_read_pipes() == of_asio + 2);
  signal(SIGKILL);
}

TEST_CASE("expected exit codes and output") {
  pk::Exec exec = shell("echo degraded; exit 2");
  exec.expect_exit_codes = {1, 2};
  check_success(pk::check(exec, ample));
  exec.expect_output = "degraded";
  check_success(pk::check(exec, ample));
  exec.expect_output = "healthy";
  check_verdict(pk::check(exec, ample), Status::failure, Reason::mismatch);
  check_verdict(pk::check(pk::Exec{.command = {"true"}, .expect_exit_codes = {1}}, ample),
                Status::failure, Reason::exit_code);
}

TEST_CASE("a value stays one argument, and only the target's variables are seen") {
  const auto result = pk::check(pk::Exec{.command = {"printf", "[%s]", "$(A)", "$(PATH)", ""}},
                                {.env = {{"A", "x; y $(A) *"}}}, ample);
  CHECK(result.output == "[x; y $(A) *][$(PATH)][]");
}

TEST_CASE("the environment is the agent's under the target's, or the target's alone") {
  const pk::Target target{.env = {{"HOME", "/elsewhere"}}};
  const std::string overlaid = pk::check(shell("echo $HOME:$PATH"), target, ample).output;
  CHECK(overlaid ==
        std::string{"/elsewhere:"} + std::getenv("PATH") + "\n");  // NOLINT(*-mt-unsafe)
  CHECK(pk::check(pk::Exec{.command = {"env"}, .inherit_env = false}, target, ample).output ==
        "HOME=/elsewhere\n");
}

TEST_CASE("the child's own PATH and working directory find the program") {
  const support::TempDir directory;
  directory.write("first/tool", "not executable");
  directory.script("bin/tool", "pwd");
  const pk::Target target{.env = {{"PATH", "first:bin"}, {"DIR", directory.path()}}};
  CHECK(pk::check(pk::Exec{.command = {"tool"}, .working_directory = "$(DIR)"}, target, ample)
            .output == std::filesystem::canonical(directory.path()).string() + "\n");
  CHECK(pk::check(pk::Exec{.command = {"pwd"}}, {.working_directory = "/"}, ample).output == "/\n");
  check_verdict(pk::check(pk::Exec{.command = {"true"}}, target, ample), Status::unknown,
                Reason::cannot_start);
}

TEST_CASE("a command that cannot start is unknown, and says why") {
  const support::TempDir directory;
  const support::LeakCheck leaks;
  const auto cause = [](const pk::Exec& exec, const pk::Target& target = {}) {
    const auto result = pk::check(exec, target, ample);
    check_verdict(result, Status::unknown, Reason::cannot_start);
    return result.message;
  };
  CHECK(cause({.command = {"exit 0"}}) ==
        "cannot run \"exit 0\": executable file not found in $PATH");
  CHECK_THAT(cause({.command = {directory.write("plain", "")}}), EndsWith("permission denied"));
  CHECK_THAT(cause({.command = {"true"}, .working_directory = directory / "gone"}),
             EndsWith("working directory: no such file or directory"));
  CHECK_THAT(cause({.command = {"true", std::string{"a\0b", 3}}}), EndsWith("NUL byte"));
  CHECK_THAT(cause({.command = {"true"}}, {.env = {{"A=B", ""}}}), ContainsSubstring("\"A=B\""));
  check_verdict(pk::check(pk::Exec{}), Status::unknown, Reason::invalid_setup);
  CHECK(leaks.found() == "");
}

TEST_CASE("a secret argument stays out of messages") {
  const pk::Target target{.env = {{"TIME", "31"}, {"UNIT", "s"}}, .secrets = {"TIME"}};
  CHECK(pk::check(pk::Exec{.command = {"sleep", "$(TIME)$(UNIT)"}}, target, 10ms).message ==
        "command timed out: \"sleep $(TIME)s\" timed out after 10ms");
}

TEST_CASE("a secret that the command prints stays out of the message") {
  const pk::Target target{.env = {{"TOKEN", "hunter2"}}, .secrets = {"TOKEN"}};
  const auto result = pk::check(shell("printf 'bad %s' $TOKEN; exit 1"), target, ample);
  CHECK(result.message == "command exited with 1: bad $(TOKEN)");
  CHECK(result.output == "bad hunter2");
}

TEST_CASE("the child inherits no descriptor, signal mask or ignored signal") {
  const pk::detail::Descriptor inheritable{::fcntl(STDERR_FILENO, F_DUPFD, 50)};
  sigset_t blocked{};
  sigset_t before{};
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const auto handler = std::signal(SIGHUP, SIG_IGN);
  const auto descriptors = pk::check(pk::Exec{.command = {"ls", "/proc/self/fd"}}, ample);
  const auto signals =
      pk::check(pk::Exec{.command = {"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"}}, ample);
  CHECK(std::signal(SIGHUP, handler) == SIG_IGN);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  CHECK(descriptors.output == "0\n1\n2\n3\n");
  CHECK(signals.output == "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

TEST_CASE("a misbehaving command is killed at the deadline, with its children") {
  const std::string behaviour = GENERATE("trap '' TERM; wait", "kill -STOP $$", "yes", "yes >&2");
  CAPTURE(behaviour);
  const support::TempDir directory;
  const support::LeakCheck leaks;
  const std::string pid_file = directory / "pid";
  {
    asio::io_context io;
    pk::testing::VirtualClock clock{io};
    pk::Prober prober{io.get_executor(),
                      shell("sleep 300 & echo $! >" + pid_file + "; " + behaviour)};
    Outcome outcome;
    prober.async_check(1s, outcome.handler());
    run_until(io, [&] { return support::read_file(pid_file).ends_with('\n'); });
    io.run_for(30ms);
    clock.advance(1s);
    io.run();
    check_verdict(outcome.result, Status::failure, Reason::timeout);
    CHECK(outcome.result.output.size() <= pk::max_output_size);
    CHECK(support::Resources::now().children == 0);
  }
  CHECK(ends(support::read_file(pid_file)));
  CHECK(leaks.found() == "");
}

TEST_CASE("a flood of output is capped and does not block the command") {
  const auto result = pk::check(shell("head -c 3000000 /dev/zero; echo lost >&2"), ample);
  check_success(result);
  CHECK(result.output == std::string(pk::max_output_size, '\0'));
}

TEST_CASE("a probe's children are killed at its exit") {
  const auto result = pk::check(shell("sleep 300 & echo $!"), ample);
  check_success(result);
  CHECK(ends(result.output));
}

TEST_CASE("a new session that holds the pipe does not delay the verdict") {
  const support::TempDir directory;
  const support::LeakCheck leaks;
  const auto result = pk::check(
      shell("setsid sh -c 'echo $$ >pid; exec sleep 300' & until test -s pid; do :; done; cat pid"),
      {.working_directory = directory.path()}, ample);
  check_success(result);
  CHECK(support::is_running(std::stoi(result.output)));
  CHECK(leaks.found() == "");
  ::kill(std::stoi(result.output), SIGKILL);
}

TEST_CASE("a hook's daemon lives on, and can write after its context has gone") {
  const support::TempDir directory;
  const support::LeakCheck leaks;
  const pk::LifecycleHandler hook = shell(
      "(until test -e go; do test -d \"$PWD\" || exit; sleep 0.01; done;"
      " head -c 300000 /dev/zero && echo hi >&2 && echo alive >done) &");
  check_success(pk::check(hook, {.working_directory = directory.path()}));
  CHECK(leaks.found() == "");
  directory.write("go", "");
  CHECK(support::eventually([&] { return support::read_file(directory / "done") == "alive\n"; }));
}

TEST_CASE("a runner sees the target, and can say that it failed") {
  const pk::testing::FakeRunner runner{[](const pk::testing::FakeProcess& process) {
    process.end({.error = Reason::agent_error, .message = "the runtime is down"});
  }};
  const auto result =
      pk::check(pk::BasicExec<pk::testing::FakeRunner>{.runner = runner, .command = {"ping"}},
                {.name = "db", .labels = {{"pod", "db-0"}}}, ample, {.errors_as_failures = true});
  check_verdict(result, Status::unknown, Reason::agent_error);
  CHECK(result.message == "cannot run \"ping\": the runtime is down");
  CHECK(runner.processes().at(0).command().target_name == "db");
  CHECK(runner.processes().at(0).command().labels.at("pod") == "db-0");
}

TEST_CASE("a runner's process gets SIGKILL at the deadline, and its output is kept") {
  const pk::testing::FakeRunner runner{
      [](const pk::testing::FakeProcess& process) { process.write("so far"); }};
  const auto result = check_virtually(
      pk::BasicExec<pk::testing::FakeRunner>{.runner = runner, .command = {"hang"}});
  check_verdict(result, Status::failure, Reason::timeout);
  CHECK(result.output == "so far");
  CHECK(runner.processes().at(0).signals() == std::vector{SIGKILL});
}
