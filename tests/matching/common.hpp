#pragma once

#include <chrono>
#include <string>
#include <utility>

#include <probekit/handlers.hpp>
#include <probekit/http_get.hpp>

#include "support/catch.hpp"
#include "support/server.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

/// A deadline for attempts that should end by themselves, even on a loaded machine.
inline constexpr pk::Duration ample = 20s;

inline std::string ok_reply(const std::string& body, const std::string& headers = {}) {
  return "HTTP/1.1 200 OK\r\n" + headers + "Content-Length: " + std::to_string(body.size()) +
         "\r\n\r\n" + body;
}

/// One attempt against a server that sends `reply`.
inline pk::Result ask(std::string reply, pk::HttpGet get) {
  const support::Server server{std::move(reply)};
  get.port = server.port();
  return pk::check(get, ample);
}

/// `passes`, or the message of a mismatch.
inline std::string verdict(const pk::Result& result) {
  if (result) return "passes";
  const bool is_mismatch =
      result.status == pk::Status::failure && result.reason == pk::Reason::mismatch;
  return is_mismatch ? result.message : "no mismatch: " + to_string(result);
}

inline std::string verdict(const std::string& body, pk::Match match) {
  return verdict(ask(ok_reply(body), {.expect_body = std::move(match)}));
}
