// A proxy's health checker on Boost.Asio: kept connections, handles and passive ejection.

#include <boost/asio.hpp>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <probekit/http_get.hpp>
#include <probekit/monitor.hpp>
#include <string>

namespace {

namespace net = boost::asio;
namespace pk = probekit;
using namespace std::chrono_literals;
using net::ip::tcp;

void require(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "expected: " << what << '\n';
  std::exit(1);
}

// Its health page always passes.
struct Backend {
  struct Client {
    tcp::socket socket;
    std::string request{};
  };

  tcp::acceptor acceptor;
  int connections = 0;
  int probes = 0;

  void accept() {
    acceptor.async_accept([this](boost::system::error_code error, tcp::socket socket) {
      if (!error) {
        ++connections;
        serve(std::make_shared<Client>(Client{std::move(socket)}));
      }
      accept();
    });
  }

  void serve(const std::shared_ptr<Client>& client) {
    const auto answer = [this, client](boost::system::error_code error, std::size_t size) {
      const std::string reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
      if (!error) net::write(client->socket, net::buffer(reply), error);
      if (error) return;
      ++probes;
      client->request.erase(0, size);
      serve(client);
    };
    net::async_read_until(client->socket, net::dynamic_buffer(client->request), "\r\n\r\n", answer);
  }
};

}  // namespace

int main() {
  net::io_context io;
  const auto deadline = std::chrono::steady_clock::now() + 5min;
  const auto run_until = [&](const auto& holds, const char* what) {
    while (!holds()) require(io.run_one_until(deadline) != 0, what);
  };

  int ejections = 0;
  const auto eject = [&](pk::Monitor& from, const pk::Transition& t) {
    if (t.change != pk::Change::not_ready || !t.passive) return;
    require(t.name == "bad" && t.result && t.result->message == "502",
            "it has the reported result");
    require(static_cast<bool>(from.eject(t.name, 1h)), "the ejection is accepted");
    ++ejections;
  };
  pk::Monitor monitor{io, {.on_change = [&](const pk::Transition& t) { eject(monitor, t); }}};

  const auto add = [&](const std::string& name, Backend& backend) {
    backend.accept();
    const pk::Target target{.ports = {{"http", backend.acceptor.local_endpoint().port()}}};
    const pk::HttpGet get{.port = "http", .path = "/readyz", .socket = {.keep_alive = true}};
    const pk::Probe probe{.handler = get, .period = 50ms, .timeout = 1min, .jitter = 10ms};
    require(static_cast<bool>(monitor.add(name, target, {.readiness = probe})), "it is added");
    return *monitor.handle(name);
  };
  const tcp::endpoint free_port{net::ip::address_v4::loopback(), 0};
  Backend good_server{tcp::acceptor{io, free_port}};
  Backend bad_server{tcp::acceptor{io, free_port}};
  const pk::TargetHandle good = add("good", good_server);
  const pk::TargetHandle bad = add("bad", bad_server);
  require(!good.ready() && !bad.ready(), "a new backend is not ready");

  run_until([&] { return good_server.probes >= 3 && bad_server.probes >= 3; }, "probes arrive");
  require(good.ready() && bad.ready(), "both backends are ready");
  run_until([&] { return monitor.status().kept_connections > 0; }, "a connection is kept");

  // The proxy reports how its requests went. One backend fails them all.
  int failed = 0;
  for (int request = 0; request < 10; ++request) {
    if (good.ready()) good.report(pk::Result::success());
    if (bad.ready() && bad.report(pk::Result::failure(pk::Reason::bad_status, "502"))) ++failed;
  }
  require(failed == 3, "three failed requests take a backend out");
  run_until([&] { return ejections == 1; }, "the failures are announced");

  const int later = good_server.probes + 5;
  run_until([&] { return good_server.probes >= later; }, "the other backend is still probed");
  require(good.ready() && !bad.ready(), "a passing health page does not end an ejection");
  require(monitor.snapshot("bad")->ejected, "the snapshot shows the ejection");

  require(static_cast<bool>(monitor.eject("bad", 0s)), "the ejection can be ended");
  run_until([&] { return bad.ready(); }, "the backend comes back");
  require(good_server.connections == 1, "one connection serves every probe");
  require(bad_server.connections == 2, "an ejection replaces the connection");

  require(monitor.remove("good"), "a backend can be removed");
  require(!good.ready() && !good.report(pk::Result::success()), "its handle then says no");
  return 0;
}
