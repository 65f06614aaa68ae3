// What is no manifest is named, and whole containers are found wherever they stand.
#include <string>

#include "samples.hpp"
#include "support/files.hpp"

using namespace samples;

namespace {

const std::string grpc_probe = "readinessProbe: {grpc: {port: 1}}";

std::string custom_kind(const std::string& spec) {
  return "{apiVersion: a.example/v1, kind: Thing, metadata: {name: x}, spec: " + spec + "}";
}

}  // namespace

TEST_CASE("YAML that is no manifest is passed over by name") {
  const auto [text, name] = GENERATE(table<std::string, std::string>({
      {"image: {repository: a}\n" + grpc_probe, "Helm values"},
      {"name: a\nimage: a\nreplicaCount: 1\n" + grpc_probe, "Helm values"},
      {"livenessProbe: {enabled: true, periodSeconds: 1}", "Helm values"},
      {"logLevel: debug\n" + grpc_probe, "Helm values"},
      {"kind: DaemonSet\nimage: {repository: a}\n" + grpc_probe, "Helm values"},
      {"grpc: {port: 1}\nservice: {type: ClusterIP}", "Helm values"},
      {"ingress: {}\ncontainers: [{name: a, " + grpc_probe + "}]", "Helm values"},
      {"server: {podSpec: {containers: [{name: a, " + grpc_probe + "}]}}", "no kind"},
      {"name: a\nservices: {db: {image: a, healthcheck: {test: [CMD, a]}}}", "Compose file"},
      {"apiVersion: v2\nname: a\nversion: 1.0.0", "Chart.yaml"},
      {"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", "kustomization"},
      {"resources: [a.yaml]", "kustomization"},
      {"name: ci\non: push\nenv: {A: 1}\njobs: {a: {steps: []}}", "CI workflow"},
      {"stages: [test]\ntest: {script: [make]}", "CI workflow"},
      {"apiVersion: v1\nkind: Config\nclusters: []", "kubeconfig"},
      {"message: It was deleted.\nsubject: a", "no kind"},
      {"- {op: add, path: /a}\n- {op: add, path: /b}", "JSON patch"},
      {"apiVersion: v1\nmetadata: {name: a}", "no kind"},
  }));
  CAPTURE(text);
  const auto findings = mf::lint(text);
  CHECK(lines(findings.errors) + lines(findings.advice) == "");
  CHECK_THAT(lines(findings.notes), ContainsSubstring(name));
  CHECK(findings.notes.size() == 1);
  CHECK(findings.objects == 0);
  CHECK(loaded(text).containers.empty());
}

TEST_CASE("a values file that holds only a probe is known by its name") {
  CHECK(loaded(grpc_probe, {.name = "chart/values-prod.yaml"}).containers.empty());
  CHECK(mf::lint("kind: DaemonSet", {.name = "ci/a-values.yaml"}).objects == 0);
  CHECK(loaded(grpc_probe, {.name = "values/probe.yaml"}).containers.size() == 1);
}

TEST_CASE("other text is refused by name") {
  const auto [text, name] = GENERATE(table<std::string, std::string>({
      {"Error: chart not found\n", "an error message"},
      {"WARNING: old\nError: template: a.yaml:3: nil pointer\n\nUse --debug\n", "an error message"},
      {"error: unable to find a kustomization\n", "an error message"},
      {"404: Not Found", "an error message"},
      {R"({"kind": "Status", "apiVersion": "v1", "status": "Failure"})", "an error message"},
      {"kind: Service\n---\nError: no more\n", "an error message"},
      {"apiVersion: v1\nkind: Service\nError: no more\n", "an error message"},
      {"error: no such file\napiVersion: v1\nkind: Service\n", "an error message"},
      {"kind: Service\nError from server (NotFound): no pod\n", "an error message"},
      {"<!DOCTYPE html>\n<p style=\"a: b\">c: d</p>\n", "HTML"},
      {"# Title\n\nSome words.\nNote: more: words\n", "plain text"},
      {"NAME   READY\nweb    1/1\n", "a table"},
      {"FROM scratch\n", "a Dockerfile"},
      {"A=1\nB=2\n", "a variables file"},
  }));
  CHECK_THAT(errors_of(text), ContainsSubstring("not a Kubernetes object: it is " + name));
}

TEST_CASE("a whole container is found in any custom kind") {
  const std::string whole = "{name: a, image: i, " + grpc_probe + "}";
  const std::string spec = GENERATE_COPY(values<std::string>({
      "{containers: [" + whole + "]}",
      "{taskSpec: {sidecars: [" + whole + "]}}",
      "{proxy: " + whole + "}",
      "{templates: [{name: a, container: {image: i, " + grpc_probe + "}}]}",
      "{objects: [{kind: Pod, spec: {containers: [" + whole + "]}}]}",
      "{template: {spec: {containers: [" + whole + "]}}}",
  }));
  CHECK(listing(custom_kind(spec)) == Strings{"Thing/x a readiness grpc 1"});
  CHECK(lines(loaded(custom_kind(spec)).notes) == "");
  CHECK(listing(custom_kind("{extra: " + whole + ", and: " + spec + "}")).size() == 2);
}

TEST_CASE("a custom kind's patches and patterns refuse nothing, but its containers are checked") {
  for (const std::string fields :
       {"livenessProbe: {failureThreshold: 9}", "livenessProbe: {httpGet: {path: /}}",
        "livenessProbe: {tcpSocket: {port: $(params.port)}}",
        "ports: [{containerPort: '!22'}], livenessProbe: {periodSeconds: '>0'}"}) {
    const std::string text = custom_kind("{containers: [{name: a, image: i, " + fields + "}]}");
    CHECK(listing(text).empty());
    CHECK_THAT(lines(loaded(text).notes), ContainsSubstring("passed over"));
  }
  CHECK_THAT(errors_of(custom_kind("{a: {name: a, image: i, startupProbe: {grpc: {port: 0}}}}")),
             ContainsSubstring("spec.a.startupProbe.grpc.port"));
  CHECK(only_container(custom_kind("{terminationGracePeriodSeconds: 9, containers: [{name: a, "
                                   "image: i}]}"))
            .termination_grace == 9s);
}

TEST_CASE("a custom kind's containers that have no name are called by their keys") {
  const std::string nameless = "{image: i, " + grpc_probe + "}";
  CHECK(listing(custom_kind("{api: " + nameless + ", worker: " + nameless + "}")) ==
        Strings{"Thing/x api readiness grpc 1", "Thing/x worker readiness grpc 1"});
}

TEST_CASE("a tool's message among objects is named, and kubectl would refuse it") {
  const std::string service = "---\n{apiVersion: v1, kind: Service}\n";
  const auto findings = mf::lint("Pulled: chart:1\nDigest: abc\n" + service);
  CHECK_THAT(lines(findings.notes), ContainsSubstring("a message from Helm"));
  CHECK_THAT(lines(findings.advice),
             ContainsSubstring(":1: kubectl refuses a document with no kind"));
  CHECK(mf::lint("{apiVersion: a.example/v1, kind: Thing, error: tolerated}").errors.empty());
}

TEST_CASE("a patch to a workload is neither refused nor advised on for what its base supplies") {
  const auto deployment = [](const std::string& container, const std::string& spec = "") {
    return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {" + spec +
           "template: {spec: {containers: [{name: a, " + container + "}]}}}}";
  };
  for (const std::string probe : {"periodSeconds: 5", "httpGet: {path: /a}", "$patch: delete"}) {
    const std::string fields = "livenessProbe: {" + probe + "}";
    const auto findings = mf::lint(deployment(fields));
    CHECK(lines(findings.errors) + lines(findings.advice) == "");
    CHECK_THAT(lines(findings.notes), ContainsSubstring("this is a patch"));
    CHECK_FALSE(mf::load(deployment("image: i, " + fields)));
    CHECK_FALSE(mf::load(deployment(fields, "selector: {matchLabels: {a: b}}, ")));
  }
  const std::string whole = deployment("livenessProbe: {tcpSocket: {port: web, host: localhost}}");
  CHECK(listing(whole).size() == 1);
  CHECK(lines(mf::lint(whole).advice) == "");
  CHECK(mf::lint(deployment("livenessProbe: {periodSecond: 5}")).advice.size() == 1);
}

TEST_CASE("a patch's directives are no variables or containers") {
  CHECK(only_container(pod("env: [{$patch: replace}, {name: A}]")).target.env.size() == 1);
}

TEST_CASE("files are read as one manifest") {
  const support::TempDir dir;
  const auto shop = [](const std::string& space) {
    return "{kind: Pod, metadata: {name: shop, namespace: " + space +
           "}, spec: {containers: [{name: app, envFrom: [{configMapRef: {name: c}}]}]}}\n";
  };
  const auto config = [](const std::string& value) {
    return "---\n{kind: ConfigMap, metadata: {name: c}, data: {A: " + value + "}}\n";
  };
  const auto manifest = mf::load_files(
      {dir.write("a", shop("one") + config("own")), dir.write("b", shop("two")),
       dir.write("c", config("shared")), dir.write("d", "# nothing\n"), dir.write("e", pod(""))});
  REQUIRE(manifest.containers.size() == 3);
  CHECK(manifest.containers[0].target.name == "one/Pod/shop/app");
  CHECK(manifest.containers[0].target.env.at("A") == "own");
  CHECK(manifest.containers[1].target.name == "two/Pod/shop/app");
  CHECK(manifest.containers[1].target.env.at("A") == "shared");
  CHECK(manifest.containers[2].target.name == "Pod/web/app");
  CHECK_THAT(lines(manifest.notes), ContainsSubstring("d: is empty"));
  CHECK_FALSE(mf::load_files({dir / "d"}));
}
