#include <chrono>

#include <probekit/testing/matchers.hpp>

#include "support/catch.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;
using namespace pk::testing;

TEST_CASE("each matcher takes its own statuses and no other") {
  const pk::Result result{.status = GENERATE(pk::Status::success, pk::Status::warning,
                                             pk::Status::failure, pk::Status::unknown),
                          .reason = pk::Reason::tls};
  CHECK(Passes().match(result) == static_cast<bool>(result));
  CHECK(Warns().match(result) == (result.status == pk::Status::warning));
  CHECK(Fails().match(result) == (result.status == pk::Status::failure));
  CHECK(IsUnknown().match(result) == (result.status == pk::Status::unknown));
  CHECK(Fails(pk::Reason::tls).match(result) == Fails().match(result));
  CHECK_THAT(result, !Warns(pk::Reason::none) && !Fails(pk::Reason::none));
  CHECK_THAT(result, Passes() || Fails() || IsUnknown(pk::Reason::tls));
}

TEST_CASE("a mismatch prints the whole result, as text") {
  const pk::Result result{.status = pk::Status::failure,
                          .reason = pk::Reason::bad_status,
                          .message = "got\n503",
                          .output = "one\n\x1b[2Jtwo\xff\n",
                          .code = 503,
                          .timings = {1ms, 2ms, 3ms, 4ms, 12ms}};
  const Fails matcher{pk::Reason::refused};
  REQUIRE_FALSE(matcher.match(result));
  // The two halves of Catch2's report.
  CHECK(Catch::StringMaker<pk::Result>::convert(result) == "failure: got\\n503 (12.0 ms)");
  CHECK(matcher.toString() ==
        "fails with reason refused\n"
        "  reason: bad_status\n"
        "  code: 503\n"
        "  timings: lookup 1ms, connect 2ms, tls 3ms, first byte 4ms\n"
        "  output:\n"
        "    one\n"
        "    \\x1b[2Jtwo\\xff");
}

TEST_CASE("a matcher that is used again tells of the latest result") {
  const Passes passes;
  for (const int code : {500, 503}) {
    REQUIRE_FALSE(passes.match({.status = pk::Status::failure, .code = code}));
    CHECK_THAT(passes.toString(), ContainsSubstring("code: " + std::to_string(code)));
  }
}
