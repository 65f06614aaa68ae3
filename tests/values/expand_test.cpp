#include <random>
#include <string>
#include <utility>
#include <vector>

#include <probekit/expand.hpp>
#include <probekit/substitution.hpp>

#include "support/catch.hpp"

namespace pk = probekit;

TEST_CASE("expand follows the kubelet's grammar") {
  const pk::Variables variables{{"A", "x"}, {"B", "$(A)"}, {"E", ""}};
  const std::vector<std::pair<std::string, std::string>> changed{
      {"p$(A)$(A)", "pxx"}, {"[$(E)]", "[]"}, {"$(B)", "$(A)"},  {"$$(A)", "$(A)"},
      {"$$$(A)", "$x"},     {"a$$b", "a$b"},  {"$(A$$", "$(A$"}, {"$(A))", "x)"}};
  for (const auto& [text, expected] : changed) CHECK(*pk::expand(text, variables) == expected);
  for (const std::string same :
       {"", "$A ${A}", "a$", "$(A", "$(a)", "$()", "$($(A))", "$( A )", "$(NO$$)", "$é"}) {
    CHECK(*pk::expand(same, variables) == same);
  }
}

TEST_CASE("strict expansion names the undefined variable") {
  const auto expanded = pk::expand("$(A)-$(MISSING)", {{"A", "x"}}, {.strict = true});
  REQUIRE_FALSE(expanded);
  CHECK(expanded.error().message == "variable \"MISSING\" is not defined");
  CHECK(*pk::expand("$$(MISSING) $(", {}, {.strict = true}) == "$(MISSING) $(");
}

TEST_CASE("any escaped text expands to itself") {
  std::mt19937 random{7};
  const std::string alphabet = "$$()A ";
  for (int round = 0; round < 2000; ++round) {
    std::string text(random() % 12, ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    REQUIRE(*pk::expand(pk::escape(text), {{"A", "x"}}, {.strict = true}) == text);
  }
}

TEST_CASE("a definition sees earlier variables only") {
  const auto variables = pk::expand_variables(
      {{"A", "$(BASE)1"}, {"B", "$(A)$(C)"}, {"C", "3"}, {"A", "$(A)!"}}, {{"BASE", "0"}});
  CHECK(*variables == pk::Variables{{"A", "01!"}, {"B", "01$(C)"}, {"BASE", "0"}, {"C", "3"}});
  CHECK(pk::expand_variables({{"B", "$(C)"}}, {}, {.strict = true}).error().message ==
        "value of \"B\": variable \"C\" is not defined");
}

TEST_CASE("substitution that doubles itself is refused") {
  std::vector<pk::Variable> chain(200, {"V", "$(V)$(V)"});
  chain.front().value = "seed";
  const auto variables = pk::expand_variables(chain);
  REQUIRE_FALSE(variables);
  CHECK_THAT(variables.error().message, ContainsSubstring("larger than 16 MiB"));
}

TEST_CASE("the fields of one strategy share the size limit") {
  const pk::Target target{.env = {{"BIG", std::string(std::size_t{6} << 20U, 'x')}}};
  pk::Substitution substitution{target};
  substitution.value("$(BIG)$(BIG)");
  CHECK_FALSE(substitution.error());
  CHECK(substitution.value("$(BIG)").empty());
  CHECK(substitution.error().value_or(pk::Result{}).reason == pk::Reason::invalid_setup);
}

TEST_CASE("a million unclosed references pass through") {
  std::string text;
  for (int count = 0; count < 1'000'000; ++count) text += "$(";
  CHECK(pk::expand(text, {})->size() == text.size());
}
