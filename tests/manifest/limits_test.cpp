// Input that is too large in any way gets a refusal that says which.
#include <sstream>
#include <string>

#include "samples.hpp"

using namespace samples;

namespace {

constexpr std::size_t one_mebibyte = std::size_t{1} << 20U;

std::string doubling_variables(int count) {
  std::string env = "{name: V0, value: x}";
  for (int i = 1; i <= count; ++i) {
    env += ", {name: V" + std::to_string(i) + ", value: ";
    env += repeated("$(V" + std::to_string(i - 1) + ")", 2) + "}";
  }
  return "env: [" + env + "]";
}

/// Anchors `a0` to `a<count>`, each holding `times` aliases of the last within `open` and `close`.
std::string alias_chain(int count, const std::string& open, std::size_t times,
                        const std::string& close) {
  std::string text = "a0: &a0 {k: " + std::string(200, 'v') + "}\n";
  for (int i = 1; i <= count; ++i) {
    const std::string name = "a" + std::to_string(i);
    text.append(name).append(": &").append(name).append(" ").append(open);
    text.append(repeated("*a" + std::to_string(i - 1) + ", ", times)).append(close).append("\n");
  }
  return text;
}

}  // namespace

TEST_CASE("input is limited in size") {
  const std::string text = "grpc: {port: 1}\n";
  CHECK(errors_of(text, {.max_size = text.size()}) == "");
  CHECK(errors_of(text, {.max_size = 15}) ==
        "manifest: too large: the limit on a manifest's size is 15 bytes\n");
  std::istringstream stream{std::string(3 * one_mebibyte, '\n')};
  CHECK_THAT(lines(mf::lint(stream, {.max_size = one_mebibyte}).errors),
             ContainsSubstring("1 MiB"));
  CHECK_FALSE(stream.eof());
  CHECK_THAT(errors_of("a: " + std::string(17 * one_mebibyte, 'x')),
             ContainsSubstring("one value or run of comments is over 16 MiB"));
}

TEST_CASE("nesting is limited, through aliases too") {
  CHECK(errors_of("a: " + repeated("[", 127) + repeated("]", 127)) == "");
  for (const auto& text : {"a: " + repeated("[", 128) + repeated("]", 128), repeated("[", 100'000),
                           repeated("- ", 100'000), alias_chain(200, "[", 1, "]")}) {
    CHECK_THAT(errors_of(text), ContainsSubstring("nested more than 128 levels deep"));
  }
}

TEST_CASE("only so many values may lie very deep") {
  const auto nested = [](std::size_t depth) {
    return "a: " + repeated("[", depth - 1) + repeated("1,", 100'001) + repeated("]", depth - 1);
  };
  CHECK(errors_of(nested(48)) == "");
  CHECK_THAT(errors_of(nested(49)), ContainsSubstring("100000 values are nested over 48 levels"));
}

TEST_CASE("a field's path is cut when it is very long") {
  const std::string text = repeated("{" + std::string(100, 'k') + ": ", 100) +
                           "{livenessProbe: {grpc: {}}}" + repeated("}", 100);
  const std::string field = loaded(text).notes.at(0).field;
  CHECK(field.size() < 1000);
  CHECK_THAT(field, EndsWith("k..."));
}

TEST_CASE("aliases and merges are limited in what they expand to") {
  CHECK_THAT(errors_of(alias_chain(12, "[", 9, "]")), ContainsSubstring("aliases expand to over"));
  CHECK_THAT(errors_of(alias_chain(40, "{<<: [", 2, "]}")),
             ContainsSubstring("aliases expand to over 64 MiB"));
}

TEST_CASE("directives are limited") {
  std::string text;
  for (int i = 0; i < 100; ++i) text += "%TAG !t" + std::to_string(i) + "! x\n";
  CHECK_THAT(errors_of(text + "---\na: 1"), ContainsSubstring("more than 64 %TAG directives"));
}

TEST_CASE("variables that double themselves are limited") {
  CHECK(only_container(pod(doubling_variables(20))).target.env.at("V20").size() == one_mebibyte);
  CHECK_THAT(errors_of(pod(doubling_variables(64))),
             ContainsSubstring("env[21]: too large: variable \"V21\" expands to over 1 MiB"));
}

TEST_CASE("what many containers make of a little text is limited") {
  const std::string text =
      "containers: [&c {" + doubling_variables(20) + "}" + repeated(", *c", 500);
  const auto manifest = mf::load(text + "]");
  CHECK(manifest.containers.empty());
  CHECK_THAT(lines(manifest.errors), ContainsSubstring("come to over 256 MiB"));
}

TEST_CASE("one object is limited, but not a list of them") {
  const std::string item = "- {kind: Service, note: " + std::string(one_mebibyte, 'x') + "}\n";
  const std::string items = repeated(item, 65);
  CHECK(errors_of("items:\n" + items + "kind: List\n") == "");
  CHECK_THAT(errors_of("things:\n" + items), ContainsSubstring("one object takes over 64 MiB"));
}

TEST_CASE("errors are limited in number, and in what they quote") {
  const auto errors = mf::load("exec: {command: [" + repeated("1, ", 20'000) + "]}").errors;
  CHECK(errors.size() == 10'001);
  CHECK_THAT(errors.back().message, ContainsSubstring("only the first 10000"));
  CHECK(errors_of("httpGet: {port: " + std::string(100'000, 'x') + "}").size() < 500);
}
