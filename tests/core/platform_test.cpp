// What each back end of detail/os must do, however it does it.

#include <sys/socket.h>

#include <atomic>
#include <csignal>
#include <thread>

#include <probekit/detail/os/connecting.hpp>
#include <probekit/detail/os/posix/socket.hpp>
#include <probekit/detail/os/processes.hpp>
#include <probekit/exec.hpp>
#include <probekit/namespaces.hpp>
#include <probekit/runner.hpp>
#include <probekit/tcp_socket.hpp>

#include "core/common.hpp"
#include "support/posix.hpp"
#include "support/resources.hpp"

TEST_CASE("no descriptor leaks into a child while another thread opens some", "[threads]") {
  std::atomic<bool> done{false};
  std::thread opener{[&done] {
    while (!done) {
      const support::Descriptor inheritable{::socket(AF_UNIX, SOCK_STREAM, 0)};
      std::this_thread::yield();
    }
  }};
  for (int i = 0; i < 20; ++i) {
    // The last is the one by which `ls` reads the folder.
    CHECK(pk::check(pk::Exec{.command = {"ls", "/dev/fd/"}}, ample).output == "0\n1\n2\n3\n");
  }
  done = true;
  opener.join();
}

TEST_CASE("a write to a closed connection raises no SIGPIPE") {
  pk::detail::Descriptor ours;
  pk::detail::Descriptor theirs;
  REQUIRE(pk::detail::open_socket_pair(ours, theirs) == 0);
  theirs.reset();
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  const auto sent = pk::detail::send_some(ours.get(), "x");
  const int error = errno;
  std::signal(SIGPIPE, before);
  CHECK(sent == -1);
  CHECK(error == EPIPE);
}

TEST_CASE("a command's exit is an event, and its stopping is not an exit") {
  const support::LeakCheck leaks;
  {
    asio::io_context io;
    int exits = 0;
    const auto send = pk::DefaultRunner{}.spawn(io.get_executor(), {.argv = {"sleep", "300"}},
                                                {.on_exit = [&exits](const pk::Exit& exit) {
                                                  CHECK(exit.signal == SIGKILL);
                                                  ++exits;
                                                }});
    io.poll();
    send(SIGSTOP);
    // Polling would run a handler every 10 ms.
    CHECK(io.run_for(100ms) == 0);
    send(SIGKILL);
    run_until(io, [&exits] { return exits == 1; });
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("an abstract socket is reached, or else refused by name") {
  const std::string name = "@probekit-test-" + std::to_string(::getpid());
  pk::Endpoint endpoint;
  pk::detail::Descriptor listener;
  REQUIRE(pk::detail::set_unix_path(endpoint, name));
  REQUIRE(pk::detail::open_socket(AF_UNIX, SOCK_STREAM, listener) == 0);
  const pk::TcpSocket probe{.socket = {.unix_path = name}};
  if (pk::detail::has_abstract_sockets) {
    REQUIRE(::bind(listener.get(), endpoint.data(), static_cast<socklen_t>(endpoint.size())) == 0);
    REQUIRE(pk::detail::start_listening(listener.get()) == 0);
    check_success(pk::check(probe, ample));
  } else {
    const pk::Result result = pk::check(probe, ample);
    check_verdict(result, pk::Status::unknown, pk::Reason::invalid_setup);
    CHECK_THAT(result.message, EndsWith("abstract sockets need Linux"));
  }
}

TEST_CASE("a process's namespaces are found, or else refused by name") {
  const auto namespaces = pk::Namespaces::of(::getpid());
  CHECK((namespaces ? "" : namespaces.error().message) ==
        (pk::detail::has_namespaces ? "" : "namespaces need Linux"));
}
