#include "support/server.hpp"

#include <openssl/ssl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <list>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "support/eventually.hpp"
#include "support/ports.hpp"

namespace support {
namespace {

int choose_protocol(SSL*, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offer, unsigned offer_size, void* preferences) {
  for (const std::string& name : *static_cast<const std::vector<std::string>*>(preferences)) {
    for (unsigned at = 0; at < offer_size; at += offer[at] + 1U) {
      *chosen = offer + at + 1;
      *chosen_size = offer[at];
      if (name == std::string{*chosen, *chosen + *chosen_size}) return SSL_TLSEXT_ERR_OK;
    }
  }
  return SSL_TLSEXT_ERR_NOACK;
}

// The context points into `tls`.
std::shared_ptr<SSL_CTX> server_context(ServerTls& tls) {
  std::shared_ptr<SSL_CTX> owner{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  SSL_CTX* context = owner.get();
  const auto& [cert_file, key_file] = tls.certificate;
  if (SSL_CTX_use_certificate_chain_file(context, cert_file.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1) {
    throw std::runtime_error{"cannot load " + cert_file};
  }
  if (!tls.client_ca_file.empty()) {
    SSL_CTX_load_verify_file(context, tls.client_ca_file.c_str());
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  }
  SSL_CTX_set_max_proto_version(context, tls.max_version);
  SSL_CTX_set_alpn_select_cb(context, choose_protocol, &tls.alpn);
  return owner;
}

// OpenSSL's writes raise SIGPIPE, and the process's own signals belong to the test.
void block_signals() {
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace

class Server::State {
 public:
  explicit State(ServerOptions options)
      : options_{std::move(options)},
        context_{options_.tls ? server_context(*options_.tls) : nullptr},
        listener_{bind_socket(options_.address, options_.port)} {
    if (!stop_ || ::listen(listener_.get(), SOMAXCONN) != 0) throw_errno("listen");
  }

  void start(Script script) {
    script_ = std::move(script);
    acceptor_ = std::thread{[this] { accept_until_stopped(); }};
  }

  void stop() {
    ::eventfd_write(stop_.get(), 1);
    acceptor_.join();
    if (options_.address.starts_with('/')) ::unlink(options_.address.c_str());
  }

  std::uint16_t port() const { return local_port(listener_); }

  std::atomic<int> accepted = 0;
  std::atomic<int> open = 0;
  std::mutex notes_mutex;
  std::vector<std::string> notes;

 private:
  void accept_until_stopped() {
    block_signals();
    std::list<std::future<void>> scripts;
    std::array<pollfd, 2> watched{{{stop_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}}};
    while (::poll(watched.data(), watched.size(), -1) < 0 || watched[0].revents == 0) {
      Descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
      if (!socket) {  // a test has used up the descriptors
        std::this_thread::sleep_for(std::chrono::milliseconds{5});
        continue;
      }
      scripts.remove_if([](const std::future<void>& script) {
        return script.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
      });
      ++open;
      scripts.push_back(std::async(std::launch::async, &State::serve, this,
                                   Connection{std::move(socket), stop_.get(), accepted++}));
    }
  }

  // noexcept, or the future would swallow a script's exception.
  void serve(Connection connection) noexcept {
    connection.use_for_tls(context_.get());
    if (!options_.tls || !options_.tls->at_once || connection.start_tls()) script_(connection);
    connection.close();
    --open;
  }

  ServerOptions options_;
  std::shared_ptr<SSL_CTX> context_;
  Descriptor listener_;
  Descriptor stop_{::eventfd(0, EFD_CLOEXEC)};
  Script script_;
  std::thread acceptor_;
};

Server::Server(Script script, const ServerOptions& options)
    : state_{std::make_unique<State>(options)} {
  state_->start(std::move(script));
}

Server::Server(std::string reply, const ServerOptions& options)
    : Server{[this, reply = std::move(reply)](Connection& connection) {
               record(connection.read_request());
               connection.send(reply);
             },
             options} {}

Server::~Server() { state_->stop(); }

std::uint16_t Server::port() const { return state_->port(); }

int Server::connections() const { return state_->accepted; }

int Server::open_connections() const { return state_->open; }

void Server::record(std::string note) {
  const std::scoped_lock lock{state_->notes_mutex};
  state_->notes.push_back(std::move(note));
}

std::vector<std::string> Server::recorded(std::size_t at_least) const {
  std::vector<std::string> notes;
  eventually([&] {
    const std::scoped_lock lock{state_->notes_mutex};
    notes = state_->notes;
    return notes.size() >= at_least;
  });
  return notes;
}

}  // namespace support
