#pragma once

// One call of the health service: bytes in, bytes out. It judges replies as grpc-go does.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/grpc/message.hpp>
#include <probekit/detail/grpc/request.hpp>
#include <probekit/detail/grpc/status.hpp>
#include <probekit/detail/h2/client.hpp>
#include <probekit/detail/tls/base64.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::grpc {

/// The reply's message. grpc-go's limit.
inline constexpr std::size_t max_message_size = std::size_t{4} << 20U;

/// What a RST_STREAM stands for.
constexpr Code code_of_reset(std::uint32_t error) {
  switch (error) {
    case NGHTTP2_REFUSED_STREAM:
      return Code::unavailable;
    case NGHTTP2_CANCEL:
      return Code::cancelled;
    case NGHTTP2_ENHANCE_YOUR_CALM:
    case NGHTTP2_FLOW_CONTROL_ERROR:
      return Code::resource_exhausted;
    case NGHTTP2_INADEQUATE_SECURITY:
      return Code::permission_denied;
    default:
      return error <= NGHTTP2_HTTP_1_1_REQUIRED ? Code::internal : Code::unknown;
  }
}

constexpr bool is_grpc_content_type(std::string_view type) {
  constexpr std::string_view base = "application/grpc";
  if (!type.starts_with(base)) return false;
  return type == base || type[base.size()] == '+' || type[base.size()] == ';';
}

/// `Check` has one reply. `Watch` has one now, and another for each change.
enum class Method : std::uint8_t { check, watch };

class Call final : private h2::Listener {
 public:
  explicit Call(std::shared_ptr<h2::Session> session = std::make_shared<h2::Session>(),
                Method method = Method::check)
      : client_(*this, std::move(session)), method_(method) {}

  /// Returns all that is to be sent, for one write. `request` must outlive the call.
  [[nodiscard]] std::string_view start(const Request& request, Duration time_left) {
    constexpr std::size_t own_fields = 8;
    std::vector<h2::Field> fields;
    fields.reserve(own_fields + request.metadata.size());
    fields = {{":method", "POST"},
              {":scheme", request.secure ? "https" : "http"},
              {":path", method_ == Method::check ? "/grpc.health.v1.Health/Check"
                                                 : "/grpc.health.v1.Health/Watch"},
              {":authority", request.authority},
              {"content-type", "application/grpc"},
              {"te", "trailers"}};
    const std::string timeout = encode_timeout(time_left);
    if (time_left != no_deadline) fields.push_back({"grpc-timeout", timeout, true});
    if (std::ranges::count(request.metadata, "user-agent", &Header::name) == 0) {
      fields.push_back({"user-agent", default_user_agent});
    }
    for (const auto& [name, value] : request.metadata) fields.push_back({name, value});
    return settle(client_.start(fields, request.body));
  }

  /// Takes bytes from the server and returns bytes for it, valid until the next call.
  [[nodiscard]] std::string_view receive(std::string_view bytes) {
    return outcome_ ? std::string_view{} : settle(client_.receive(bytes));
  }

  /// The connection has ended.
  void closed(Reason reason, std::string_view cause) {
    std::string description = "error reading from server: " + std::string{cause};
    if (const std::string& goaway = client_.session().goaway(); !goaway.empty()) {
      description += ", after " + goaway;
    }
    fail(Code::unavailable, reason, std::move(description));
  }

  /// Set once the call is over.
  const std::optional<Outcome>& outcome() const { return outcome_; }

  /// Until this is true, grpc-go would still be dialling, and would not have sent the request.
  bool connected() const { return client_.session().settings_seen(); }

  /// The server turned the request away untouched, so it may be sent again.
  bool unprocessed() const { return client_.state() == h2::State::refused && !answered_; }

  /// Whether any of the reply has come.
  bool answered() const { return answered_; }

  /// Whether more may come. The session may have been given its bytes by another call.
  bool is_open() const { return !outcome_ && client_.state() == h2::State::open; }

  /// For `Watch`: the latest status that has come since this was last asked.
  std::optional<std::int32_t> take_health() { return std::exchange(health_, std::nullopt); }

 private:
  void fail(Code code, Reason reason, std::string description) {
    if (!outcome_) outcome_ = Outcome{code, reason, std::move(description)};
  }

  void violation(std::string description) {
    fail(Code::internal, Reason::protocol, std::move(description));
  }

  std::string_view settle(std::string_view output) {
    if (outcome_) return {};
    switch (client_.state()) {
      case h2::State::open:
        return output;
      case h2::State::complete:
        if (http_status_ != 200) reject_http_status();
        violation("server closed the stream without sending trailers");
        break;
      case h2::State::refused:
        fail(Code::unavailable, Reason::connection_lost, client_.cause());
        break;
      case h2::State::reset:
        fail(code_of_reset(client_.reset_code()), Reason::connection_lost, client_.cause());
        break;
      case h2::State::malformed:
        violation(client_.cause());
        break;
      case h2::State::broken:
        fail(Code::unavailable, Reason::protocol, client_.cause());
        break;
      case h2::State::no_memory:
        fail(Code::resource_exhausted, Reason::out_of_resources, client_.cause());
        break;
    }
    return {};
  }

  void on_header(std::string_view name, std::string_view value) override {
    if (name == "content-type") {
      is_grpc_ = is_grpc_ || is_grpc_content_type(value);
      if (!is_grpc_) content_type_ = value.substr(0, max_quoted_size);
    } else if (name == "grpc-encoding") {
      encoding_ = value.substr(0, max_quoted_size);
    } else {
      on_trailer(name, value);
    }
  }

  void on_head(int status, h2::Stream stream) override {
    answered_ = true;
    http_status_ = status;
    if (!is_grpc_) return reject_http_status();
    if (stream == h2::Stream::ends) return on_trailers_end();
    if (!metadata_error_.empty()) return violation(metadata_error_);
    // Only the last section's status counts.
    code_.reset();
    description_.clear();
  }

  void reject_http_status() {
    std::string description =
        "unexpected HTTP status code received from server: " + std::to_string(http_status_);
    if (const auto text = http_status_text(http_status_); !text.empty()) {
      description.append(" (").append(text).append(")");
    }
    if (!is_grpc_) {
      description += content_type_
                         ? "; transport: received unexpected content-type " + quote(*content_type_)
                         : "; malformed header: missing HTTP content-type";
    }
    fail(code_of_http_status(http_status_), Reason::protocol, std::move(description));
  }

  void on_data(std::string_view bytes) override {
    while (!bytes.empty() && !outcome_) {
      const std::size_t taken = (std::min)(bytes.size(), wanted() - frame_.size());
      frame_ += bytes.substr(0, taken);
      bytes.remove_prefix(taken);
      if (wanted() - prefix_size > max_message_size) return reject_size();
      if (frame_.size() == wanted()) take_message();
    }
  }

  /// How much of the current message, prefix included, is known to be needed.
  std::size_t wanted() const {
    return prefix_size + (frame_.size() < prefix_size ? 0 : declared_size(frame_));
  }

  void reject_size() {
    fail(Code::resource_exhausted, Reason::protocol,
         "grpc: received message larger than max (" + std::to_string(declared_size(frame_)) +
             " vs. " + std::to_string(max_message_size) + ")");
  }

  void take_message() {
    const std::string frame = std::exchange(frame_, {});
    const auto format = static_cast<unsigned char>(frame.front());
    if (format != 0) return violation(format_error(format));
    if (health_ && method_ == Method::check) {
      return violation("cardinality violation: received a second response message");
    }
    health_ = decode_response(std::string_view{frame}.substr(prefix_size));
    if (!health_) {
      violation(
          "grpc: failed to unmarshal the received message: "
          "proto: cannot parse invalid wire-format data");
    }
  }

  std::string format_error(unsigned format) const {
    if (format != 1) return "grpc: received unexpected payload format " + std::to_string(format);
    if (encoding_.empty() || encoding_ == "identity") {
      return "grpc: compressed flag set with identity or empty encoding";
    }
    return "grpc: Decompressor is not installed for grpc-encoding " + quote(encoding_);
  }

  void on_trailer(std::string_view name, std::string_view value) override {
    if (name == "grpc-status") {
      take_code(value);
    } else if (name == "grpc-message") {
      description_ = decode_description(value);
    } else if (name.ends_with("-bin") && !is_base64(value)) {
      metadata_error_ = "transport: malformed " + std::string{name.substr(0, max_quoted_size)} +
                        ": illegal base64 data";
    }
  }

  void take_code(std::string_view text) {
    const bool plus = text.size() > 1 && text[0] == '+' && is_digit(text[1]);
    const auto number = parse_number<std::int32_t>(text.substr(plus ? 1 : 0));
    if (number) {
      code_ = static_cast<Code>(*number);
    } else {
      violation("transport: malformed grpc-status: " + quote(text.substr(0, max_quoted_size)));
    }
  }

  void on_trailers_end() override {
    if (!metadata_error_.empty()) return violation(metadata_error_);
    if (!frame_.empty()) return violation("unexpected EOF");
    // The HTTP status counts only where there is no grpc-status.
    if (!code_ && http_status_ != 200) return reject_http_status();
    if (const Code code = code_.value_or(Code::unknown); code != Code::ok) {
      const Reason reason = code == Code::deadline_exceeded ? Reason::timeout : Reason::bad_status;
      return fail(code, reason, std::move(description_));
    }
    if (!health_) return violation("cardinality violation: received no response message");
    if (!outcome_) outcome_ = Outcome{.health = *health_};
  }

  static constexpr std::size_t max_quoted_size = 256;

  h2::Client client_;
  Method method_;
  std::optional<Outcome> outcome_;
  std::optional<std::string> content_type_;
  std::string encoding_;
  std::string metadata_error_;
  std::string description_;
  std::string frame_;
  std::optional<std::int32_t> health_;
  std::optional<Code> code_;
  int http_status_ = 0;
  bool is_grpc_ = false;
  bool answered_ = false;
};

}  // namespace probekit::detail::grpc
