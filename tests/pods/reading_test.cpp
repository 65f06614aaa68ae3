// The fields of a manifest that say how its containers are run.

#include <unistd.h>

#include <csignal>
#include <span>
#include <string>
#include <vector>

#include <probekit/lint.hpp>
#include <probekit/manifest_pod.hpp>
#include <probekit/signal.hpp>

#include "manifests.hpp"

namespace {

namespace pk = probekit;
namespace mf = probekit::manifest;
using namespace std::chrono_literals;

std::string spec_with(const std::string& container, const std::string& pod) {
  return "containers: [{name: app, command: [app], " + container + "}], " + pod;
}

mf::Container app_with(const std::string& container, const std::string& pod = {}) {
  return pods::load_spec(spec_with(container, pod)).at(0);
}

std::string repeated(const std::string& item, int times) {
  std::string list;
  while (times-- > 0) list += item + ", ";
  return list;
}

std::string with_rules(const std::string& rules) {
  return "restartPolicy: Never, restartPolicyRules: [" + rules + "]";
}

std::string rule_for(const std::string& codes) {
  return "{action: Restart, exitCodes: {operator: In, values: [" + codes + "]}}";
}

std::vector<std::string> noted_fields(const std::string& spec) {
  std::vector<std::string> fields;
  for (const auto& note : mf::run_notes(pods::load_spec(spec))) fields.push_back(note.field);
  return fields;
}

}  // namespace

TEST_CASE("A container's securityContext is laid over its pod's, field by field") {
  const std::string pod =
      "securityContext: {runAsUser: 1, runAsGroup: 2, runAsNonRoot: true, fsGroup: 3, "
      "supplementalGroups: [4, 5]}";
  const mf::SecurityContext own =
      app_with("securityContext: {runAsUser: 0, runAsNonRoot: false}", pod).security;
  CHECK(own.run_as_user == 0U);
  CHECK(own.run_as_group == 2U);
  CHECK(own.groups == std::vector<std::uint32_t>{3, 4, 5});
  CHECK_FALSE(own.run_as_non_root);
  const mf::SecurityContext inherited =
      app_with("securityContext: {runAsUser: null}", pod).security;
  CHECK(inherited.run_as_user == 1U);
  CHECK(inherited.run_as_non_root);
}

TEST_CASE("A workload gets the user that it asks for, if the agent may change user") {
  const auto workload = to_workload(app_with("securityContext: {runAsUser: 4321}"));
  REQUIRE(workload);
  REQUIRE(workload->target.user.has_value() == (::geteuid() == 0));
  if (const auto& user = workload->target.user) {
    CHECK(user->uid == 4321);
    CHECK(user->gid == 65534);
    CHECK(user->home == "/");
    CHECK(to_user(app_with("securityContext: {runAsUser: 1}"))->value().gid == 1);
    CHECK(to_user(app_with("securityContext: {runAsGroup: 7}"))->value().uid == 0);
  }
  CHECK_FALSE(to_workload(app_with(""))->target.user);
}

TEST_CASE("runAsNonRoot keeps a container from starting as root") {
  CHECK_THAT(to_workload(app_with("securityContext: {runAsUser: 0}",
                                  "securityContext: {runAsNonRoot: true}"))
                 .error()
                 .message,
             ContainsSubstring("container \"app\" has runAsNonRoot"));
  for (const std::string more : {"", "runAsGroup: 5"}) {
    const auto unnamed =
        to_workload(app_with("securityContext: {runAsNonRoot: true, " + more + "}"));
    CHECK(static_cast<bool>(unnamed) == (::geteuid() != 0));
  }
  CHECK(to_workload(app_with("securityContext: {runAsNonRoot: true, runAsUser: 4321}")));
}

TEST_CASE("Restart rules, stdin and the deadline are read") {
  const mf::Container app = app_with(
      "stdin: true, " +
          with_rules(rule_for("42, 43") +
                     ", {action: RestartAllContainers, exitCodes: {operator: NotIn, values: [0]}}"),
      "activeDeadlineSeconds: 90");
  CHECK(app.active_deadline == 90s);
  const auto workload = to_workload(app);
  REQUIRE(workload);
  CHECK(workload->inherit_stdin);
  REQUIRE(workload->restart_rules.size() == 2);
  CHECK(workload->restart_rules[0].action == pk::RestartAction::restart);
  CHECK(workload->restart_rules[0].exit_codes == pk::ExitCodeOperator::in);
  CHECK(workload->restart_rules[0].values == std::vector{42, 43});
  CHECK(workload->restart_rules[1].action == pk::RestartAction::restart_all);
  CHECK(workload->restart_rules[1].exit_codes == pk::ExitCodeOperator::not_in);
  CHECK(to_workload(app_with(with_rules(repeated(rule_for(repeated("1", 255)), 20)))));
}

TEST_CASE("What the API server refuses stops the process, but neither loading nor lint") {
  struct Case {
    std::string container, pod, error;
  };
  for (const Case& bad : std::vector<Case>{
           {"securityContext: {runAsUser: -1}", "",
            "runAsUser: invalid value -1: must be at least 0"},
           {"securityContext: {runAsUser: 4294967296}", "", "must fit in 32 bits"},
           {"securityContext: {runAsGroup: '7'}", "", "remove the quotes"},
           {"securityContext: {runAsUser: {{ .Values.uid }}}", "", "unrendered template"},
           {"securityContext: [1]", "", "securityContext: must be a map"},
           {"", "securityContext: {runAsNonRoot: 'true'}",
            "spec.securityContext.runAsNonRoot: must"},
           {"", "securityContext: {supplementalGroups: [-2]}", "supplementalGroups[0]: invalid"},
           {"", "activeDeadlineSeconds: 0", "activeDeadlineSeconds: invalid value 0"},
           {"stdin: 1", "", "stdin: must be true or false"},
           {"restartPolicyRules: [" + rule_for("1") + "]", "", "restartPolicy: is required"},
           {with_rules(repeated(rule_for("1"), 21)), "", "at most 20 items"},
           {with_rules(rule_for(repeated("1", 256))), "", "at most 255 items"},
           {with_rules("{action: Restart, when: {}}"), "", "[0].exitCodes: is required"},
           {with_rules("{exitCodes: {operator: In}}"), "", "[0].action: is required"},
           {with_rules("{action: Stop, exitCodes: {operator: In}}"), "", "must be one of"},
           {with_rules("{action: Restart, exitCodes: {operator: in}}"), "", "must be one of"},
       }) {
    INFO(bad.container << bad.pod);
    const auto workload = to_workload(app_with(bad.container, bad.pod));
    REQUIRE_FALSE(workload);
    CHECK_THAT(workload.error().message, ContainsSubstring(bad.error));
    const auto findings =
        mf::lint("{kind: Pod, spec: {" + spec_with(bad.container, bad.pod) + "}}");
    CHECK(findings.errors.empty());
  }
}

TEST_CASE("Each ignored field gets one note, however many containers set it") {
  const std::string both =
      "volumeMounts: [{name: v, mountPath: /v}], resources: {limits: {cpu: 1}}, "
      "securityContext: {allowPrivilegeEscalation: no, capabilities: {drop: [ALL]}}, ";
  CHECK(noted_fields("hostname: h, containers: [{name: a, " + both + "}, {name: b, " + both +
                     "tty: true, ports: [{containerPort: 80, hostPort: 8080}]}]") ==
        std::vector<std::string>{
            "hostname", "resources", "securityContext.allowPrivilegeEscalation",
            "securityContext.capabilities", "volumeMounts", "tty", "ports.hostPort"});
  CHECK(to_string(mf::run_notes(pods::load_spec("\ncontainers: [{name: a,\ntty: true}]")).at(0)) ==
        "manifest:3: tty: ignored: no terminal is allocated");
}

TEST_CASE("A user that is misspelt or misplaced gets a note") {
  using Fields = std::vector<std::string>;
  CHECK(noted_fields(spec_with("securityContext: {runAsuser: 7}", "")) == Fields{"runAsUser"});
  CHECK(noted_fields(spec_with("runAsGroup: 7", "")) == Fields{"runAsGroup"});
  CHECK(noted_fields(spec_with("", "securityContext: {run_as_non_root: true}")) ==
        Fields{"runAsNonRoot"});
  CHECK(noted_fields(spec_with("", "securitycontext: {runAsUser: 7}")) ==
        Fields{"securityContext"});
  CHECK(noted_fields(spec_with("restartPolicy: Never, securityContext: {runAsNonRoot: false}",
                               "schedulerName: a, serviceAccount: default"))
            .empty());
}

TEST_CASE("What the API server fills in by default gets no note") {
  CHECK(
      noted_fields("dnsPolicy: ClusterFirst, serviceAccountName: default, securityContext: {}, "
                   "hostNetwork: true, nodeSelector: {a: b}, containers: [{name: a, resources: {}, "
                   "terminationMessagePath: /dev/termination-log, tty: false, volumeMounts: [], "
                   "terminationMessagePolicy: File, ports: [{containerPort: 80, hostPort: 80}]}]")
          .empty());
}

TEST_CASE("A group is made of one pod") {
  const std::string pod = "{kind: Pod, metadata: {name: a}, spec: {" + spec_with("", "") + "}}\n";
  const auto twins = mf::load(pod + "---\n" + pod).containers;
  CHECK_THAT(mf::to_group(twins).error().message, ContainsSubstring("more than one pod"));
  CHECK(mf::to_group(std::span{twins}.last(1)));
  CHECK_FALSE(mf::to_group({}));
  CHECK_THAT(mf::to_group(pods::load_spec("containers: [{command: [a]}]")).error().message,
             ContainsSubstring("needs a name"));
}

TEST_CASE("A signal is read by name or number") {
  CHECK(*pk::parse_signal("SIGHUP") == SIGHUP);
  CHECK(*pk::parse_signal("HUP") == SIGHUP);
  CHECK(*pk::parse_signal("RTMIN+3") == SIGRTMIN + 3);
  CHECK(*pk::parse_signal("15") == SIGTERM);
  for (const char* bad : {"", "SIG", "0", "-1", "999", "HUPP"}) CHECK_FALSE(pk::parse_signal(bad));
}
