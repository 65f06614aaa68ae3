#include <csignal>

#include <probekit/postgres.hpp>
#include <probekit/tls.hpp>
#include <probekit/url.hpp>

#include "common.hpp"
#include "support/databases.hpp"

namespace databases {
namespace {

/// The exit codes of pg_isready.
enum Ping { accepting, rejecting, no_response };

std::string postgres_url(int port, const std::string& query = {}) {
  return "postgresql://postgres@127.0.0.1:" + std::to_string(port) + "/postgres?" + query;
}

/// Gives one URL to both, and requires the same verdict, and the one expected.
pk::Result compare_with_pg_isready(const std::string& url, Ping expected) {
  CAPTURE(url);
  const support::Process peer{
      {"env", "-i", support::postgres_program("pg_isready"), "-t", "20", "-d", url}};
  CHECK(peer.wait() == expected);
  pk::Result result = attempt(probe_of(url));
  CAPTURE(result);
  CHECK(result.status == (expected == accepting ? pk::Status::success : pk::Status::failure));
  CHECK((result.reason == Reason::not_serving) == (expected == rejecting));
  return result;
}

void compare_in_each_mode(int port, Ping expected, std::string_view words) {
  for (const std::string mode : {"disable", "prefer", "require"}) {
    CHECK(
        mentions(compare_with_pg_isready(postgres_url(port, "sslmode=" + mode), expected), words));
  }
}

}  // namespace

TEST_CASE("Postgres agrees with pg_isready: down") {
  const support::RefusingPort dead;
  compare_in_each_mode(dead.port(), no_response, "connection refused");
}

TEST_CASE("Postgres agrees with pg_isready: starting") {
  const support::Postgres server{{.settings = "restore_command = 'echo held >&2; sleep 120'",
                                  .signal_file = "recovery.signal",
                                  .awaited = "held"}};
  compare_in_each_mode(server.port(), rejecting, "the database system is starting up");
}

TEST_CASE("Postgres agrees with pg_isready: a standby that takes no queries") {
  const support::Postgres server{{.settings = "hot_standby = off",
                                  .signal_file = "standby.signal",
                                  .awaited = "consistent recovery state reached"}};
  compare_in_each_mode(server.port(), rejecting, "Hot standby mode is disabled");
}

TEST_CASE("Postgres agrees with pg_isready: full, then shutting down") {
  const support::Postgres server{
      {.settings = "max_connections = 1\nsuperuser_reserved_connections = 0"}};
  const support::Process session{{"env", "-i", support::postgres_program("psql"), "-X", "-c",
                                  "select pg_sleep(120)", postgres_url(server.port())}};
  server.await("statement: select pg_sleep");
  compare_in_each_mode(server.port(), accepting, "too many clients already");

  server.process().signal(SIGTERM);
  server.await("received smart shutdown request");
  compare_in_each_mode(server.port(), rejecting, "the database system is shutting down");
}

TEST_CASE("Postgres agrees with pg_isready: up") {
  const std::string method = GENERATE("trust", "scram-sha-256");
  const support::Postgres server{{.authentication = method}};
  const std::string log = server.process().errors();
  for (const pk::TlsSlot& tls : {pk::TlsSlot{}, pk::TlsSlot{pk::Tls{}}}) {
    CHECK_THAT(attempt(pk::Postgres{.port = server.port(), .tls = tls}), Passes());
  }
  compare_in_each_mode(server.port(), accepting, "");
  CHECK(server.process().errors().substr(log.size()).find("LOG:  could not") == std::string::npos);

  const auto& certificates = support::certificates();
  const std::string verified = postgres_url(server.port(), "sslmode=verify-full&sslrootcert=");
  compare_with_pg_isready(verified + certificates.ca.cert_file, accepting);
  CHECK_THAT(compare_with_pg_isready(verified + certificates.other_ca.cert_file, no_response),
             Fails(Reason::tls));

  const support::RefusingPort dead;
  const std::string port = std::to_string(server.port());
  compare_with_pg_isready(
      "postgres://postgres@127.0.0.1:" + std::to_string(dead.port()) + ",127.0.0.1:" + port,
      accepting);
  compare_with_pg_isready(
      "postgres:///?sslmode=require&port=" + port + "&host=" + server.dir().path(), accepting);
}

TEST_CASE("Postgres agrees with pg_isready: up, without TLS, and without the role") {
  const support::Postgres server{{.settings = "ssl = off"}};
  const pk::Result result =
      compare_with_pg_isready(postgres_url(server.port(), "sslmode=require"), no_response);
  CHECK_THAT(result, Fails(Reason::tls));
  CHECK(mentions(result, "does not offer TLS"));
  for (const char* query : {"sslmode=no-verify", "ssl=1", "sslmode=VERIFY_CA", "sslmode=requier"}) {
    CHECK(mentions(attempt(probe_of(postgres_url(server.port(), query))), "does not offer TLS"));
  }
  CHECK_THAT(attempt(probe_of(postgres_url(server.port(), "ssl=false"))), Passes());
  CHECK(mentions(compare_with_pg_isready(postgres_url(server.port(), "user=ann"), accepting),
                 R"(role "ann" does not exist)"));

  const pk::Result secret = attempt(pk::Postgres{.port = server.port(), .user = "$(WHO)"},
                                    {.env = {{"WHO", "hunter2"}}, .secrets = {"WHO"}});
  CHECK_THAT(secret, Passes());
  CHECK(mentions(secret, "said: 28000 (the rest is withheld)"));
}

TEST_CASE("Postgres agrees with pg_isready: a certificate for another name") {
  const auto& certificates = support::certificates();
  const support::Postgres server{{.certificate = certificates.wrong_name}};
  const auto url = [&](const std::string& mode, const support::Certificate& roots) {
    return postgres_url(server.port(), "sslmode=" + mode + "&sslrootcert=" + roots.cert_file);
  };
  compare_with_pg_isready(url("verify-ca", certificates.ca), accepting);
  compare_with_pg_isready(url("verify-ca", certificates.other_ca), no_response);
  compare_with_pg_isready(url("verify-full", certificates.ca), no_response);
  compare_with_pg_isready(url("require", certificates.ca), accepting);
  compare_with_pg_isready(url("require", certificates.other_ca), no_response);
  compare_with_pg_isready(url("require", certificates.ca) + ".absent", accepting);
}

TEST_CASE("a Postgres URL takes its TLS and its socket's folder from variables") {
  const auto& certificates = support::certificates();
  const support::Postgres server;
  const pk::Target target{.env = {{"MODE", "verify-full"},
                                  {"GOOD", certificates.ca.cert_file},
                                  {"OTHER", certificates.other_ca.cert_file},
                                  {"ABSENT", "/hunter2"},
                                  {"DIR", server.dir().path()}},
                          .secrets = {"ABSENT"}};
  CHECK_THAT(attempt(probe_of("postgres://$(DIR):" + std::to_string(server.port())), target),
             Passes());
  const auto with_roots = [&](const std::string& roots) {
    return attempt(probe_of(postgres_url(server.port(), "sslmode=$(MODE)&sslrootcert=" + roots)),
                   target);
  };
  CHECK_THAT(with_roots("$(GOOD)"), Passes());
  CHECK_THAT(with_roots("$(OTHER)"), Fails(Reason::tls));
  CHECK_THAT(with_roots("$(ABSENT)"), IsUnknown(Reason::invalid_setup));
  CHECK_FALSE(mentions(with_roots("$(ABSENT)"), "hunter2"));
}

TEST_CASE("Postgres takes nothing in clear text for a part of a TLS session") {
  const pk::testing::SocketPairDialer dialer{"SR\0\0\0\x08\0\0\0\x03"s};
  CHECK_THAT(attempt(pk::BasicPostgres<FakeDialer>{.dialer = dialer, .tls = pk::Tls{}}),
             Fails(Reason::protocol));
}

TEST_CASE("a Postgres user cannot bring options of its own") {
  CHECK_THAT(attempt(pk::BasicPostgres<FakeDialer>{.user = "a\0options\0b"s}),
             IsUnknown(Reason::invalid_setup));
}

}  // namespace databases
