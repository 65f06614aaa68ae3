// `run --pod`.

#include "driver.hpp"

using namespace driver;

namespace {

const Words run_pod{"run", "--pod", "-f", "-"};

/// As `container event`, for these events only.
Words story_of(const std::string& output, const Words& wanted) {
  Words story;
  for (const Json& line : json_lines(output)) {
    const std::string event = line.at("event");
    if (std::find(wanted.begin(), wanted.end(), event) == wanted.end()) continue;
    story.push_back(line.at("container").get<std::string>() + ' ' + event);
  }
  return story;
}

}  // namespace

TEST_CASE("run --pod starts and stops a pod in order, and serves its readiness") {
  const support::TempDir dir;
  const std::string here = "workingDir: '" + dir.path() + "', ";
  const Agent agent{
      "run",
      pod(here + "command: [sh, -c, 'cat migrated proxying; exec sleep 100']",
          "initContainers: [{name: migrate, " + here +
              "command: [sh, -c, 'until test -e go; do sleep 0.02; done; echo v2 >migrated']}, "
              "{name: proxy, restartPolicy: Always, " +
              here +
              "command: [sh, -c, 'echo up >proxying; exec sleep 100'], startupProbe: "
              "{exec: {command: [test, -s, proxying]}, timeoutSeconds: 30}}]"),
      {"--pod", "--listen", "127.0.0.1:0", "--fast-period", "20ms"}};
  agent.await("Started");
  CHECK(agent.get("/readyz")["code"] == "500");
  dir.write("go", "");
  CHECK(agent.first("PodReady").at("phase") == "Running");
  CHECK(agent.get("/readyz")["code"] == "200");
  CHECK_THAT(agent.get("/metrics")["output"], ContainsSubstring("container=\"proxy\""));
  agent.wait_until([&] { return agent.errors().ends_with("[app] v2\n[app] up\n"); });
  agent.signal(SIGTERM);
  CHECK(agent.wait() == 0);
  CHECK(story_of(agent.output(), {"PodPending", "Started", "Exited"}) ==
        Words{" PodPending", "migrate Started", "migrate Exited", "proxy Started", "app Started",
              "app Exited", "proxy Exited"});
}

TEST_CASE("run --pod puts a name on each line, and keeps the text as text") {
  const Outcome outcome =
      probekit(run_pod, pod(R"(command: [sh, -c, 'echo oops >&2; printf "a\tb\n\033[2J\rlast"'])",
                            "restartPolicy: Never"));
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, ContainsSubstring("\n[app] a\tb\n"));
  CHECK_THAT(outcome.output, ContainsSubstring("\n[app] \\x1b[2J\\rlast\n"));
  CHECK_THAT(outcome.output, ContainsSubstring(" Pod/web PodSucceeded: The pod is Succeeded\n"));
  CHECK(outcome.errors == "[app] oops\n");
}

TEST_CASE("run --pod fails with its init container, and names it") {
  const std::string manifest = pod(
      "command: [echo, too far]", "initContainers: [{name: migrate, command: [sh, -c, 'exit 7']}]");
  const Words flags{"-o", "json", "--restart", "Never"};
  const Outcome outcome = probekit(run_pod + flags, manifest);
  CHECK(outcome.status == 1);
  CHECK(outcome.errors == "");
  CHECK_THAT(outcome.output, ContainsSubstring("The pod is Failed: migrate exited with code 7"));
  CHECK(probekit(run_pod + flags + Words{"--exit-code"}, manifest).status == 7);
}

TEST_CASE("run --pod fails at its deadline, however the process exits") {
  const Outcome outcome =
      probekit(run_pod + Words{"--exit-code"},
               pod("command: [sh, -c, 'trap \"exit 0\" TERM; sleep 100 & wait']",
                   "activeDeadlineSeconds: 1"));
  CHECK(outcome.status != 0);
  CHECK_THAT(outcome.output, ContainsSubstring("DeadlineExceeded"));
}

TEST_CASE("run --pod leaves nothing behind when it is killed", "[linux]") {
  const support::TempDir dir;
  const std::string script =
      dir.script("daemon", "setsid sleep 100 & echo $! >" + dir / "pid" + "; wait");
  const Agent agent{"run", pod("command: ['" + script + "']"), {"--pod"}};
  const pid_t daemon = await_pid(agent, dir / "pid");
  agent.signal(SIGKILL);
  CHECK(support::eventually([&] { return is_gone(daemon); }));
}

TEST_CASE("run --pod needs one pod, with a command for each container that is chosen") {
  const std::string one =
      pod("image: web", "restartPolicy: Never, initContainers: [{name: setup}]");
  CHECK_THAT(probekit(run_pod, one + "---\n" + one).errors, ContainsSubstring("takes one pod"));
  const Outcome bare = probekit(run_pod + Words{"--", "true"}, one);
  CHECK(bare.status == 2);
  CHECK_THAT(bare.errors, ContainsSubstring("container \"setup\" has no command"));
  const Outcome part = probekit(run_pod + Words{"-c", "app", "--", "true"}, one);
  CHECK(part.status == 0);
  CHECK(part.errors == "probekit: note: skipping init container setup\n");
  CHECK_THAT(probekit(run_pod + Words{"--", "true"}, pod("image: a}, {name: b")).errors,
             ContainsSubstring("just one regular container"));
}
