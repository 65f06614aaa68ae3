// `check` of URLs and commands.

#include "driver.hpp"
#include "support/ports.hpp"
#include "support/real_servers.hpp"
#include "support/server.hpp"

using namespace driver;

TEST_CASE("check gives each verdict its exit status") {
  CHECK(check({"--", "true"}).status == 0);

  const Outcome failed = check({"--", "sh", "-c", "echo sick; exit 7"});
  CHECK(failed.status == 1);
  CHECK(failed["result"] == "failure");
  CHECK(failed["reason"] == "exit_code");
  CHECK(failed["code"] == "7");
  CHECK_THAT(failed["message"], ContainsSubstring("sick"));
  CHECK(std::stod(failed["duration_ms"]) > 0);

  const Outcome unknown = check({"--", "/no/such/program"});
  CHECK(unknown.status == 3);
  CHECK(unknown["reason"] == "cannot_start");
  CHECK(check({"--errors-as-failures", "--", "/no/such/program"}).status == 1);

  CHECK(probekit({"check", "-o", "json", "-t", "50ms", "--", "sleep", "60"})["reason"] ==
        "timeout");
  CHECK(check({"--negate", "--", "false"}).status == 0);
  CHECK(check({"--negate", "--", "true"}).status == 1);
  CHECK(check({"--quiet", "--", "true"}).output == "");
}

TEST_CASE("check tries an unknown probe three times, and of several verdicts failure wins") {
  const support::Server broken{"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort"};
  const support::Server healthy{"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"};
  const support::Server sick{"HTTP/1.1 500 No\r\nContent-Length: 0\r\n\r\n"};

  CHECK(check({url("http", broken.port()), url("http", healthy.port())}).status == 3);
  CHECK(broken.connections() == 3);

  const Outcome all =
      check({url("http", sick.port()), url("http", broken.port()), url("http", healthy.port())});
  CHECK(column(all.output, "result") == Words{"failure", "unknown", "success"});
  CHECK(all.status == 1);
  CHECK(sick.connections() == 1);
}

TEST_CASE("check shapes an HTTP request, and hides the login") {
  const support::Server server{"HTTP/1.1 204 No Content\r\n\r\n"};
  const support::TempDir dir;
  const std::string host = "127.0.0.1:" + std::to_string(server.port());

  CHECK(check({"http://$(HOST)/a?b=$(B)", "-e", "HOST=127.0.0.1", "--strict-variables"}).status ==
        2);
  CHECK(check({"$(BASE)/a", "-e", "BASE=http://" + host, "-e", "WHO=me", "-X", "POST", "--body",
               "@" + dir.write("body", "ping"), "-H", "X-Who: $(WHO)", "--token-file",
               dir.write("token", "sesame\n"), "--header-file", "X-Key=" + dir.write("key", "k1")})
            .status == 0);
  const std::string request = server.recorded(1).at(0);
  CHECK_THAT(request, StartsWith("POST /a HTTP/1.1\r\n") && EndsWith("\r\n\r\nping"));
  CHECK_THAT(request, ContainsSubstring("X-Who: me\r\n") && ContainsSubstring("X-Key: k1\r\n"));
  CHECK_THAT(request, ContainsSubstring("Authorization: Bearer sesame\r\n"));

  CHECK(check({"http://me:sesame@" + host + "/"})["target"] == "http://" + host + "/");
  CHECK_THAT(server.recorded(2).at(1), ContainsSubstring("Basic bWU6c2VzYW1l"));
}

TEST_CASE("check's HTTP and TLS flags pass and fail against nginx") {
  const support::Nginx nginx{{.server = "absolute_redirect off;"
                                        "location = /moved { return 302 /healthz; }"}};
  const support::Certificates& certificates = support::certificates();
  const std::string plain = url("http", nginx.http_port(), "/healthz");
  const std::string moved = url("http", nginx.http_port(), "/moved");
  const std::string secure = url("https", nginx.https_port(), "/healthz");
  const std::string mutual = url("https", nginx.mutual_tls_port(), "/healthz");
  const std::string& ca = certificates.ca.cert_file;

  const std::vector<std::pair<Words, std::string>> cases{
      {{plain, "--expect-body", "ok", "--expect-header", "Server: nginx", "--reset"}, "none"},
      {{plain, "--expect-body", "fine"}, "mismatch"},
      {{plain, "--expect-header", "X-Absent"}, "mismatch"},
      {{plain, "--expect-status", "201,300-399"}, "bad_status"},
      {{plain + "x", "--expect-status", "200,400-404"}, "none"},
      {{moved, "--expect-body", "ok", "--credentials", "same-origin"}, "none"},
      {{moved, "--redirects", "never", "--expect-status", "302"}, "none"},
      {{moved, "--max-redirects", "0"}, "redirect"},
      {{url("http", nginx.h2c_port(), "/protocol"), "--http-version", "2", "--expect-body", "2.0"},
       "none"},
      {{url("https", nginx.h2_port(), "/protocol"), "--http-version", "1.1", "--expect-body",
        "1.1"},
       "none"},
      {{"http://web/healthz", "--unix-socket", nginx.unix_path()}, "none"},
      {{"tcp://web", "--unix-socket", nginx.unix_path()}, "none"},
      {{"tcp://localhost:" + std::to_string(nginx.http_port()), "--family", "4"}, "none"},
      {{secure}, "none"},
      {{secure, "--tls-ca", ca, "--tls-verify", "--tls-min-version", "1.3"}, "none"},
      {{secure, "--tls-verify"}, "tls"},
      {{secure, "--tls-ca", ca, "--tls-server-name", "other.test"}, "tls"},
      {{secure, "--tls-expiry-warning", "20000h"}, "certificate_expiring"},
      {{mutual}, "bad_status"},
      {{mutual, "--tls-cert", certificates.client.cert_file, "--tls-key",
        certificates.client.key_file},
       "none"},
      {{url("tcp", nginx.https_port()), "--tls"}, "none"},
      {{url("tcp", nginx.https_port()), "--tls-ca", certificates.other_ca.cert_file}, "tls"},
  };
  for (const auto& [arguments, reason] : cases) {
    const Outcome outcome = check(arguments);
    CAPTURE(arguments, outcome.output);
    CHECK(outcome["reason"] == reason);
  }
  CHECK(check({"tcp://localhost:" + std::to_string(nginx.http_port()), "--family", "6"}).status ==
        1);
}

TEST_CASE("check sends and expects over TCP") {
  const support::Redis redis;
  const std::string address = url("tcp", redis.port());
  CHECK(check({address, "--send", R"(\x50ING\r\n)", "--expect", R"(+PONG\r\n)"}).status == 0);
  CHECK(check({address, "--send", R"(QUIT\r\n)", "--expect", "PONG"}).status == 1);
  const support::RefusingPort closed;
  CHECK(check({url("tcp", closed.port())})["reason"] == "refused");
}

TEST_CASE("check asks a gRPC server, over TLS") {
  const support::Etcd etcd{support::EtcdSecurity::tls};
  const Words flags{"--tls-ca", support::certificates().ca.cert_file, "-H", "x-team: storage"};
  CHECK(check(flags + Words{url("grpc", etcd.port())})["result"] == "success");
  CHECK(check(flags + Words{url("grpc", etcd.port(), "/no.such.Service")})["code"] == "5");
}

TEST_CASE("check's flags for a command") {
  const support::TempDir dir;
  CHECK(check({"--expect-exit-code", "1,2", "--", "false"}).status == 0);
  CHECK(check({"--expect-exit-code", "1", "--", "true"}).status == 1);
  CHECK(check({"--expect-output", "yes", "--", "echo", "no"})["reason"] == "mismatch");
  CHECK(check({"-v", "--working-directory", dir.path(), "--", "pwd"})["output"] ==
        dir.path() + '\n');
  CHECK(check({"-v", "--clean-env", "-e", "A=b", "--", "/usr/bin/env"})["output"] == "A=b\n");
  // What follows the first -- is the command's, even if it looks like ours.
  CHECK(check({"-v", "--", "echo", "-o", "--", "[a,b]"})["output"] == "-o -- [a,b]\n");

  const Outcome expanded =
      outcome_of({"env", "WHO=a $(PATH)", PROBEKIT_COMMAND, "check", "-t", "30s", "-v", "-o",
                  "json", "--", "printf", "<%s>", "$(WHO)", "$$(WHO)"});
  CHECK(expanded["output"] == "<a $(PATH)><$(WHO)>");
}

TEST_CASE("an interrupted check dies of the signal, and leaves no child") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGHUP);
  const support::TempDir dir;
  const std::string script = dir.script("hang", "echo $$ > " + dir / "pid" + "; exec sleep 60");
  const support::Process process{{PROBEKIT_COMMAND, "check", "-t", "1m", "--", script}};
  const pid_t child = await_pid(process, dir / "pid");
  process.signal(signal);
  CHECK(process.wait() == 128 + signal);
  CHECK(support::eventually([&] { return is_gone(child); }));
}
