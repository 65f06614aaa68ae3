// What the command's children start with, and what they leave behind.

#include "driver.hpp"
#include "support/resources.hpp"

using namespace driver;

TEST_CASE("the command raises its descriptor limit, and its children get the original") {
  const auto under_a_low_limit = [](const std::string& arguments, const std::string& input = {}) {
    return outcome_of(in_shell(R"(ulimit -Sn 100; ulimit -Hn 300; exec "$0" )" + arguments), input);
  };
  CHECK(
      under_a_low_limit(R"(check -o json -v -t 30s -- sh -c 'ulimit -Sn; ulimit -Hn')")["output"] ==
      "100\n300\n");
  CHECK_THAT(
      under_a_low_limit(R"(check -v -t 30s -- sh -c 'grep files /proc/$PPID/limits | xargs')")
          .output,
      ContainsSubstring("Max open files 300 300"));
  CHECK(under_a_low_limit("wait -q --attempt-timeout 30s -f - -- sh -c 'ulimit -Sn'",
                          pod("readinessProbe: {exec: {command: ['true']}}"))
            .output == "100\n");
  const std::string flag = GENERATE("", "--contain");
  CHECK(under_a_low_limit("run -f - -o json " + flag,
                          pod("command: [sh, -c, 'ulimit -Sn']", "restartPolicy: Never"))
            .errors == "100\n");
}

TEST_CASE("run leaves no worker of a process that has exited") {
  const support::TempDir dir;
  const std::string script =
      dir.script("parent", "cd " + dir.path() +
                               "; timeout 100 sh -c 'echo $$ >pid; exec sleep 100' &\n"
                               "until test -s pid; do sleep 0.01; done; exit 1");
  CHECK(
      probekit({"run", "-f", "-", "--restart", "Never", "--", script}, pod("image: web")).status ==
      1);
  const pid_t worker = std::stoi(support::read_file(dir / "pid"));
  CHECK(support::eventually([&] { return !support::is_running(worker); }));
}

TEST_CASE("run --contain leaves no daemon, however it ends", "[linux]") {
  const int signal = GENERATE(SIGTERM, SIGKILL);
  const support::TempDir dir;
  const std::string script = dir.script(
      "parent", "(setsid sh -c 'echo $$ >" + dir / "pid" + "; exec sleep 100' &); exec sleep 100");
  const Agent agent{"run", pod("image: web"), {"--contain", "--", script}};
  const pid_t daemon = await_pid(agent, dir / "pid");
  agent.await("Ready");
  agent.signal(signal);
  CHECK(agent.wait() == (signal == SIGTERM ? 0 : 128 + SIGKILL));
  CHECK(support::eventually([&] { return is_gone(daemon); }));
}
