#pragma once

// What the targets for the databases' conversations share.

#include <cstddef>
#include <cstdlib>
#include <string_view>

#include <probekit/conversation.hpp>

namespace fuzz {

namespace pk = probekit;

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// The result when a server sends `input` in pieces of `piece` bytes, then closes.
template <class Plan>
pk::Result converse(const Plan& plan, std::string_view input, std::size_t piece) {
  auto exchange = plan();
  pk::NetworkStep step = exchange.on_connected({});
  for (std::size_t at = 0; at < input.size(); at += piece) {
    step = exchange.on_data({.bytes = input.substr(at, piece)});
    if (step.result.status != pk::Status::unknown) return step.result;
  }
  step = exchange.on_closed({});
  require(step.action == pk::NetworkStep::Action::finish);
  return step.result;
}

/// There is a verdict, it does not depend on how the bytes are split, and its message is short.
template <class Plan>
pk::Result check_conversation(const Plan& plan, std::string_view input) {
  pk::Result whole = converse(plan, input, input.size());
  const pk::Result split = converse(plan, input, 1);
  require(whole.status == split.status && whole.reason == split.reason);
  require(whole.status != pk::Status::unknown);
  require(whole.message.size() < 1'024);
  return whole;
}

}  // namespace fuzz
