#pragma once

// Plays replies to an exchange, with no socket.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/http/exchange.hpp>
#include <probekit/detail/http/make_plan.hpp>

#include "support/catch.hpp"

namespace http_test {

namespace pk = probekit;
namespace http = pk::detail::http;
using pk::Reason;
using pk::Status;

enum class Then : std::uint8_t { close, stall };

struct Script {
  http::Settings settings{};
  pk::Target target{};
  http::RequestRole role = http::RequestRole::probe;
  std::vector<std::string> replies{};  // one for each connection; the last repeats
  Then then = Then::close;
  std::size_t piece = std::string::npos;  // bytes that arrive together
};

struct Dialogue {
  pk::Result result{};
  std::vector<std::string> requests{};
};

inline std::string reply(int status, const std::string& headers = {},
                         const std::string& body = {}) {
  return "HTTP/1.1 " + std::to_string(status) + " X\r\n" + headers +
         "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

inline std::string redirect(const std::string& location, int status = 302) {
  return reply(status, "Location: " + location + "\r\n");
}

// The server is "app", on port 81.
inline Dialogue play(const Script& script) {
  const std::string host = script.settings.host.empty() ? "app" : script.settings.host;
  const auto plan = http::make_plan(script.settings, script.target, {host, 81}, script.role);
  if (!plan) return {plan.error()};
  Dialogue dialogue;
  http::Exchange exchange{*plan};
  using enum pk::NetworkStep::Action;
  pk::NetworkStep step = exchange.on_start({});
  while (step.action == dial) {
    const std::size_t turn = dialogue.requests.size();
    const std::string answer = script.replies.empty()
                                   ? reply(200)
                                   : script.replies[std::min(turn, script.replies.size() - 1)];
    step = exchange.on_connected({});
    dialogue.requests.push_back(step.bytes);
    const auto waits = [&step] { return step.action == send || step.action == read; };
    for (std::string_view rest = answer; waits() && !rest.empty();) {
      const std::string_view piece = rest.substr(0, script.piece);
      rest.remove_prefix(piece.size());
      step = exchange.on_data({.bytes = piece});
    }
    if (!waits()) continue;
    step = script.then == Then::stall ? exchange.on_deadline({}) : exchange.on_closed({});
  }
  dialogue.result = step.result;
  return dialogue;
}

inline std::string target_of(const std::string& request) {
  const std::size_t start = request.find(' ') + 1;
  return request.substr(start, request.find(" HTTP/1.1\r\n") - start);
}

// The values of a header, each followed by a semicolon.
inline std::string values_of(const std::string& request, const std::string& name) {
  const std::string lead = "\r\n" + name + ": ";
  std::string values;
  for (auto at = request.find(lead); at != std::string::npos; at = request.find(lead, at)) {
    at += lead.size();
    values += request.substr(at, request.find('\r', at) - at) + ';';
  }
  return values;
}

inline void check_verdict(const pk::Result& result, Status status, Reason reason = Reason::none) {
  INFO(result);
  CHECK(result.status == status);
  CHECK(result.reason == reason);
}

}  // namespace http_test
