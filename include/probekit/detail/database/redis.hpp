#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/database/wording.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/substitution.hpp>

namespace probekit::detail::redis::inline PROBEKIT_ASIO_NAMESPACE {

/// More than is quoted, so that a secret is recognised even where the quotation ends.
inline constexpr std::size_t max_reply = 2 * database::max_words;

/// An array of bulk strings, in which no byte has a meaning.
inline std::string command(std::initializer_list<std::string_view> words) {
  std::string bytes = concat({"*", std::to_string(words.size()), "\r\n"});
  for (const std::string_view word : words) {
    bytes += concat({"$", std::to_string(word.size()), "\r\n", word, "\r\n"});
  }
  return bytes;
}

class Exchange;

struct Plan {
  database::Wording wording{};
  /// The AUTH command; empty for none.
  std::string login{};

  Exchange operator()() const;
};

/// The conversation of `Redis`: AUTH if there is a login, then PING.
class Exchange {
 public:
  explicit Exchange(const Plan& plan) noexcept : plan_(&plan) {}

  NetworkStep on_connected(const NetworkEvent& /*event*/) {
    return plan_->login.empty() ? ask(command({"PING"}), pong) : ask(plan_->login, ok);
  }

  /// The login lasts as long as the connection.
  NetworkStep on_reused(const NetworkEvent& /*event*/) {
    reply_.clear();
    return ask(command({"PING"}), pong);
  }

  NetworkStep on_data(const NetworkEvent& event) {
    append_capped(reply_, event.bytes, max_reply);
    if (reply_.starts_with('-')) return on_error();
    if (!awaited_.starts_with(reply_.substr(0, awaited_.size()))) {
      return plan_->wording.unexpected(reply_);
    }
    if (reply_.size() < awaited_.size()) return NetworkStep::read();
    if (awaited_ == pong) {
      return reply_ == pong ? NetworkStep::keep(Result::success())
                            : NetworkStep::finish(Result::success());
    }
    reply_.erase(0, ok.size());
    // Whatever came with the OK is judged too, so that it does not matter how bytes are split.
    NetworkStep ping = ask(command({"PING"}), pong);
    NetworkStep early = on_data({});
    // A PONG that comes before its PING leaves the two sides out of step.
    if (early.action == NetworkStep::Action::keep) early.action = NetworkStep::Action::finish;
    return early.action == NetworkStep::Action::read ? std::move(ping) : std::move(early);
  }

  NetworkStep on_closed(const NetworkEvent& event) const {
    if (awaited_.empty()) return NetworkStep::read();
    return plan_->wording.missing(awaited_ == ok ? "the answer to AUTH" : "PONG", event);
  }

  NetworkStep on_deadline(const NetworkEvent& event) const { return on_closed(event); }

 private:
  static constexpr std::string_view ok = "+OK\r\n";
  static constexpr std::string_view pong = "+PONG\r\n";

  NetworkStep ask(std::string request, std::string_view answer) {
    awaited_ = answer;
    return NetworkStep::send(std::move(request));
  }

  NetworkStep on_error() const {
    const std::size_t end = reply_.find_first_of("\r\n");
    // An OK that came with it has taken some of the room.
    if (end == std::string::npos && reply_.size() < max_reply - ok.size())
      return NetworkStep::read();
    const std::string_view line = std::string_view{reply_}.substr(0, end).substr(1);
    const std::string_view code = line.substr(0, line.find(' '));
    return NetworkStep::finish(
        Result::failure(Reason::not_serving, plan_->wording.said(code, line)));
  }

  const Plan* plan_;
  /// Empty until there is a connection.
  std::string_view awaited_;
  std::string reply_;
};

inline Exchange Plan::operator()() const { return Exchange{*this}; }

struct Protocol {
  std::string_view user;
  std::string_view password;

  int default_port() const noexcept { return 6379; }

  Expected<Plan, Result> prepare(const Setup& setup, const NetworkDestination& to) const {
    Plan plan{.wording = {.server = to.name, .protocol = "Redis"}};
    Substitution substitution{setup.target};
    const std::string name = plan.wording.expand(substitution, user);
    const std::string secret = substitution.value(password);
    if (const auto& error = substitution.error()) return *error;
    if (!secret.empty()) {
      plan.wording.secrets.push_back(secret);
      // The only form that servers before Redis 6 know.
      plan.login = command({"AUTH", secret});
    }
    if (!name.empty()) plan.login = command({"AUTH", name, secret});
    return plan;
  }
};

}  // namespace probekit::detail::redis::inline PROBEKIT_ASIO_NAMESPACE
