#pragma once

// The conversation of `HttpGet`, from the first request through redirects to the verdict.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/conversation.hpp>
#include <probekit/detail/http/fresh_header.hpp>
#include <probekit/detail/http/plan.hpp>
#include <probekit/detail/http/punycode.hpp>
#include <probekit/detail/http/redirect.hpp>
#include <probekit/detail/http/reply.hpp>
#include <probekit/detail/http/reuse.hpp>
#include <probekit/detail/http/verdict.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

// How much of a redirect's body Go waits for before it moves on.
inline constexpr std::size_t max_drained_bytes = 2048;

class Exchange {
 public:
  // `plan` must outlive the exchange.
  explicit Exchange(const Plan& plan) : plan_{&plan} {}

  NetworkStep on_start(const NetworkEvent& /*event*/) {
    if (const auto read = read_fresh_headers(); !read) return NetworkStep::finish(read.error());
    return dial();
  }

  NetworkStep on_connected(const NetworkEvent& event) {
    if (event.may_keep) reuse_ = std::make_unique<Reuse>();
    if (event.alpn != "h2" && options().protocol != HttpProtocol::http2) return send_http1();
    if (redirect_state().current.url.secure() && event.alpn != "h2") {
      return give_up(Result::failure(Reason::protocol, "the server does not offer HTTP/2"));
    }
    return send_http2(std::make_shared<h2::Session>());
  }

  NetworkStep on_reused(const NetworkEvent& /*event*/) {
    if (const auto read = read_fresh_headers(); !read) return NetworkStep::finish(read.error());
    return send_again();
  }

  NetworkStep on_idle(const NetworkEvent& event) const { return reuse_->receive_idle(event.bytes); }

  NetworkStep on_data(const NetworkEvent& event) { return advance(reply_->receive(event.bytes)); }

  NetworkStep on_closed(const NetworkEvent& event) {
    event.fault ? reply_->fail(*event.fault) : reply_->end();
    return advance({});
  }

  NetworkStep on_deadline(const NetworkEvent& event) {
    if (event.fault && event.fault->status == Status::unknown) return on_closed(event);
    if (event.fault && is_lookup_fault(*event.fault)) return give_up(*event.fault);
    const bool in_body = reply_->has_head() && !is_moving();
    Result timeout = Result::failure(
        Reason::timeout, in_body ? "context deadline exceeded (Client.Timeout or context "
                                   "cancellation while reading body)"
                                 : "context deadline exceeded (Client.Timeout exceeded while "
                                   "awaiting headers)");
    if (!in_body) return give_up(std::move(timeout));
    reply_->fail(std::move(timeout));
    return conclude();
  }

 private:
  // What only fresh headers, HTTP/2 and second requests need: a plain attempt never makes one.
  struct RedirectState {
    Request first{};
    Request current{};
    std::optional<Request> next{};
    std::optional<Result> before_fallback{};
    int redirects = 0;
    bool resent = false;
  };

  [[nodiscard]] const Options& options() const { return plan_->options(); }
  [[nodiscard]] bool is_moving() const { return redirect_state_ && redirect_state_->next; }

  RedirectState& redirect_state() {
    if (!redirect_state_) {
      redirect_state_ = std::make_unique<RedirectState>();
      redirect_state_->first = redirect_state_->current = plan_->first_request();
    }
    return *redirect_state_;
  }

  Expected<void, Result> read_fresh_headers() {
    for (const FreshHeader& header : options().fresh_headers) {
      const auto field = read_fresh_header(header);
      if (!field) return field.error();
      RedirectState& state = redirect_state();
      state.first.fields.push_back(*field);
      state.current = state.first;
    }
    return {};
  }

  // The protocols to offer in a TLS handshake.
  [[nodiscard]] std::string_view alpn() const {
    if (options().protocol == HttpProtocol::http2) return "h2";
    if (options().protocol == HttpProtocol::http1 || plan_->is_hook()) return {};
    return asks_for_websocket(plan_->fields) ? std::string_view{} : "h2,http/1.1";
  }

  void await_reply() {
    reply_.emplace(options());
    head_handled_ = false;
  }

  NetworkStep dial() {
    await_reply();
    reuse_.reset();
    if (!redirect_state_) return NetworkStep::dial({}, alpn());
    const Url& url = redirect_state_->current.url;
    return NetworkStep::dial(NetworkDestination{.host = to_ascii_name(url.hostname()),
                                                .port = url.port().value_or(0),
                                                .tls = url.secure() ? plan_->tls : TlsSlot{},
                                                .name = options().may_quote() ? "" : withheld},
                             alpn());
  }

  // Whether the request is the same in every attempt, so that its spelling can be kept.
  [[nodiscard]] bool is_plans_own() const {
    return options().fresh_headers.empty() && (!redirect_state_ || redirect_state_->redirects == 0);
  }

  NetworkStep send_http1() {
    if (!reuse_) {
      return NetworkStep::send(redirect_state_ ? write_http1(redirect_state_->current)
                                               : plan_->bytes);
    }
    if (is_plans_own() && !reuse_->bytes.empty()) return NetworkStep::send(reuse_->bytes);
    const Request& request = redirect_state().current;
    reuse_->asked_to_close = request.asks_to_close();
    NetworkStep step = NetworkStep::send(write_http1(request, true));
    if (is_plans_own()) reuse_->bytes = step.bytes;
    return step;
  }

  NetworkStep send_http2(std::shared_ptr<h2::Session> session) {
    if (reuse_ && is_plans_own() && !reuse_->headers.empty()) {
      return advance(reply_->start_http2(std::move(session), reuse_->headers, options().body));
    }
    const Request& request = redirect_state().current;
    if (const auto fit = check_for_http2(request); !fit) {
      return give_up(Result::failure(Reason::protocol, fit.error().message));
    }
    const std::vector<Header> headers = http2_headers(request);
    if (reuse_) {
      reuse_->http2 = session;
      reuse_->asked_to_close = request.asks_to_close();
      if (is_plans_own()) reuse_->headers = headers;
    }
    return advance(reply_->start_http2(std::move(session), headers, request.body));
  }

  // Sends the next request on the connection that the last reply came on.
  NetworkStep send_again() {
    await_reply();
    NetworkStep step = reuse_->http2 ? send_http2(reuse_->http2) : send_http1();
    step.awaited = true;
    return step;
  }

  // `output` is what HTTP/2 has to send, if the reply is not over.
  NetworkStep advance(std::string_view output) {
    const auto go_on = [output] {
      return output.empty() ? NetworkStep::read() : NetworkStep::acknowledge(std::string{output});
    };
    if (was_closed_while_idle()) return dial();
    if (!reply_->has_head()) return reply_->progress() == Progress::failed ? recover() : go_on();
    if (!std::exchange(head_handled_, true)) {
      if (const auto read = read_location(); !read) {
        return give_up(Result::failure(Reason::redirect, read.error().message));
      }
    }
    if (awaits_body()) return go_on();
    return is_moving() ? follow() : conclude();
  }

  // Some servers say 408 as they close an idle connection.
  [[nodiscard]] bool was_closed_while_idle() const {
    return reuse_ && reuse_->used && (reply_->never_began() || reply_->head().status == 408);
  }

  [[nodiscard]] bool awaits_body() const {
    if (reply_->progress() != Progress::more) return false;
    const std::uint64_t declared = reply_->head().content_length.value_or(0);
    if (is_moving()) {
      return declared <= max_drained_bytes && reply_->body().size() < max_drained_bytes;
    }
    return plan_->role != RequestRole::hook || (declared <= max_output_size && !is_false_gzip());
  }

  // Go gives up on such a body once it has the ten bytes that should be gzip's header.
  [[nodiscard]] bool is_false_gzip() const {
    const std::string& body = reply_->body();
    return reply_->compressed() && body.size() >= 10 && !body.starts_with("\x1f\x8b");
  }

  // Settles whether this reply is the last. If not, it makes the next request.
  Expected<void> read_location() {
    const int status = reply_->head().status;
    const RedirectOptions& policy = options().redirects;
    if (!is_redirect(status) || reply_->location().empty() || policy.follow == Follow::never) {
      return {};
    }
    const auto location = parse_url(reply_->location());
    if (!location) return Error{"failed to parse Location header: " + location.error().message};
    RedirectState& state = redirect_state();
    Request next =
        redirected(state.current, status, *location, state.first.url, policy.credentials);
    if (may_follow(policy, state.first.url, next.url)) state.next = std::move(next);
    return {};
  }

  NetworkStep follow() {
    RedirectState& state = *redirect_state_;
    const bool stays =
        reuse_ && state.next &&
        is_in_scope(CredentialScope::same_origin, state.current.url, state.next->url);
    if (state.next) state.current = std::move(*state.next);
    state.next.reset();
    const Url& url = state.current.url;
    const auto stop = [this](std::string why) {
      return give_up(Result::failure(Reason::redirect, std::move(why)));
    };
    if (++state.redirects > options().redirects.limit) {
      return stop("stopped after " + std::to_string(state.redirects) + " redirects");
    }
    if (url.scheme != "http" && url.scheme != "https") return stop("unsupported protocol scheme");
    if (plan_->insists_on_tls && !url.secure()) return stop("refusing a redirect out of TLS");
    if (url.hostname().empty()) return stop("no Host in request URL");
    if (!url.port()) return stop("invalid port");
    const auto owed = stays ? reuse_->settle(reply_) : std::nullopt;
    if (!owed) return dial();
    NetworkStep step = send_again();
    step.bytes.insert(0, *owed);
    return step;
  }

  // After a fault before the head, the kubelet has two reasons to send again.
  NetworkStep recover() {
    Result fault = reply_->fault();
    if (reply_->refused() && !std::exchange(redirect_state().resent, true)) return dial();
    if (fault.reason != Reason::plaintext_reply || !plan_->is_hook() || plan_->insists_on_tls ||
        redirect_state().before_fallback) {
      return give_up(std::move(fault));
    }
    RedirectState& state = redirect_state();
    state.before_fallback = with_prefix(std::move(fault));
    state.current = state.first = in_clear_text(std::move(state.first));
    state.redirects = 0;
    return dial();
  }

  [[nodiscard]] Result with_prefix(Result fault) const {
    fault.message.insert(
        0, plan_->error_prefix(redirect_state_ ? redirect_state_->current.url.text() : plan_->url));
    return fault;
  }

  // If the fallback fails too, the first error stands, unless the trouble is our own.
  NetworkStep give_up(Result fault) {
    const bool first_stands =
        redirect_state_ && redirect_state_->before_fallback && fault.status != Status::unknown;
    return NetworkStep::finish(first_stands ? *redirect_state_->before_fallback
                                            : with_prefix(std::move(fault)));
  }

  NetworkStep conclude() {
    Result result = judge(*plan_, *reply_);
    if (result && redirect_state_ && redirect_state_->before_fallback) {
      result.message =
          "request to HTTPS lifecycle hook got HTTP response, retry with HTTP succeeded";
    }
    auto owed = reuse_ ? reuse_->settle(reply_) : std::nullopt;
    if (!owed) return NetworkStep::finish(std::move(result));
    redirect_state_.reset();
    return NetworkStep::keep(std::move(result), std::move(*owed));
  }

  const Plan* plan_;
  std::unique_ptr<RedirectState> redirect_state_;
  // Null unless the connection may be kept.
  std::unique_ptr<Reuse> reuse_;
  std::optional<Reply> reply_;
  bool head_handled_ = false;
};

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
