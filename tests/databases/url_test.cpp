#include <tuple>
#include <vector>

#include <probekit/detail/url/parse.hpp>
#include <probekit/url.hpp>

#include "common.hpp"
#include "support/real_servers.hpp"

namespace databases {

TEST_CASE("a URL gives the probe of its scheme") {
  const support::Nginx nginx;
  const support::Redis redis{"requirepass p@ss/w$rd?#%"};
  const auto at = [](int port) { return "127.0.0.1:" + std::to_string(port); };
  const std::string cache = at(redis.port());
  const pk::Target target{.env = {{"PW", "p@ss/w$rd?#%"}, {"DIR", nginx.dir().path()}}};
  nginx.dir().write("a file", "");
  for (const std::string& url : {
           "http://" + at(nginx.http_port()) + "/healthz",
           "HTTPS://" + at(nginx.https_port()) + "/healthz",
           "tcp://" + cache,
           cache,
           "unix://" + nginx.unix_path(),
           "file://$(DIR)/a%20file"s,
           "file://localhost" + nginx.dir().path(),
           "dns://localhost"s,
           "dns:///localhost"s,
           "redis://:p%40ss%2Fw%24rd%3F%23%25@" + cache + "/3?socket_timeout=5&protocol=3",
           "redis://default:p@ss/w$rd?#%@" + cache,
           "valkey://$(PW)@" + cache,
           "redis://" + cache + "?password=$(PW)",
       }) {
    CAPTURE(url);
    CHECK_THAT(attempt(probe_of(url), target), Passes());
  }
  CHECK(mentions(attempt(probe_of("redis://" + cache)), "NOAUTH"));
  CHECK_THAT(attempt(probe_of("rediss://" + at(nginx.https_port()))), Fails(Reason::protocol));
}

TEST_CASE("options add what a URL cannot say") {
  const support::Nginx nginx;
  const pk::UrlOptions options{.http = {.expect_body = "no"},
                               .tcp = {.send = "GET /healthz\r\n", .expect = "ok"},
                               .file = {.expect = "no such text"},
                               .socket = {.unix_path = nginx.unix_path()}};
  CHECK_THAT(attempt(probe_of("http://app/healthz", options)), Fails(Reason::mismatch));
  CHECK(attempt(probe_of("tcp://app", options)).output == "ok");
  CHECK_THAT(attempt(probe_of("file://" + nginx.dir() / "nginx.conf", options)),
             Fails(Reason::mismatch));
}

TEST_CASE("real connection strings are understood, and named without their secrets") {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"postgresql+asyncpg://ann:hunter2@db/shop?ssl=require", "postgres", "db 0"},
      {"jdbc:postgresql://db:6432/shop?user=ann@x&password=hunter2", "postgres", "db 6432"},
      {"postgres://ann:hunter2@a:1,[::1]:2,c/shop?target_session_attrs=any", "postgres",
       "a 1 ::1 2 c 0"},
      {"postgres://ann:1/hunter2#?@@db?sslmode=disable&sslrootcert=/absent", "postgres", "db 0"},
      {"postgres://%2Frun%2Fpostgresql:7/shop?options=-c%20a%3Db&&odd", "postgres",
       "/run/postgresql 7"},
      {"postgres:///shop?host=a,b&port=1,2&sslpassword=hunter2", "postgres", "a 1 b 2"},
      {"mysql+pymysql://ann:hunter2%@db/shop?charset=utf8mb4&ssl-mode=REQUIRED", "mysql", "db 0"},
      {"mysql://ann:hunter2@tcp(db:3307)/shop?parseTime=true", "mysql", "db 3307"},
      {"jdbc:mariadb://db/shop;password=hunter2", "mysql", "db 0"},
      {"jdbc:mariadb://db/shop;password=a@hunter2", "mysql", "db 0"},
      {"jdbc:mariadb://db/shop&user=ann@x&password=hunter2", "mysql", "db 0"},
      {"postgres://ann:hunter2?a=b@db:1/shop?application_name=a@b", "postgres", "db 1"},
      {"postgres://a:1,b?application_name=a@c", "postgres", "a 1 b 0"},
      {"postgres://ann:a;b=hunter2@db", "postgres", "db 0"},
      {"postgresql+psycopg://ann:hunter2@/shop?host=a:1&host=b:2&host=::1", "postgres",
       "a 1 b 2 ::1 0"},
      {"postgres://:1/shop?hostaddr=127.0.0.2", "postgres", "127.0.0.2 1"},
      {"mysql://ann:hunter2@unix(/run/my.sock)/shop?parseTime=true", "mysql", "/run/my.sock 0"},
      {"rediss://hunter2@cache:6380/0?ssl_cert_reqs=none", "rediss", "cache 6380"},
      {"https://ann:hunter2@web/a?b=c", "https", "web 0"},
      {"[::1]:80", "tcp", "::1 80"},
  };
  for (const auto& [url, scheme, servers] : cases) {
    CAPTURE(url);
    probe_of(url);
    const pk::UrlInfo info = pk::describe_url(url);
    CHECK(info.scheme == scheme);
    CHECK(info.name.find("hunter2") == std::string::npos);
    const auto parts = pk::detail::url::parse(url);
    std::string found;
    for (const auto& [host, port] : parts->servers) {
      found += (found.empty() ? "" : " ") + host + ' ' + std::to_string(port.number());
    }
    CHECK(found == servers);
  }
  CHECK(pk::describe_url("postgres://ann:pw@db:1/shop?a=b").name == "postgres://db:1/shop");
  CHECK(pk::describe_url("db:$(a://b)").name == "db:$(a://b)");
}

TEST_CASE("a bad URL gets its cause, and shows no password") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "a URL begins with"},
      {"db", "a URL begins with"},
      {"mongodb://ann:hunter2@db", "a URL begins with"},
      {"redis+sentinel://:hunter2@db", "a URL begins with"},
      {"jdbc:sqlserver://db;password=hunter2", "a URL begins with"},
      {"host=db password=hunter2 x=a://b", "a URL begins with"},
      {"ann:hunter2@tcp(db:3306)/shop", "a URL begins with"},
      {"db:", "the port is empty"},
      {"db:70000", "1 to 65535"},
      {"redis://ann:hunter2", "1 to 65535"},
      {"redis://db,password=hunter2", "options must follow a ?"},
      {"postgres://ann:hunter2@db:/shop", "the port is empty"},
      {"postgres://db?port=x&password=hunter2", "1 to 65535"},
      {"redis://db:1,password=a@hunter2", "options must follow a ?"},
      {"redis://db:1/0,password=hunter2", "options must follow a ?"},
      {"postgres://db/shop password=hunter2", "options must follow a ?"},
      {"postgres://db:/shop?password=a@hunter2", "the port is empty"},
      {"postgres://ann:hunter2@db?sslmode=verify-full\r", "a line end"},
      {"postgres://ann:hunter2@db:1\n", "a line end"},
      {"file:///run/ready\r", "a line end"},
      {"unix://:hunter2@/run/redis.sock", "takes no user name"},
      {"postgres://db?sslmode=verify-full&sslrootcert=/absent.pem", "/absent.pem"},
      {"http://ann:hunter2/x@web", "1 to 65535"},
      {"tcp://ann:hunter2@db:1", "takes no user name"},
      {"tcp://db", "needs a port"},
      {"grpc://db:1/a?b", "takes no query"},
      {"dns://db:53", "takes no port"},
      {"dns://server/db", "takes no path"},
      {"file:///a?max_age=1s", "takes no query"},
      {"unix://", "needs a path"},
  };
  for (const auto& [url, cause] : cases) {
    CAPTURE(url);
    const auto probe = pk::probe_from_url(url);
    CHECK_FALSE(probe);
    if (probe) continue;
    const std::string shown = pk::describe_url(url).name + ": " + probe.error().message;
    CAPTURE(shown);
    CHECK(shown.find(cause) != std::string::npos);
    CHECK(shown.find("hunter2") == std::string::npos);
  }
}

}  // namespace databases
