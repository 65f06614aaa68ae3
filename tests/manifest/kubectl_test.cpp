// What kubectl 1.34 made of each input, with `kubectl set resources --local -o json`.
#include <string>

#include "samples.hpp"

using namespace samples;

namespace {

const std::string pod_head =
    "apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\nspec:\n  containers:\n  - name: a\n";

/// `value` is on line 10.
std::string pod_with_value(const std::string& value) {
  return pod_head + "    env:\n    - name: A\n      value: " + value;
}

const std::string plain_pod = pod_with_value("x\n");

}  // namespace

TEST_CASE("values are read as kubectl reads them") {
  const auto [written, value] = GENERATE(table<std::string, std::string>({
      {R"("echo \'hi\'")", "echo 'hi'"},
      {R"("a\\'b\\\'")", R"(a\'b\')"},
      {R"('a\' # \')", R"(a\)"},
      {R"(a\'b\/c:,d:])", R"(a\'b\/c:,d:])"},
      {"|\n        a\\'b", "a\\'b\n"},
      {"x # caf\xE9", "x"},
      {"\uFDD0", "\uFDD0"},
      {"._5", "._5"},
      {"-.nan", "-.nan"},
      {"1e999", "1e999"},
      {"-0xFFFFFFFFFFFFFFFF", "-0xFFFFFFFFFFFFFFFF"},
      {"2024-01-02T10:00:00Z", "2024-01-02T10:00:00Z"},
      {"=", "="},
      {"<<", "<<"},
      {"! 12", "12"},
      {"/a?b", "/a?b"},
  }));
  CHECK(only_container(pod_with_value(written)).target.env.at("A") == value);
  CHECK(lines(mf::lint(pod_with_value(written)).advice) == "");
}

TEST_CASE("what kubectl takes for a number is no string") {
  for (const std::string word : {"0O17", "0X1f", "-0b1", "1__0", ".5_0", "1e-999", "1.", "-_1"}) {
    CHECK_THAT(errors_of(pod_with_value(word)), ContainsSubstring("must be a string"));
  }
}

TEST_CASE("syntax that kubectl reads is read") {
  CHECK(arguments(only_container("exec: {command: [a:, b:]}")) == Strings{"a:", "b:"});
  CHECK(arguments(only_container(R"({"exec": {"command": ["a\'b\/"]}})")) == Strings{"a'b/"});
  CHECK(loaded(plain_pod + "---# next\n" + plain_pod).containers.size() == 2);
  CHECK(loaded(plain_pod + "...\n" + plain_pod).containers.size() == 2);
  CHECK_THAT(errors_of(pod_with_value("|\n        a\n        caf\xE9\n")),
             StartsWith("manifest:12: not valid UTF-8"));
}

TEST_CASE("lint says where kubectl refuses what we read, or reads it otherwise") {
  const std::string refuses = "kubectl-refuses";
  const std::string differs = "kubectl-differs";
  const std::string config = "apiVersion: v1\nkind: ConfigMap\ndata:\n";
  const auto [text, name, line] = GENERATE_COPY(table<std::string, std::string, std::size_t>({
      {pod_head + "    args: [/a?b]", refuses, 8},
      {pod_with_value(R"("a\/b\/")"), refuses, 10},
      {pod_with_value("!!int x"), refuses, 10},
      {plain_pod + "x: .inf", refuses, 11},
      {plain_pod + "~: 1", refuses, 11},
      {plain_pod + "x: {{ a }}", refuses, 11},
      {pod_head + "    args: [80]", refuses, 8},
      {pod_head + "    args:\n    - a: b", refuses, 9},
      {pod_head + "    command: ls", refuses, 8},
      {plain_pod + "metadata: {labels: {v: 1}}", refuses, 11},
      {plain_pod + "kind: pod", refuses, 11},
      {"apiVersion: apps/v1\nkind: Deploymnet", refuses, 2},
      {plain_pod + "apiVersion: apps/v1", refuses, 11},
      {plain_pod + "---\nkind: Service", refuses, 12},
      {"%YAML 1.1\n---\n" + plain_pod, refuses, 1},
      {"\t\n" + plain_pod, refuses, 1},
      {"--- !!map\n" + plain_pod, refuses, 1},
      {plain_pod + "\uFEFF---\n" + plain_pod, refuses, 11},
      {"[{apiVersion: v1, kind: Service}]", refuses, 1},
      {config + "  a: true", refuses, 4},
      {"apiVersion: v1\nkind: Secret\ndata: {a: plain!}", refuses, 3},
      {"x: &l [{a: b}]\n" + plain_pod + "      <<: *l", refuses, 12},
      {config + "  on: a", differs, 4},
      {plain_pod + "      <<: {value: y}", differs, 10},
      {plain_pod + "...\n" + plain_pod, differs, 11},
      {"apiVersion: v1\rkind: Service\r---\r", differs, 3},
  }));
  CAPTURE(text);
  const auto findings = mf::lint(text);
  CHECK(lines(findings.errors) == "");
  REQUIRE(findings.advice.size() == 1);
  CHECK(findings.advice[0].name == name);
  CHECK(findings.advice[0].line == line);
}

TEST_CASE("lint is silent where kubectl agrees") {
  const std::string text = GENERATE(values<std::string>({
      "--- # a\n" + plain_pod + "...\n---\n" + plain_pod + "...\n# end\n",
      pod_head + "    args: ['/a?b', 'http://a:1/b', '1']",
      plain_pod + "      <<: {value: x}",
      R"({"apiVersion": "v1", "kind": "Service", "a": "\/"})",
  }));
  const auto findings = mf::lint(text);
  CHECK(lines(findings.errors) + lines(findings.advice) + lines(findings.notes) == "");
}
