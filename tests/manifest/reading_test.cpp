// The shapes, spellings and encodings that manifests come in.
#include <bit>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "samples.hpp"
#include "support/files.hpp"

using namespace samples;

namespace {

const std::string probed = "containers: [{name: app, livenessProbe: {tcpSocket: {port: 80}}}]";

const std::string block_pod = R"(kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: app
    env:
    - name: TEXT
      value: |
        café 😀
        two
    readinessProbe:
      grpc:
        port: 9000
)";

std::string as_utf16(std::u16string_view text, std::endian order) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit & 0xFFU);
    bytes += order == std::endian::big ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

std::string json_value(const std::string& literal) {
  const auto text = R"({"name":"app","env":[{"name":"A","value":")" + literal + "\"}]}";
  return only_container(text).target.env.at("A");
}

}  // namespace

TEST_CASE("every kind with a pod template is read") {
  const auto [kind, body] = GENERATE(table<std::string, std::string>({
      {"Pod", "spec: {" + probed + "}"},
      {"Deployment", "spec: {template: {spec: {" + probed + "}}}"},
      {"PodTemplate", "template: {spec: {" + probed + "}}"},
      {"CronJob", "spec: {jobTemplate: {spec: {template: {spec: {" + probed + "}}}}}"},
      {"Rollout", "spec: {template: {spec: {" + probed + "}}}"},
      {"Cluster", "spec: {groups: [{podTemplate: {spec: {" + probed + "}}}]}"},
      {"Cluster", "spec: {podSpec: {" + probed + "}}"},
  }));
  CHECK(listing("kind: " + kind + "\nmetadata: {name: x}\n" + body) ==
        Strings{kind + "/x app liveness tcpSocket 80"});
}

TEST_CASE("list items keep their order, and take their kind from the list") {
  const std::string a = "{metadata: {name: a}, spec: {template: {spec: {" + probed + "}}}}";
  const std::string b = "{kind: Pod, metadata: {name: b}, spec: {" + probed + "}}";
  const Strings rows{"Pod/b app liveness tcpSocket 80", "Job/a app liveness tcpSocket 80",
                     "Pod/b app liveness tcpSocket 80"};
  const std::string items = "items: [" + b + ", " + a + ", " + b + "]\n";
  CHECK(listing("kind: JobList\n" + items) == rows);
  CHECK(listing(items + "kind: JobList\n") == rows);
  CHECK(listing("[&b " + b + ", {kind: JobList, items: [" + a + "]}, *b]") == rows);
  CHECK_THAT(errors_of("items: [" + b + ", {name: a, startupProbe: {}}]\nkind: List"),
             ContainsSubstring("items[1].startupProbe: must specify"));
}

TEST_CASE("a bare pod spec, container or probe is a manifest") {
  CHECK(listing(probed) == Strings{"Pod app liveness tcpSocket 80"});
  CHECK(listing("name: db\nstartupProbe: {grpc: {port: 1}}") ==
        Strings{"Container/db db startup grpc 1"});
  CHECK(listing("httpGet: {port: 2}") == Strings{"Probe container readiness httpGet 2"});
  const auto hook = only_container("sleep: {seconds: 3}", {.bare_slot = mf::Slot::pre_stop});
  CHECK(std::get<pk::Sleep>(hook.checks.at(0).action).duration == 3s);
}

TEST_CASE("init containers come first, and sidecars have probes") {
  const auto manifest = loaded(pod("image: x", R"(initContainers: [{name: once},
      {name: proxy, restartPolicy: Always, startupProbe: {grpc: {port: 1}}}])"));
  REQUIRE(manifest.containers.size() == 3);
  CHECK(manifest.containers[0].kind == mf::ContainerKind::init);
  CHECK(manifest.containers[0].restart_policy == pk::RestartPolicy::on_failure);
  CHECK(manifest.containers[1].kind == mf::ContainerKind::sidecar);
  CHECK(manifest.containers[1].checks.size() == 1);
  CHECK(manifest.containers[2].kind == mf::ContainerKind::regular);
}

TEST_CASE("other objects are passed over, with a note if they hold probes") {
  const auto manifest = loaded(R"(kind: Service
spec: {ports: [{port: nonsense}]}
---
kind: Prometheus
metadata: {name: main}
spec: {containers: [{name: prometheus, livenessProbe: {failureThreshold: 9}}]}
---
kind: CustomResourceDefinition
spec: {properties: {livenessProbe: {properties: {exec: {type: object}}}}}
---
kind: Monitor
spec: {pod: {containers: [a, b]}}
---
)");
  CHECK(manifest.containers.empty());
  CHECK(lines(manifest.notes) ==
        "manifest:6: spec.containers[0].livenessProbe: Prometheus/main is passed over: it holds "
        "probes or hooks, but no pod template or whole container\n");
}

TEST_CASE("Knative supplies a container's name, and its probes' port") {
  const auto knative = [](const std::string& kind, const std::string& spec) {
    return "{apiVersion: serving.knative.dev/v1, kind: " + kind + ", spec: " + spec + "}";
  };
  const std::string portless = "livenessProbe: {httpGet: {}}, readinessProbe: {periodSeconds: 1}";
  CHECK(listing(knative("Service", "{template: {spec: {containers: [{" + portless + "}]}}}")) ==
        Strings{"Service user-container liveness httpGet 8080",
                "Service user-container readiness tcpSocket 8080"});
  CHECK(listing(knative("Revision", R"({containers: [{name: a, ports: [{containerPort: 81}],
      livenessProbe: {tcpSocket: {port: 0}}, readinessProbe: {grpc: {}},
      startupProbe: {httpGet: {port: 82}}}]})")) == Strings{"Revision a liveness tcpSocket 81",
                                                            "Revision a readiness grpc 81",
                                                            "Revision a startup httpGet 82"});
  CHECK_THAT(errors_of(knative("Revision", "{containers: [{name: a}, {" + portless + "}]}")),
             ContainsSubstring("containers[1].livenessProbe.httpGet.port: is required"));
  CHECK_THAT(errors_of(pod("ports: [{containerPort: 81}], " + portless)),
             ContainsSubstring("port: is required") && ContainsSubstring("must specify a handler"));
}

TEST_CASE("a custom kind's patch to its operator's probe is passed over") {
  const auto patch = [](const std::string& kind, const std::string& image) {
    return "{kind: " + kind + ", spec: {template: {spec: {containers: [{name: a, " + image +
           "livenessProbe: {periodSeconds: 1}, startupProbe: {grpc: {port: 1}}}]}}}}";
  };
  CHECK(listing(patch("Broker", "")) == Strings{"Broker a startup grpc 1"});
  CHECK_THAT(lines(loaded(patch("Broker", "")).notes),
             ContainsSubstring("livenessProbe: passed over"));
  CHECK_THAT(errors_of(patch("Broker", "image: x, ")), ContainsSubstring("must specify a handler"));
  CHECK_THAT(errors_of(patch("Deployment", "")), ContainsSubstring("must specify a handler"));
}

TEST_CASE("a map's own keys win over merged ones, and earlier merges over later") {
  const auto container = only_container(R"(name: app
a: &a {periodSeconds: 2, timeoutSeconds: 2, grpc: {port: 1}}
b: &b {periodSeconds: 3, failureThreshold: 7}
livenessProbe: {timeoutSeconds: 9, <<: [*a, *b]}
readinessProbe: {<<: *a, periodSeconds: 4, periodSeconds: 5}
)");
  CHECK(container.checks.at(0).timeout == 9s);
  CHECK(container.checks.at(0).period == 2s);
  CHECK(container.checks.at(0).failure_threshold == 7);
  CHECK(container.checks.at(1).period == 5s);
  const std::string job = "{template: {spec: {" + probed + "}}}";
  CHECK(listing("kind: Job\nspec: {<<: [" + job + ", " + job + "]}").size() == 1);
}

TEST_CASE("numbers are read by YAML 1.1") {
  const auto [written, value] = GENERATE(table<std::string, int>({{"12", 12},
                                                                  {"+12", 12},
                                                                  {"012", 10},
                                                                  {"0o12", 10},
                                                                  {"0x1F", 31},
                                                                  {"0b11", 3},
                                                                  {"09", 9},
                                                                  {"1_000", 1000},
                                                                  {"2.0", 2},
                                                                  {"1e2", 100},
                                                                  {"!!int '7'", 7},
                                                                  {"~", 10},
                                                                  {"null", 10},
                                                                  {"0", 10}}));
  CAPTURE(written);
  CHECK(only_container("grpc: {port: 1}\nperiodSeconds: " + written).checks.at(0).period ==
        std::chrono::seconds{value});
}

TEST_CASE("only what Kubernetes takes for a string is one") {
  for (const std::string word : {"1.2.3", "1:30", "2024-01-02", "1e", "0x", "nan", "-f", "tRue"}) {
    CHECK(arguments(only_container("exec: {command: [" + word + " ]}")) == Strings{word});
  }
  CHECK(arguments(only_container("exec: {command: ['yes', !!str 5, ~, !!binary aGk=]}")) ==
        Strings{"yes", "5", "", "hi"});
  for (const std::string word : {"yes", "Off", "true", "5", "1.5", ".inf", "0x10"}) {
    CHECK_THAT(errors_of("exec: {command: [" + word + "]}"),
               ContainsSubstring("must be a string, not " + word + "; put it in quotes"));
  }
}

TEST_CASE("line ends and byte-order marks change nothing") {
  std::string crlf;
  for (const char c : block_pod) crlf += c == '\n' ? std::string{"\r\n"} : std::string{c};
  const std::string bom = "\xEF\xBB\xBF";
  const std::string marked = "# x\n---\n" + bom + block_pod + "...";
  for (const auto& text : {block_pod, crlf, bom + crlf, marked}) {
    CHECK(listing(text) == Strings{"Pod/web app readiness grpc 9000"});
    CHECK(only_container(text).target.env.at("TEXT") == "café 😀\ntwo\n");
  }
}

TEST_CASE("UTF-16 is read in either order, with or without a mark") {
  const auto order = GENERATE(std::endian::little, std::endian::big);
  const std::u16string mark = GENERATE(u"\uFEFF" + std::u16string{}, std::u16string{});
  const std::u16string yaml = u"exec:\r\n  command: [é😀]\r\n";
  const std::u16string json = uR"({"exec": {"command": ["é\ud83d\ude00"]}})";
  CHECK(arguments(only_container(as_utf16(mark + yaml, order))) == Strings{"é😀"});
  CHECK(arguments(only_container(as_utf16(mark + json, order))) == Strings{"é😀"});
  CHECK_THAT(errors_of(as_utf16(mark + yaml, order) + "x"), ContainsSubstring("not valid UTF-8"));
  for (const char16_t half : {char16_t{0xD83D}, char16_t{0xDE00}}) {
    CHECK_THAT(errors_of(as_utf16(mark + yaml + u"# " + half + u"\na: 1\n", order)),
               StartsWith("manifest:3: not valid UTF-8 or UTF-16"));
  }
}

TEST_CASE("JSON strings are read as JSON") {
  CHECK(json_value(R"(\ud83d\ude00 \u00e9\/\"\\)") == "😀 é/\"\\");
  CHECK(json_value(R"(\\ud83d)") == R"(\ud83d)");
  CHECK(json_value(R"(\ud83d\u0041\ude00)") == "\uFFFDA\uFFFD");
  CHECK(json_value(R"(\ude00\ud83d\ud83d\ude00\ud83d)") == "\uFFFD\uFFFD😀\uFFFD");
  CHECK(json_value("\u009F\u00A0\uFFFF") == "\u009F\u00A0\uFFFF");
  CHECK(json_value("\x7F \u0085 \u2028 } {") == "\x7F \u0085 \u2028 } {");
  CHECK(json_value(repeated(R"(é\ud83d\ude00)", 9000)) == repeated("é😀", 9000));
  CHECK(arguments(only_container(R"({"exec": {"command": ['\ud83d"']}})")) ==
        Strings{R"(\ud83d")"});
}

TEST_CASE("JSON values may follow one another, and keep their line numbers") {
  const std::string good = "{\"grpc\":\t{\"port\": 1}}";
  CHECK(listing(good + good + "\n\t" + good + "\n---\ngrpc: {port: 1}").size() == 4);
  CHECK_THAT(errors_of(good + "\n" + good + "\n{\"grpc\":\n{\"port\": 0}}"),
             StartsWith("manifest:4: grpc.port"));
  CHECK_THAT(errors_of(good + "\n" + good + "\n{\"a\": ]}"), StartsWith("manifest:3: not valid"));
}

TEST_CASE("text that is no manifest is refused with its cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "manifest: is empty"},
      {"# nothing\n---\n", "manifest: is empty"},
      {"just words", "manifest:1: not a Kubernetes object"},
      {"a: 1\nb: 'open\n", "quoted scalar that starts on line 2"},
      {"a:\n  b: 1\n\tc: 2\n", "indent with spaces"},
      {"```yaml\na: 1\n```\n", "Markdown code fence"},
      {"// note\n{\n\"a\": 1}\n", "JSON has no comments"},
      {"a: 1\nb: caf\xE9\n", "manifest:2: not valid UTF-8"},
      {"a: 1\n\nb: \x01\n", "manifest:3: not text"},
      {"a: *b", "an alias has no anchor"},
      {"a: &a 1\n---\nb: *a", "manifest:3: an alias has no anchor"},
      {"a: &a [*a]", "inside its own anchor"},
      {"a: {<<: 1}", "<< takes a map"},
  }));
  CHECK_THAT(errors_of(text), ContainsSubstring(message));
}

TEST_CASE("an unrendered template is named when it is in the way") {
  const auto [text, place] = GENERATE(table<std::string, std::string>({
      {"{{- if .Values.on }}\nkind: Pod\n{{- end }}", "manifest:1: "},
      {"a: 1\n{{ include \"x\" . }}\nb: 2\n", "manifest:2: "},
      {"a: 1\nimage: {{ .Values.image }}:1\n", "manifest:2: "},
      {"a: 1\nimage: \"{{ .x | default \"y\" }}\"\n", "manifest:2: "},
      {"{{ include \"x\" . }}", "manifest:1: "},
      {"httpGet:\n  port: {{ .Values.port }}", "manifest:2: httpGet.port: "},
      {"httpGet: {port: '{{ port }}'}", "manifest:1: httpGet.port: "},
      {"grpc: {port: '${PORT}'}", "manifest:1: grpc.port: "},
      {"livenessProbe:\n  {{ toYaml .probe }}", "manifest:1: livenessProbe: "},
  }));
  CHECK_THAT(errors_of(text), StartsWith(place + "this is an unrendered template"));
}

TEST_CASE("a template elsewhere is neither an error nor blamed for one") {
  CHECK(listing("name: a\nimage: {{ .image }}\nstartupProbe: {exec: {command: ['{{ x }}']}}")
            .size() == 1);
  CHECK_THAT(errors_of("a: '{{ x }}'\n b: 1"), StartsWith("manifest:2: not valid YAML"));
}

TEST_CASE("files and streams are read, or named when they cannot be") {
  const support::TempDir folder;
  const std::filesystem::path path = folder.path() + "/pod.yaml";
  CHECK(lines(mf::load_file(path).errors) ==
        path.string() + ": cannot open: No such file or directory\n");
  CHECK_THAT(lines(mf::lint_file(folder.path()).errors), ContainsSubstring("directory"));
  std::ofstream{path} << block_pod;
  const auto container = mf::load_file(path).containers.at(0);
  CHECK(container.file == path.string());
  CHECK(container.line == 6);
  CHECK(container.checks.at(0).line == 12);
  CHECK(container.checks.at(0).field == "spec.containers[0].readinessProbe");
  CHECK_THAT(lines(mf::load_file(path, {.max_size = 10}).errors), ContainsSubstring("10 bytes"));
  std::istringstream stream{block_pod};
  CHECK(mf::load(stream).containers.size() == 1);
}
