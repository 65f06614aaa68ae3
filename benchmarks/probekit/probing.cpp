#include <iostream>
#include <string_view>
#include <vector>

#include <probekit/exec.hpp>
#include <probekit/grpc.hpp>
#include <probekit/http_get.hpp>
#include <probekit/prober.hpp>
#include <probekit/tcp_socket.hpp>

#include "modes.hpp"

namespace bench {
namespace {

namespace pk = probekit;

class Lanes {
 public:
  template <class MakeStrategy>
  explicit Lanes(MakeStrategy make) {
    constexpr int lane_count = 32;
    probers_.reserve(lane_count);
    for (int lane = 0; lane < lane_count; ++lane) {
      probers_.emplace_back(io_.get_executor(), make(lane));
    }
  }

  /// Once a round has given each lane a session, nginx must say that every handshake resumed one.
  void serve_resuming() {
    resuming_ = true;
    serve();
  }

  void serve() {
    while (std::cin >> unstarted_) {
      passes_ = 0;
      for (pk::Prober& prober : probers_) start(prober);
      io_.restart();
      io_.run();
      std::cout << passes_ << '\n' << std::flush;
      must_resume_ = resuming_;
    }
  }

 private:
  void start(pk::Prober& prober) {
    if (unstarted_ == 0) return;
    --unstarted_;
    prober.async_check(timeout, [this, &prober](const pk::Result& result) {
      if (result.status != pk::Status::success) {
        std::cerr << result.message << '\n';
        return;
      }
      if (must_resume_ && result.output != "r") {
        std::cerr << "a TLS session was not resumed\n";
        return;
      }
      ++passes_;
      start(prober);
    });
  }

  asio::io_context io_{1};
  std::vector<pk::Prober> probers_;
  long unstarted_ = 0;
  long passes_ = 0;
  bool resuming_ = false;
  bool must_resume_ = false;
};

}  // namespace

bool probe(std::string_view kind, int first_port) {
  const auto http_get = [&](int lane) {
    pk::HttpGet get{.port = first_port + lane, .path = "/healthz"};
    if (kind == "https") get.scheme = pk::Scheme::https;
    return get;
  };
  const auto resuming_get = [&](int lane) {
    return pk::HttpGet{
        .port = first_port + lane, .path = "/resumed", .tls = pk::Tls{.resume_sessions = true}};
  };
  if (kind == "tcp") {
    Lanes{[&](int lane) { return pk::TcpSocket{.port = first_port + lane}; }}.serve();
  } else if (kind == "http" || kind == "https") {
    Lanes{http_get}.serve();
  } else if (kind == "resumed") {
    Lanes{resuming_get}.serve_resuming();
  } else if (kind == "grpc") {
    Lanes{[&](int) { return pk::Grpc{.port = first_port}; }}.serve();
  } else if (kind == "exec") {
    Lanes{[](int) { return pk::Exec{.command = {"/bin/true"}}; }}.serve();
  } else if (kind == "slow-exec") {
    Lanes{[](int) { return pk::Exec{.command = {"/bin/sleep", "0.1"}}; }}.serve();
  } else {
    return false;
  }
  return true;
}

}  // namespace bench
