#include "support/connection.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace support {

Connection::Connection(Descriptor socket, int stop, int index)
    : socket_{std::move(socket)}, stop_{stop}, index_{index} {
  // So that each send is a segment of its own.
  const int on = 1;
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool Connection::wait(short events) const {
  std::array<pollfd, 2> watched{{{stop_, POLLIN, 0}, {socket_.get(), events, 0}}};
  return ::poll(watched.data(), watched.size(), -1) > 0 && watched[0].revents == 0;
}

bool Connection::should_retry(long result, short events) {
  const int cause = result < 0 ? errno : 0;
  if (tls_) {
    const int error = SSL_get_error(tls_.get(), static_cast<int>(result));
    if (error == SSL_ERROR_WANT_READ) return wait(POLLIN);
    if (error == SSL_ERROR_WANT_WRITE) return wait(POLLOUT);
  } else if (cause == EAGAIN) {
    return wait(events);
  }
  if (cause == ECONNRESET) was_reset_ = true;
  return false;
}

bool Connection::fill() {
  std::array<char, 16'384> chunk{};
  while (socket_) {
    const long count = tls_ ? SSL_read(tls_.get(), chunk.data(), static_cast<int>(chunk.size()))
                            : ::recv(socket_.get(), chunk.data(), chunk.size(), 0);
    if (count > 0) {
      buffer_.append(chunk.data(), static_cast<std::size_t>(count));
      return true;
    }
    if (!should_retry(count, POLLIN)) break;
  }
  return false;
}

std::string Connection::take(std::size_t size) {
  std::string bytes = buffer_.substr(0, size);
  buffer_.erase(0, size);
  return bytes;
}

std::string Connection::read_some() {
  if (buffer_.empty()) fill();
  return take(buffer_.size());
}

std::string Connection::read(std::size_t size) {
  while (buffer_.size() < size && fill()) {
  }
  return take(size);
}

std::string Connection::read_until(std::string_view delimiter) {
  do {
    const std::size_t at = buffer_.find(delimiter);
    if (at != std::string::npos) return take(at + delimiter.size());
  } while (fill());
  return take(buffer_.size());
}

std::string Connection::read_request() {
  constexpr const char* field = "\r\ncontent-length:";
  const std::string head = read_until("\r\n\r\n");
  const char* length = ::strcasestr(head.c_str(), field);
  return head + read(length ? std::strtoul(length + std::strlen(field), nullptr, 10) : 0);
}

std::string Connection::read_all() { return read(std::string::npos); }

bool Connection::send(std::string_view bytes) {
  // Checking for the stop lets a script that sends for ever end with its server.
  while (!bytes.empty() && socket_ && pause({})) {
    const long count = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                            : ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (!should_retry(count, POLLOUT)) {
      break;
    }
  }
  return bytes.empty();
}

bool Connection::pause(std::chrono::milliseconds time) const {
  pollfd stop{.fd = stop_, .events = POLLIN, .revents = 0};
  return ::poll(&stop, 1, static_cast<int>(time.count())) == 0;
}

void Connection::hold() const {
  while (pause(std::chrono::hours{1})) {
  }
}

void Connection::shutdown_send() {
  if (tls_) SSL_shutdown(tls_.get());
  ::shutdown(socket_.get(), SHUT_WR);
}

void Connection::close() {
  if (!socket_) return;
  shutdown_send();
  // Closing with input unread would send a reset, and the peer could lose our last bytes.
  std::array<char, 4096> unread{};
  while (::recv(socket_.get(), unread.data(), unread.size(), 0) > 0 && pause({})) {
  }
  drop();
}

void Connection::drop() {
  tls_ = nullptr;
  socket_ = Descriptor{};
}

void Connection::reset() {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  drop();
}

bool Connection::start_tls() {
  tls_ = {SSL_new(tls_context_), SSL_free};
  SSL_set_fd(tls_.get(), socket_.get());
  for (;;) {
    const int result = SSL_accept(tls_.get());
    if (result == 1) return true;
    if (!should_retry(result, POLLIN)) break;
  }
  // Let the peer read our alert before the connection goes.
  tls_ = nullptr;
  shutdown_send();
  read_all();
  return false;
}

void Connection::renegotiate() {
  SSL_renegotiate(tls_.get());
  SSL_do_handshake(tls_.get());
}

std::string Connection::alpn() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  if (tls_) SSL_get0_alpn_selected(tls_.get(), &name, &size);
  return {name, name + size};
}

std::string Connection::server_name() const {
  const char* name = tls_ ? SSL_get_servername(tls_.get(), TLSEXT_NAMETYPE_host_name) : nullptr;
  return name ? name : "";
}

std::string Connection::client_name() const {
  const X509* peer = tls_ ? SSL_get0_peer_certificate(tls_.get()) : nullptr;
  if (peer == nullptr) return {};
  const X509_NAME* subject = X509_get_subject_name(peer);
  const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (index < 0) return {};
  const ASN1_STRING* name = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index));
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(name)),
          static_cast<std::size_t>(ASN1_STRING_length(name))};
}

}  // namespace support
