#include <chrono>
#include <random>
#include <sstream>
#include <string>
#include <string_view>

#include <probekit/duration.hpp>
#include <probekit/match.hpp>
#include <probekit/result.hpp>

#include "support/catch.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

TEST_CASE("durations print as in Go") {
  CHECK(pk::format_duration(0s) == "0s");
  CHECK(pk::format_duration(7ns) == "7ns");
  CHECK(pk::format_duration(1050ns) == "1.05µs");
  CHECK(pk::format_duration(500ms) == "500ms");
  CHECK(pk::format_duration(-1500ms) == "-1.5s");
  CHECK(pk::format_duration(90s) == "1m30s");
  CHECK(pk::format_duration(1h) == "1h0m0s");
  CHECK(pk::format_duration(pk::Duration::min()) == "-2562047h47m16.854775808s");
}

TEST_CASE("durations parse as in Go") {
  CHECK(*pk::parse_duration("0") == 0s);
  CHECK(*pk::parse_duration("1m30s") == 90s);
  CHECK(*pk::parse_duration(".5h") == 30min);
  CHECK(*pk::parse_duration("1.25ms3us") == 1253us);
  CHECK(*pk::parse_duration("2562047h47m16.854775807s") == pk::Duration::max());
  for (const char* bad : {"", "5", "s", ".s", "1 s", "1d", "1s2", "1..2s"}) {
    CHECK_THAT(pk::parse_duration(bad).error().message, ContainsSubstring("a number and a unit"));
  }
  CHECK(pk::parse_duration("-1s").error().message == "invalid duration \"-1s\": it is negative");
  for (const char* huge : {"2562047h47m16.854775808s", "99999999999999999999ns"}) {
    CHECK_THAT(pk::parse_duration(huge).error().message, ContainsSubstring("over 292 years"));
  }
}

TEST_CASE("a printed duration parses back") {
  std::mt19937_64 random{11};
  for (int round = 0; round < 2000; ++round) {
    const auto bits = random();
    const pk::Duration duration{bits >> (1 + (random() % 63))};
    REQUIRE(*pk::parse_duration(pk::format_duration(duration)) == duration);
  }
}

TEST_CASE("a result prints as one line") {
  pk::Result result = pk::Result::failure(pk::Reason::bad_status, "no\nway");
  result.timings.total = 1234us;
  std::ostringstream out;
  out << result << ' ' << result.reason;
  CHECK(out.str() == "failure: no\\nway (1.2 ms) bad_status");
  CHECK(pk::to_string(pk::Result::success()) == "success (0.0 ms)");
}

TEST_CASE("only success and warning are true") {
  CHECK(pk::Result::success());
  CHECK(pk::Result::warning(pk::Reason::redirect, ""));
  CHECK_FALSE(pk::Result::failure(pk::Reason::refused, ""));
  CHECK_FALSE(pk::Result{});
}

TEST_CASE("printable text cannot drive a terminal") {
  CHECK(pk::printable("café ✓ 🙂") == "café ✓ 🙂");
  CHECK(pk::printable("\x1b[2J\r\t\x7f") == R"(\x1b[2J\r\t\x7f)");
  CHECK(pk::printable(std::string_view{"a\0b", 3}) == R"(a\x00b)");
  CHECK(pk::printable("\xc2\x9b") == R"(\xc2\x9b)");
  CHECK(pk::printable(std::string{'\xe2', '\x80', '\xae'}) == R"(\xe2\x80\xae)");
  CHECK(pk::printable("\xff \xc0\x80 \xed\xa0\x80 \xe2\x9c") ==
        R"(\xff \xc0\x80 \xed\xa0\x80 \xe2\x9c)");
}

TEST_CASE("a match is a substring or a predicate") {
  CHECK(pk::Match{}.empty());
  CHECK(pk::Match{}.matches(""));
  CHECK(pk::Match{"PONG"}.matches("+PONG\r\n"));
  CHECK_FALSE(pk::Match{"PONG"}.matches("pong"));
  const pk::Match is_short{[](std::string_view text) { return text.size() < 3; }};
  CHECK_FALSE(is_short.empty());
  CHECK(is_short.matches("ok"));
  CHECK_FALSE(is_short.matches("long"));
}
