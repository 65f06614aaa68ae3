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

  void serve() {
    while (std::cin >> unstarted_) {
      passes_ = 0;
      for (pk::Prober& prober : probers_) start(prober);
      io_.restart();
      io_.run();
      std::cout << passes_ << '\n' << std::flush;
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
      ++passes_;
      start(prober);
    });
  }

  asio::io_context io_{1};
  std::vector<pk::Prober> probers_;
  long unstarted_ = 0;
  long passes_ = 0;
};

}  // namespace

bool probe(std::string_view kind, int first_port) {
  const auto http_get = [&](int lane) {
    pk::HttpGet get{.port = first_port + lane, .path = "/healthz"};
    if (kind != "http") get.scheme = pk::Scheme::https;
    if (kind == "resumed") get.tls = pk::Tls{.resume_sessions = true};
    return get;
  };
  if (kind == "tcp") {
    Lanes{[&](int lane) { return pk::TcpSocket{.port = first_port + lane}; }}.serve();
  } else if (kind == "http" || kind == "https" || kind == "resumed") {
    Lanes{http_get}.serve();
  } else if (kind == "grpc") {
    Lanes{[&](int) { return pk::Grpc{.port = first_port}; }}.serve();
  } else if (kind == "exec") {
    Lanes{[](int) { return pk::Exec{.command = {"/bin/true"}}; }}.serve();
  } else {
    return false;
  }
  return true;
}

}  // namespace bench
