// A thread may still be probing when the program exits, so the library must destroy nothing then.
// Exit handlers and statics' destructors run in reverse order of registration: two handlers
// enclose whatever the first probe sets up.

#include <openssl/ssl.h>

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include <probekit/http_get.hpp>
#include <probekit/prober.hpp>

#include "support/operator_new.hpp"
#include "support/ports.hpp"

namespace {

namespace pk = probekit;

std::size_t in_use_at_exit = 0;

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::_Exit(EXIT_FAILURE);
}

void probe() {
  const support::RefusingPort closed;
  const pk::HttpGet get{.host = "127.0.0.1", .port = closed.port(), .scheme = pk::Scheme::https};
  require(pk::check(get, {}, std::chrono::seconds{30}).reason == pk::Reason::refused,
          "the probe was not refused");
}

void before_statics() { in_use_at_exit = support::heap::bytes_in_use(); }

void after_statics() {
  require(support::heap::bytes_in_use() == in_use_at_exit, "a static freed memory at exit");
  std::thread{probe}.join();
}

}  // namespace

int main() {
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  require(std::atexit(after_statics) == 0, "atexit failed");
  std::thread{probe}.join();
  require(std::atexit(before_statics) == 0, "atexit failed");
}
