#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <chrono>
#include <vector>

#include <probekit/testing/gtest_matchers.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;
using namespace pk::testing::gtest;

TEST(Matchers, EachTakesItsOwnStatusesAndNoOther) {
  for (const pk::Status status :
       {pk::Status::success, pk::Status::warning, pk::Status::failure, pk::Status::unknown}) {
    const pk::Result result{.status = status, .reason = pk::Reason::tls};
    EXPECT_EQ(::testing::Value(result, Passes()), static_cast<bool>(result));
    EXPECT_EQ(::testing::Value(result, Warns()), status == pk::Status::warning);
    EXPECT_EQ(::testing::Value(result, Fails(pk::Reason::tls)), status == pk::Status::failure);
    EXPECT_EQ(::testing::Value(result, IsUnknown()), status == pk::Status::unknown);
    EXPECT_THAT(result, ::testing::Not(Fails(pk::Reason::refused)));
  }
}

TEST(Matchers, ComposeWithGoogleTestsOwn) {
  const std::vector results{pk::Result::success(), pk::Result::failure(pk::Reason::tls, "bad")};
  EXPECT_THAT(results, ::testing::ElementsAre(Passes(), ::testing::AnyOf(Warns(), Fails())));
}

TEST(Matchers, AMismatchPrintsTheWholeResultAsText) {
  const pk::Result result{.status = pk::Status::failure,
                          .reason = pk::Reason::bad_status,
                          .message = "got\n503",
                          .output = "one\n\x1b[2Jtwo\xff\n",
                          .code = 503,
                          .timings = {1ms, 2ms, 3ms, 4ms, 12ms}};
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(result, Fails(pk::Reason::refused)),
                          "Expected: fails with reason refused\n"
                          "  Actual: failure: got\\n503 (12.0 ms)");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(result, ::testing::Not(Fails())),
                          "\n  reason: bad_status\n"
                          "  code: 503\n"
                          "  timings: lookup 1ms, connect 2ms, tls 3ms, first byte 4ms\n"
                          "  output:\n"
                          "    one\n"
                          "    \\x1b[2Jtwo\\xff");
  EXPECT_EQ(::testing::PrintToString(result.status), "failure");
  EXPECT_EQ(::testing::PrintToString(result.reason), "bad_status");
}
