// A service for the suite to test: `draining_service PORT`. A request for /begin starts a job, and
// one for /end finishes it. After SIGTERM, /readyz answers 503, and it exits when no job is left.

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace {

volatile std::sig_atomic_t draining = 0;

int listen_on(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
  const bool listening =
      listener >= 0 &&
      ::bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
      ::listen(listener, SOMAXCONN) == 0;
  return listening ? listener : -1;
}

/// Answers one request, and gives the change in the number of jobs.
int serve(int client) {
  std::array<char, 4096> buffer{};
  const ssize_t size = ::recv(client, buffer.data(), buffer.size(), 0);
  const std::string_view request{buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
  const bool unready = draining != 0 && request.starts_with("GET /readyz ");
  const std::string_view reply =
      unready ? "HTTP/1.0 503 Draining\r\n\r\n" : "HTTP/1.0 200 OK\r\n\r\n";
  ::send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  ::close(client);
  if (request.starts_with("GET /begin ")) return 1;
  return request.starts_with("GET /end ") ? -1 : 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: draining_service PORT\n", stderr);
    return 2;
  }
  std::signal(SIGTERM, [](int) { draining = 1; });
  pollfd listener{.fd = listen_on(static_cast<std::uint16_t>(std::stoi(argv[1]))),
                  .events = POLLIN,
                  .revents = 0};
  if (listener.fd < 0) {
    std::perror("cannot listen");
    return 1;
  }
  for (int jobs = 0; draining == 0 || jobs > 0;) {
    const int client = ::poll(&listener, 1, 50) == 1 ? ::accept(listener.fd, nullptr, nullptr) : -1;
    if (client >= 0) jobs += serve(client);
  }
}
