#pragma once

// The start of PostgreSQL's protocol 3.0, judged as libpq's PQping judges it.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/database/wording.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/substitution.hpp>

namespace probekit::detail::postgres::inline PROBEKIT_ASIO_NAMESPACE {

/// libpq's limits on a request for authentication, and on an error.
inline constexpr std::size_t max_request = 2'000;
inline constexpr std::size_t max_message = 30'000;

inline std::string int32(std::size_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U),
          static_cast<char>(value >> 8U), static_cast<char>(value)};
}

inline std::size_t read_int32(std::string_view bytes) {
  std::size_t value = 0;
  for (const char c : bytes.substr(0, 4)) value = value << 8U | static_cast<unsigned char>(c);
  return value;
}

inline std::string with_length(std::string_view body) {
  return concat({int32(body.size() + 4), body});
}

inline std::string startup_message(std::string_view user, std::string_view name) {
  constexpr std::string_view end{"\0", 1};
  return with_length(concat({int32(3U << 16U), "user", end, user, end, "database", end, name, end,
                             "application_name", end, "probekit", end, end}));
}

/// One field of an ErrorResponse; empty if it is not there.
inline std::string_view error_field(std::string_view fields, char type) {
  while (!fields.empty()) {
    const std::size_t end = fields.find('\0');
    if (end == 0 || end == std::string_view::npos) break;
    if (fields.front() == type) return fields.substr(1, end - 1);
    fields.remove_prefix(end + 1);
  }
  return {};
}

class Exchange;

struct Plan {
  database::Wording wording{};
  std::string startup{};
  TlsSlot tls{};

  Exchange operator()() const;
};

/// The conversation of `Postgres`.
class Exchange {
 public:
  explicit Exchange(const Plan& plan) noexcept : plan_(&plan) {}

  NetworkStep on_connected(const NetworkEvent& event) {
    constexpr std::size_t ssl_request = 1234U << 16U | 5679U;
    const bool asks = plan_->tls && !event.encrypted;
    state_ = asks ? State::asking_for_tls : State::starting;
    return NetworkStep::send(asks ? with_length(int32(ssl_request)) : plan_->startup);
  }

  NetworkStep on_data(const NetworkEvent& event) {
    if (state_ == State::asking_for_tls) return on_tls_answer(event.bytes);
    if (state_ == State::leaving) return NetworkStep::read();
    input_ += event.bytes;
    while (!input_.empty()) {
      if (!may_be_a_message()) return is_in() ? pass() : plan_->wording.unexpected(input_);
      if (input_.size() < header_size || input_.size() <= length()) break;
      const std::size_t size = length() + 1;
      NetworkStep step =
          on_message(input_[0], std::string_view{input_}.substr(0, size).substr(header_size));
      if (step.action != NetworkStep::Action::read) return step;
      input_.erase(0, size);
    }
    return NetworkStep::read();
  }

  NetworkStep on_sent(const NetworkEvent& /*event*/) const {
    return state_ == State::leaving ? pass() : NetworkStep::read();
  }

  NetworkStep on_closed(const NetworkEvent& event) const {
    if (state_ == State::dialling) return NetworkStep::read();
    if (is_in()) return pass();
    return plan_->wording.missing(state_ == State::starting ? "an answer" : "TLS", event);
  }

  NetworkStep on_deadline(const NetworkEvent& event) const { return on_closed(event); }

 private:
  enum class State : std::uint8_t { dialling, asking_for_tls, starting, logged_in, leaving };

  /// A type, and a length that counts itself.
  static constexpr std::size_t header_size = 5;

  static NetworkStep pass() { return NetworkStep::finish(Result::success()); }

  /// The verdict is then a pass. We stay only so that the server logs no broken connection.
  bool is_in() const noexcept { return state_ >= State::logged_in; }

  std::size_t length() const { return read_int32(std::string_view{input_}.substr(1)); }

  bool may_be_a_message() const {
    const char type = input_[0];
    if (!is_in() && type != 'R' && type != 'E') return false;
    if (input_.size() < header_size) return true;
    return length() >= (is_in() ? 4U : 8U) && length() <= (type == 'R' ? max_request : max_message);
  }

  /// Anything that follows an `S` is in clear text, so it must not pass for a part of the session.
  NetworkStep on_tls_answer(std::string_view answer) const {
    if (answer == "S") return NetworkStep::start_tls(plan_->tls);
    if (answer != "N") return plan_->wording.unexpected(answer);
    return NetworkStep::finish(
        target_fault(Reason::tls, {plan_->wording.server, " does not offer TLS"}));
  }

  NetworkStep on_message(char type, std::string_view body) {
    if (type == 'E') return on_error(body);
    if (type == 'R') {
      // It wants a password. Servers expect a client that has none to hang up, and log nothing.
      if (read_int32(body) != 0) return pass();
      state_ = State::logged_in;
    }
    if (type != 'Z') return NetworkStep::read();
    state_ = State::leaving;
    return NetworkStep::acknowledge('X' + with_length({}));
  }

  /// Any error but "cannot connect now" shows that the server is up, even "too many clients".
  NetworkStep on_error(std::string_view fields) const {
    const std::string_view code = error_field(fields, 'C');
    if (code.size() != 5) return is_in() ? pass() : plan_->wording.unexpected(input_);
    const std::string_view detail_text = error_field(fields, 'D');
    std::string words =
        plan_->wording.said(code, concat({error_field(fields, 'M'), detail_text.empty() ? "" : ". ",
                                          detail_text, " (SQLSTATE ", code, ")"}));
    if (is_in() || code != "57P03") return NetworkStep::finish(Result::success(std::move(words)));
    return NetworkStep::finish(Result::failure(Reason::not_serving, std::move(words)));
  }

  const Plan* plan_;
  State state_ = State::dialling;
  std::string input_;
};

inline Exchange Plan::operator()() const { return Exchange{*this}; }

struct Protocol {
  std::string_view user;
  std::string_view database_name;
  TlsSlot tls;

  int default_port() const noexcept { return 5432; }

  Expected<Plan, Result> prepare(const Setup& setup, const NetworkDestination& to) const {
    Plan plan{.wording = {.server = to.name, .protocol = "PostgreSQL"}, .tls = tls};
    Substitution substitution{setup.target};
    const std::string role = plan.wording.expand(substitution, user);
    const std::string name = plan.wording.expand(substitution, database_name);
    if (const auto& error = substitution.error()) return *error;
    if ((role + name).find('\0') != std::string::npos) {
      return no_verdict(Reason::invalid_setup, {"the user or the database has a NUL byte"});
    }
    // The server takes an empty database for the role's.
    plan.startup = startup_message(role.empty() ? "postgres" : std::string_view{role}, name);
    return plan;
  }
};

}  // namespace probekit::detail::postgres::inline PROBEKIT_ASIO_NAMESPACE
