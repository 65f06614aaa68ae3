// `run`: users, restart rules, input, signals, the exit status and its notes.

#include <unistd.h>

#include <filesystem>

#include "driver.hpp"

using namespace driver;

namespace {

const Words run_json{"run", "-f", "-", "-o", "json"};

/// The command as one who may not change user. It is a copy, which such a user can reach.
Words unprivileged(const support::TempDir& dir) {
  if (::geteuid() != 0) return {PROBEKIT_COMMAND};
  std::filesystem::permissions(dir.path(), std::filesystem::perms::all);
  std::filesystem::copy_file(PROBEKIT_COMMAND, dir / "probekit");
  return {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", dir / "probekit"};
}

std::string trapping(const std::string& signals) {
  return "command: [sh, -c, 'for s in " + signals +
         "; do trap \"echo got $s\" $s; done; echo trapping; while :; do sleep 100 & wait; done']";
}

void await_text(const Agent& agent, const std::string& text) {
  agent.wait_until([&] { return agent.errors().find(text) != std::string::npos; });
}

}  // namespace

TEST_CASE("run's process, exec probes and hooks run as the manifest's user") {
  const support::TempDir dir;
  std::filesystem::permissions(dir.path(), std::filesystem::perms::all);
  const bool root = ::geteuid() == 0;
  const std::string uid = root ? "4321" : std::to_string(::geteuid());
  const std::string gid = root ? "5432" : std::to_string(::getegid());
  const auto noting = [](const std::string& file) {
    return "command: [sh, -c, 'echo `id -u` `id -g` | tee " + file + "']";
  };
  const std::string manifest =
      pod("command: [sh, -c, 'echo `id -u` `id -g` >process; exec sleep 100'], workingDir: '" +
              dir.path() + "', startupProbe: {timeoutSeconds: 30, exec: {" + noting("probe") +
              "}}, lifecycle: {postStart: {exec: {" + noting("post") + "}}, preStop: {exec: {" +
              noting("pre") + "}}}",
          "securityContext: {runAsNonRoot: true, runAsUser: " + uid + ", runAsGroup: " + gid + "}");
  const std::string expected = uid + ' ' + gid + '\n';
  const Agent agent{"run", manifest, GENERATE(Words{}, Words{"--contain"}, Words{"--pod"})};
  agent.await("Ready");
  agent.wait_until([&] { return !support::read_file(dir / "process").empty(); });
  agent.signal(SIGTERM);
  CHECK(agent.wait() == 0);
  for (const char* file : {"process", "probe", "post", "pre"}) {
    CHECK(support::read_file(dir / file) == expected);
  }
  CHECK(agent.errors() == "");
  CHECK(check({"-v", "-f", "-"}, manifest)["output"] == expected);
}

TEST_CASE("an agent that may not change user says so once, and goes on") {
  const support::TempDir dir;
  const Words command = unprivileged(dir);
  const std::string exec = "exec: {command: ['true']}, timeoutSeconds: 30";
  const std::string manifest =
      pod("command: ['true'], livenessProbe: {" + exec + "}, readinessProbe: {" + exec +
              "}}, {name: other, command: ['true']",
          "restartPolicy: Never, securityContext: {runAsUser: 4321, runAsNonRoot: true}");
  for (const Words& verb : {run_json + Words{"--pod"}, Words{"check", "-f", "-"}}) {
    const Outcome outcome = outcome_of(command + verb, manifest);
    CHECK(outcome.status == 0);
    CHECK_THAT(outcome.errors, ContainsSubstring("securityContext"));
    CHECK(std::count(outcome.errors.begin(), outcome.errors.end(), '\n') == 1);
  }
}

TEST_CASE("run refuses to break runAsNonRoot") {
  // Root in a namespace that has no other user.
  const Words confined{"unshare", "--user", "--map-root-user", PROBEKIT_COMMAND};
  for (const std::string more : {"", "runAsUser: 4321", "runAsUser: 0"}) {
    const Outcome refused = outcome_of(
        confined + run_json,
        pod("command: ['true']",
            "restartPolicy: Never, securityContext: {runAsNonRoot: true, " + more + "}"));
    CHECK(refused.status == 2);
    CHECK(refused.output == "");
    CHECK_THAT(refused.errors, ContainsSubstring("has runAsNonRoot"));
  }
}

TEST_CASE("check says when it cannot keep a probe from running as root") {
  const Words confined{"unshare", "--user", "--map-root-user", PROBEKIT_COMMAND};
  const auto notes_on = [&](const std::string& context) {
    const Outcome outcome =
        outcome_of(confined + Words{"check", "-f", "-"},
                   pod("livenessProbe: {exec: {command: ['true']}, timeoutSeconds: 30}",
                       "securityContext: {" + context + "}"));
    CHECK(outcome.status == 0);
    return outcome.errors;
  };
  CHECK_THAT(notes_on("runAsNonRoot: true"),
             ContainsSubstring("it has no runAsUser") && ContainsSubstring("probekit's own user"));
  CHECK_THAT(notes_on("runAsUser: '4321'"), ContainsSubstring("remove the quotes"));
}

TEST_CASE("run points to --env only when a variable is what it lacks") {
  const auto refusal_of = [](const std::string& field) {
    return probekit(run_json, pod("command: ['true'], " + field)).errors;
  };
  CHECK_THAT(refusal_of("stdin: 7"), ContainsSubstring("stdin") && !ContainsSubstring("--env"));
  CHECK_THAT(refusal_of("envFrom: [{secretRef: {name: s}}]"), ContainsSubstring("--env"));
  CHECK_THAT(refusal_of("env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]"),
             ContainsSubstring("--env"));
}

TEST_CASE("run keeps to restartPolicyRules, unless --restart is given") {
  const support::TempDir dir;
  const std::string manifest =
      pod("command: [sh, -c, 'test -e tried || { touch tried; exit 42; }'], workingDir: '" +
          dir.path() +
          "', restartPolicy: Never, "
          "restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]");
  const Outcome ruled = probekit(run_json, manifest);
  const Words events = column(ruled.output, "event");
  CHECK(ruled.status == 0);
  CHECK(std::count(events.begin(), events.end(), "Started") == 2);
  std::filesystem::remove(dir / "tried");
  CHECK(probekit(run_json + Words{"--restart", "Never"}, manifest).status == 1);
}

TEST_CASE("run gives its input to a container that asks for it") {
  const support::TempDir dir;
  const Words flags = GENERATE(Words{}, Words{"--contain"}, Words{"--pod"});
  const auto output_with = [&](const std::string& field) {
    const std::string file =
        dir.write("pod.yaml", pod("command: [cat], " + field, "restartPolicy: Never"));
    return probekit(Words{"run", "-o", "json", "-f", file} + flags, "hello\n").errors;
  };
  CHECK_THAT(output_with("stdin: true"), ContainsSubstring("hello\n"));
  CHECK(output_with("") == "");
  CHECK_THAT(
      probekit(run_json + flags, pod("command: [cat], stdin: true", "restartPolicy: Never")).errors,
      ContainsSubstring("the manifest was read from standard input"));
}

TEST_CASE("run passes signals on") {
  const Words flags = GENERATE(Words{}, Words{"--contain"}, Words{"--pod"});
  const Agent agent{"run", pod(trapping("USR1 USR2 WINCH HUP ALRM")),
                    flags + Words{"--forward-signal", "HUP,SIGALRM"}};
  await_text(agent, "trapping");
  for (const auto& [signal, name] :
       {std::pair{SIGUSR1, "USR1"}, std::pair{SIGUSR2, "USR2"}, std::pair{SIGWINCH, "WINCH"},
        std::pair{SIGHUP, "HUP"}, std::pair{SIGALRM, "ALRM"}}) {
    agent.signal(signal);
    await_text(agent, std::string{"got "} + name);
  }
  CHECK_THAT(agent.output(), !ContainsSubstring("Killing"));
}

TEST_CASE("as process 1, run passes on the same signals") {
  const support::Process process{
      Words{"unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child",
            PROBEKIT_COMMAND} +
          run_json,
      pod("command: [sh, -c, 'trap \"exit 0\" USR1; kill -USR1 1; sleep 100 & wait']",
          "restartPolicy: Never")};
  CHECK(process.wait() == 0);
}

TEST_CASE("run refuses to pass on what it cannot") {
  for (const std::string name : {"KILL", "SIGCHLD", "0", "NOPE"}) {
    const Outcome refused =
        probekit(run_json + Words{"--forward-signal", name}, pod("command: [a]"));
    CHECK(refused.status == 2);
    CHECK_THAT(refused.errors, ContainsSubstring("--forward-signal: "));
  }
}

TEST_CASE("run --exit-code exits as the process did") {
  const Words flags = Words{"--exit-code"} + GENERATE(Words{}, Words{"--pod"});
  const std::string manifest = pod("image: web", "restartPolicy: Never");
  const auto status_of = [&](const Words& command) {
    return probekit(run_json + flags + Words{"--"} + command, manifest).status;
  };
  CHECK(status_of({"true"}) == 0);
  CHECK(status_of({"sh", "-c", "exit 42"}) == 42);
  CHECK(status_of({"/no/such/program"}) == 128);
  const Agent stopped{"run", pod("command: [sleep, '100']"), flags};
  stopped.await("Ready");
  stopped.signal(SIGTERM);
  CHECK(stopped.wait() == 128 + SIGTERM);
}

TEST_CASE("run says once that it cannot write its events, and goes on") {
  const std::string flag = GENERATE("", "--pod");
  const Outcome outcome = outcome_of(in_shell(R"("$0" run -f - -o json >/dev/full )" + flag),
                                     pod("command: ['true']", "restartPolicy: Never"));
  CHECK(outcome.errors == "probekit: cannot write to standard output: No space left on device\n");
  CHECK(outcome.status == 0);
}

TEST_CASE("plain run says what it skips and ignores, and list does not") {
  const std::string manifest =
      pod("command: ['true'], tty: true, livenessProbe: {tcpSocket: {port: 1}, "
          "initialDelaySeconds: 600}}, {name: other",
          "restartPolicy: Never, activeDeadlineSeconds: 5, initContainers: [{name: migrate}, "
          "{name: proxy, restartPolicy: Always, stdinOnce: true}]");
  const Outcome outcome = probekit(run_json + Words{"-c", "app"}, manifest);
  CHECK(outcome.status == 0);
  CHECK(outcome.errors ==
        "probekit: note: skipping init container migrate, sidecar proxy, container other, "
        "activeDeadlineSeconds; --pod runs the whole pod\n"
        "probekit: note: <stdin>:1: tty: ignored: no terminal is allocated\n");
  CHECK(probekit({"list", "-f", "-"}, manifest).errors == "");
}
