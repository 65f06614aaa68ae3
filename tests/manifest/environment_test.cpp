// Variables: where they come from, where they are expanded, and when they are needed.
#include <sys/utsname.h>
#include <unistd.h>

#include <optional>
#include <set>
#include <string>

#include "samples.hpp"

using namespace samples;

namespace {

const std::string data_objects = R"(---
{kind: ConfigMap, metadata: {name: config}, data: {HOST: db, RAW: $(HOST)}}
---
{kind: Secret, metadata: {name: keys}, data: {TOKEN: czNjcjN0, BAD: s3cr3t!}, stringData: {PIN: '42'}}
)";

const std::string missing_secret = "{name: KEY, valueFrom: {secretKeyRef: {name: gone, key: k}}}";

std::string field_variable(const std::string& path) {
  return "env: [{name: A, valueFrom: {fieldRef: {fieldPath: \"" + path + "\"}}}]";
}

}  // namespace

TEST_CASE("envFrom comes first, then env, each value from those before it") {
  const auto target = only_container(pod(R"(
      envFrom: [{configMapRef: {name: config}}, {prefix: X_, configMapRef: {name: config}},
                {secretRef: {name: gone, optional: true}}],
      env: [{name: URL, value: '$(HOST)/$(LATER)/$$(HOST)'}, {name: LATER, value: x},
            {name: HOST, value: other},
            {name: COPY, valueFrom: {configMapKeyRef: {name: config, key: RAW}}},
            {name: LATER, valueFrom: {configMapKeyRef: {name: config, key: z, optional: yes}}}])") +
                                     data_objects)
                          .target;
  CHECK(target.env == pk::Variables{{"HOST", "other"},
                                    {"RAW", "$(HOST)"},
                                    {"X_HOST", "db"},
                                    {"X_RAW", "$(HOST)"},
                                    {"URL", "db/$(LATER)/$(HOST)"},
                                    {"LATER", "x"},
                                    {"COPY", "$(HOST)"}});
  CHECK(target.secrets.empty());
}

TEST_CASE("what is made from a Secret is a secret") {
  const auto target = only_container(pod(R"(env: [
      {name: A, valueFrom: {secretKeyRef: {name: keys, key: TOKEN}}},
      {name: B, value: 'Bearer $(A)'}, {name: C, value: $(B)},
      {name: D, valueFrom: {secretKeyRef: {name: keys, key: PIN}}}, {name: E, value: $(D)},
      {name: D, value: open}])") + data_objects)
                          .target;
  CHECK(target.env.at("C") == "Bearer s3cr3t");
  CHECK(target.env.at("E") == "42");
  CHECK(target.secrets == std::set<std::string, std::less<>>{"A", "B", "C", "E"});
}

TEST_CASE("a Secret that is not base64 is unresolved, and not quoted") {
  const auto container = only_container(pod("envFrom: [{secretRef: {name: keys}}]") + data_objects);
  REQUIRE(container.unresolved);
  CHECK_THAT(container.unresolved->message,
             ContainsSubstring("not valid base64") && !ContainsSubstring("s3cr3t"));
}

TEST_CASE("an object is found in the pod's namespace only") {
  const auto value_in = [](const std::string& space) {
    const auto env = only_container("{kind: Pod, metadata: {namespace: " + space + R"(},
        spec: {containers: [{envFrom: [{configMapRef: {name: c}}]}]}}
--- {kind: ConfigMap, metadata: {name: c, namespace: a}, data: {K: in-a}}
--- {kind: ConfigMap, metadata: {name: c, namespace: default}, data: {K: in-default}})")
                         .target.env;
    return env.contains("K") ? env.at("K") : "none";
  };
  CHECK(value_in("a") == "in-a");
  CHECK(value_in("~") == "in-default");
  CHECK(value_in("b") == "none");
}

TEST_CASE("fields of the pod resolve") {
  const auto [path, value] = GENERATE(table<std::string, std::string>({
      {"metadata.name", "web"},
      {"metadata.namespace", "default"},
      {"metadata.labels['tier']", "front"},
      {"metadata.annotations['none']", ""},
      {"spec.nodeName", "n1"},
      {"spec.serviceAccountName", "default"},
      {"status.podIP", "::1"},
      {"status.hostIPs", "::1"},
  }));
  const auto container =
      only_container(pod(field_variable(path), "nodeName: n1"), {.address = "::1"});
  CHECK(container.target.env.at("A") == value);
  CHECK(container.target.address == "::1");
}

TEST_CASE("resources are divided and rounded up") {
  const auto [reference, value] = GENERATE(table<std::string, std::string>({
      {"resource: limits.cpu", "2"},
      {"resource: limits.cpu, divisor: 1m", "1100"},
      {"resource: requests.cpu, divisor: 1m", "100"},
      {"resource: limits.memory, divisor: '0'", "1610612736"},
      {"resource: requests.memory, divisor: 1Mi", "1536"},
      {"resource: requests.ephemeral-storage", "0"},
      {"resource: limits.memory, divisor: 1k, containerName: other", "129000"},
  }));
  const auto manifest =
      loaded(pod("resources: {limits: {cpu: 1.1, memory: 1.5Gi}, requests: {cpu: 100m}}, "
                 "env: [{name: A, valueFrom: {resourceFieldRef: {" +
                     reference + "}}}]",
                 "initContainers: [{name: other, resources: {limits: {memory: 129e6}}}]"));
  CHECK(manifest.containers.at(1).target.env.at("A") == value);
}

TEST_CASE("this machine stands in for the node") {
  const auto container = only_container(R"(name: app
resources: {limits: {memory: 0}}
env:
- {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
- {name: UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
- {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
- {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
- {name: DISK, valueFrom: {resourceFieldRef: {resource: limits.ephemeral-storage}}}
- {name: HUGE, valueFrom: {resourceFieldRef: {resource: limits.hugepages-2Mi}}}
)");
  REQUIRE_FALSE(container.unresolved);
  const pk::Variables& env = container.target.env;
  utsname system{};
  REQUIRE(::uname(&system) == 0);
  CHECK(pk::detail::equals_ignoring_case(env.at("NODE"), static_cast<char*>(system.nodename)));
  CHECK(env.at("UID") == "00000000-0000-0000-0000-000000000000");
  CHECK(env.at("CPU") == std::to_string(::sysconf(_SC_NPROCESSORS_ONLN)) + "000");
  CHECK(std::stoll(env.at("MEMORY")) > 16);
  CHECK(env.at("HUGE") == "0");
}

TEST_CASE("a resource of a container that the pod lacks is unresolved") {
  const auto container = only_container(pod(
      "env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu, containerName: b}}}]"));
  REQUIRE(container.unresolved);
  CHECK_THAT(container.unresolved->message, ContainsSubstring("limits.cpu of container \"b\""));
}

TEST_CASE("the resolver supplies what the input lacks") {
  Strings asked;
  mf::Options options;
  options.resolver.object = [&](const mf::Reference& reference) {
    asked.push_back(reference.namespace_name + "/" + reference.name);
    return pk::Variables{{"k", "hidden"}};
  };
  options.resolver.value = [](const mf::Reference& reference) {
    return reference.kind == mf::ReferenceKind::field ? "node-7" : "3500m";
  };
  const auto container = only_container(
      pod("envFrom: [{secretRef: {name: gone}}, {configMapRef: {name: config}}], env: [" +
          missing_secret + R"(, {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}},
          {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}])") +
          data_objects,
      options);
  CHECK(asked == Strings{"default/gone"});
  CHECK_FALSE(container.unresolved);
  CHECK(container.target.env.at("KEY") == "hidden");
  CHECK(container.target.env.at("NODE") == "node-7");
  CHECK(container.target.env.at("CPU") == "4");
  CHECK(container.target.secrets.contains("KEY"));
}

TEST_CASE("an unresolved variable stops only what needs it") {
  const std::string text = pod("command: [a], env: [" + missing_secret + R"(,
      {name: AUTH, value: 'Bearer $(KEY)'}, {name: OPEN, value: a}],
      livenessProbe: {exec: {command: ['true']}},
      readinessProbe: {httpGet: {port: 1, httpHeaders: [{name: A, value: $(AUTH)}]}},
      startupProbe: {httpGet: {port: 1, path: /$(OPEN)/$(UNDEFINED)}})");
  const auto container = only_container(text);
  CHECK_THAT(mf::to_probe(container.checks.at(0)).error().message,
             StartsWith("manifest:1: spec.containers[0].env[0]: variable \"KEY\" is unresolved: "
                        "Secret \"gone\" is not in the input"));
  CHECK(mf::to_probe(container.checks.at(1)));
  CHECK_FALSE(mf::to_probes(container));
  CHECK_FALSE(mf::to_workload(container));

  const auto all = only_container(text, {.expansion_scope = mf::ExpansionScope::all});
  CHECK_FALSE(mf::to_probe(all.checks.at(1)));
  CHECK(mf::to_probe(all.checks.at(2)));

  const auto supplied = only_container(text, {.env = {{"KEY", "k$$"}, {"OPEN", "b"}}});
  CHECK(mf::to_workload(supplied));
  CHECK(supplied.target.env ==
        pk::Variables{{"KEY", "k$$"}, {"AUTH", "Bearer k$$"}, {"OPEN", "b"}});
  CHECK(supplied.target.secrets == std::set<std::string, std::less<>>{"AUTH", "KEY"});
}

TEST_CASE("an unresolved envFrom might define any name") {
  const std::string text = pod(R"(envFrom: [{configMapRef: {name: gone}}],
      env: [{name: A, value: a}], livenessProbe: {httpGet: {port: 1, path: /$(A)}},
      readinessProbe: {httpGet: {port: 1, path: /$(B)}})");
  const auto container = only_container(text, {.expansion_scope = mf::ExpansionScope::all});
  CHECK(container.unresolved);
  CHECK_FALSE(container.checks.at(0).unresolved);
  CHECK(container.checks.at(1).unresolved);
  const auto supplied = loaded(text, {.env = {{"B", "b"}}});
  CHECK_FALSE(supplied.containers.at(0).unresolved);
  CHECK_THAT(lines(supplied.notes), ContainsSubstring("stand in for it"));
}

TEST_CASE("an exec probe is expanded as the kubelet does, or from everything") {
  const std::string text = pod(R"(envFrom: [{configMapRef: {name: config}}],
      env: [{name: A, value: first}, {name: B, value: $(A)$$}, {name: A, value: last},
            {name: T, valueFrom: {secretKeyRef: {name: keys, key: TOKEN}}}],
      livenessProbe: {exec: {command: [$(A), $(B), $(T), $(HOST), $$(A), $(A]}})") +
                           data_objects;
  CHECK(arguments(only_container(text)) == Strings{"last", "$(A)$$", "", "$(HOST)", "$(A)", "$(A"});
  const auto all = only_container(text, {.expansion_scope = mf::ExpansionScope::all});
  CHECK(arguments(all) == Strings{"last", "first$", "s3cr3t", "db", "$(A)", "$(A"});
  CHECK(std::get<pk::Exec>(all.checks.at(0).action).command.at(2) == "$(T)");
  const auto supplied = only_container(text, {.env = {{"T", "mine"}}});
  CHECK(arguments(supplied).at(2) == "mine");
  CHECK(std::get<pk::Exec>(supplied.checks.at(0).action).command.at(2) == "$(T)");
}

TEST_CASE("hooks and requests are expanded only on request") {
  const std::string env = "env: [{name: A, value: a}], ";
  const std::string hook = pod(env + "lifecycle: {preStop: {exec: {command: [$(A), $$]}}}");
  CHECK(arguments(only_container(hook)) == Strings{"$(A)", "$$"});
  CHECK(arguments(only_container(hook, {.expansion_scope = mf::ExpansionScope::all})) ==
        Strings{"a", "$"});
  const auto checks = only_container(pod(env + R"(
      livenessProbe: {httpGet: {port: 1, host: $(A), path: $(A), httpHeaders: [{name: a, value: $(A)}]}},
      readinessProbe: {tcpSocket: {port: 1, host: $(A)}},
      startupProbe: {grpc: {port: 1, service: $(A)}})"))
                          .checks;
  const auto& http = std::get<pk::HttpGet>(checks.at(0).action);
  CHECK(Strings{http.host, http.path, http.headers.at(0).value,
                std::get<pk::TcpSocket>(checks.at(1).action).host,
                std::get<pk::Grpc>(checks.at(2).action).service} == Strings(5, "$$(A)"));
}
