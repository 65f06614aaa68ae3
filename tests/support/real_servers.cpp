#include "support/real_servers.hpp"

#include <sys/socket.h>

#include <array>
#include <sstream>
#include <string_view>

namespace support {
namespace {

std::string loopback(const RefusingPort& port) {
  return "127.0.0.1:" + std::to_string(port.port());
}

bool answers_ok(std::uint16_t port, const std::string& path) {
  const Descriptor socket = connect_socket("127.0.0.1", port);
  if (!socket) return false;
  const timeval patience{.tv_sec = 10, .tv_usec = 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const std::string request = "GET " + path + " HTTP/1.0\r\n\r\n";
  ::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
  std::array<char, 12> status_line{};
  ::recv(socket.get(), status_line.data(), status_line.size(), MSG_WAITALL);
  return std::string_view{status_line.data(), status_line.size()}.ends_with(" 200");
}

}  // namespace

Nginx::Nginx(const NginxOptions& options) {
  dir_.write("nginx.conf", configuration(options));
  start();
}

void Nginx::start() {
  // What a killed one leaves behind.
  ::unlink(unix_path().c_str());
  dir_.write("nginx.pid", "");
  process_.emplace(std::vector<std::string>{program_path("nginx"), "-p", dir_.path(), "-c",
                                            dir_ / "nginx.conf"});
  // It writes this file once all its ports listen. A request would show in the log.
  process_->wait_until([this] { return !read_file(dir_ / "nginx.pid").empty(); });
}

void Nginx::restart(int signal) {
  process_->signal(signal);
  process_->wait();
  start();
}

std::string Nginx::configuration(const NginxOptions& options) const {
  const std::string locations =
      "location = /healthz { return 200 ok; }\n"
      "location = /protocol { return 200 $server_protocol; }\n" +
      options.server + '\n';
  std::ostringstream text;
  text << (options.master_process ? "user root;" : "master_process off;")
       << " daemon off; pid nginx.pid; error_log stderr;\n"
       << "events { worker_connections 1000; }\n"
       << "http {\naccess_log access.log;\n";
  for (const char* kind : {"client_body", "proxy", "fastcgi", "uwsgi", "scgi"}) {
    text << kind << "_temp_path " << kind << ";\n";
  }
  text << "ssl_protocols TLSv1.2 TLSv1.3;\n"
       << "ssl_certificate " << options.certificate.cert_file << ";\n"
       << "ssl_certificate_key " << options.certificate.key_file << ";\n"
       << options.http << "\nserver {\n"
       << "listen " << loopback(http_) << ";\n"
       << "listen " << loopback(https_) << " ssl;\n"
       << "listen " << loopback(h2_) << " ssl http2;\n"
       << "listen " << loopback(h2c_) << " http2;\n"
       << "listen unix:" << unix_path() << ";\n"
       << locations << "}\nserver {\n"
       << "listen " << loopback(mutual_tls_) << " ssl;\n"
       << "ssl_verify_client on;\n"
       << "ssl_client_certificate " << certificates().ca.cert_file << ";\n"
       << locations << "}\n}\n";
  return text.str();
}

Etcd::Etcd(EtcdSecurity security) : security_{security} { start(); }

void Etcd::start() {
  process_.emplace(command(security_));
  process_->wait_until([this] { return answers_ok(metrics_port(), "/readyz"); });
}

void Etcd::restart(int signal) {
  process_->signal(signal);
  process_->wait();
  start();
}

std::vector<std::string> Etcd::command(EtcdSecurity security) const {
  const std::string client =
      (security == EtcdSecurity::plain ? "http://" : "https://") + loopback(client_);
  const std::string peer = "http://" + loopback(peer_);
  std::vector<std::string> words{program_path("etcd"),
                                 "--data-dir=" + dir_ / "data",
                                 "--unsafe-no-fsync",
                                 "--heartbeat-interval=20",
                                 "--election-timeout=200",
                                 "--listen-client-urls=" + client,
                                 "--advertise-client-urls=" + client,
                                 "--listen-peer-urls=" + peer,
                                 "--initial-advertise-peer-urls=" + peer,
                                 "--initial-cluster=default=" + peer,
                                 "--listen-metrics-urls=http://" + loopback(metrics_)};
  if (security != EtcdSecurity::plain) {
    words.push_back("--cert-file=" + certificates().server.cert_file);
    words.push_back("--key-file=" + certificates().server.key_file);
  }
  if (security == EtcdSecurity::mutual_tls) {
    words.emplace_back("--client-cert-auth");
    words.push_back("--trusted-ca-file=" + certificates().ca.cert_file);
  }
  return words;
}

Redis::Redis(const std::string& extra)
    : process_{{program_path("redis-server"), dir_.write("redis.conf", extra + '\n'), "--bind",
                "127.0.0.1", "--port", std::to_string(port()), "--dir", dir_.path(), "--save",
                ""}} {
  process_.wait_until([this] { return static_cast<bool>(connect_socket("127.0.0.1", port())); });
}

}  // namespace support
