// A GoogleTest suite with a protocol of its own, run against a Redis primary and its replica.

#include <gmock/gmock.h>

#include <probekit/network.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/gtest_matchers.hpp>
#include <probekit/testing/stack.hpp>
#include <string>

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;
using pk::testing::gtest::Fails;
using pk::testing::gtest::Passes;

// Passes if the server's report on replication has the wanted line.
struct Replication {
  std::string wanted{};
  std::string reply{};

  pk::NetworkStep on_connected(const pk::NetworkEvent&) {
    return pk::NetworkStep::send("INFO replication\r\n");
  }

  pk::NetworkStep on_data(const pk::NetworkEvent& event) {
    reply += event.bytes;
    if (!reply.starts_with('$') || reply.size() > 8192) {
      return pk::NetworkStep::finish(pk::Result::failure(pk::Reason::protocol, "not a report"));
    }
    if (!reply.ends_with("\r\n\r\n")) return pk::NetworkStep::read();
    if (reply.find("\r\n" + wanted + "\r\n") == std::string::npos) {
      return pk::NetworkStep::finish(pk::Result::failure(pk::Reason::not_serving, "no " + wanted));
    }
    return pk::NetworkStep::finish(pk::Result::success());
  }
};

pk::Network<Replication> reports(const std::string& line) {
  return {.port = "PORT", .protocol = {.wanted = line}};
}

TEST(Conversation, JudgesAReplyThatComesInPieces) {
  Replication conversation{.wanted = "role:master"};
  EXPECT_EQ(conversation.on_connected({}).bytes, "INFO replication\r\n");
  EXPECT_EQ(conversation.on_data({.bytes = "$13\r\nrole:ma"}).action,
            pk::NetworkStep::read().action);
  const pk::NetworkStep last = conversation.on_data({.bytes = "ster\r\n\r\n"});
  EXPECT_EQ(last.action, pk::NetworkStep::finish(pk::Result::success()).action);
  EXPECT_THAT(last.result, Passes());
}

TEST(Conversation, RefusesAnotherProtocol) {
  const pk::testing::SocketPairDialer dialer{"HTTP/1.1 400 Bad Request\r\n\r\n"};
  const pk::Network<Replication, pk::testing::SocketPairDialer> check{.dialer = dialer, .port = 1};
  EXPECT_THAT(pk::check(check, 1min), Fails(pk::Reason::protocol));
}

TEST(Replica, LosesItsPrimaryAndFindsItAgain) {
  const auto linked = reports("master_link_status:up");
  pk::testing::Stack stack{{
      {.command = {"redis-server", "--bind", "127.0.0.1", "--port", "$(PORT)", "--dir", "$(DIR)",
                   "--save", "", "--repl-diskless-sync-delay", "0"},
       .free_ports = {"PORT"},
       .ready = reports("role:master"),
       .ready_timeout = 2min,
       .target = {.name = "primary"},
       .temp_dir = "DIR"},
      {.command = {"redis-server", "--bind", "127.0.0.1", "--port", "$(PORT)", "--dir", "$(DIR)",
                   "--save", "", "--replicaof", "127.0.0.1", "$(PRIMARY_PORT)"},
       .free_ports = {"PORT"},
       .ready = linked,
       .ready_timeout = 2min,
       .target = {.name = "replica"},
       .temp_dir = "DIR",
       .depends_on = {"primary"}},
  }};
  ASSERT_THAT(stack.startup(), Passes());
  pk::testing::Service& primary = stack["primary"];
  pk::testing::Service& replica = stack["replica"];
  EXPECT_THAT(pk::check(linked, primary.target(), 1min), Fails(pk::Reason::not_serving));

  primary.stop();
  ASSERT_TRUE(primary.wait(2min));
  const auto unlinked = [](const pk::Result& r) { return r.reason == pk::Reason::not_serving; };
  EXPECT_THAT(replica.wait_for(linked, 2min, {.until = unlinked}), Passes());

  ASSERT_THAT(primary.restart(), Passes());
  EXPECT_THAT(replica.wait_for(linked, 2min), Passes());
}

}  // namespace
