#pragma once

// One reply, over either protocol: bytes in; the status, the few headers that matter and the
// front of the body out.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/h2/client.hpp>
#include <probekit/detail/http/body_reader.hpp>
#include <probekit/detail/http/head_reader.hpp>
#include <probekit/detail/http/plan.hpp>
#include <probekit/detail/http/redirect.hpp>
#include <probekit/header.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

class Reply final : HeaderSink, h2::Listener {
 public:
  // `options` must outlive the reply.
  explicit Reply(const Options& options)
      : options_{&options}, expected_headers_(options.expect_headers.size()) {}
  Reply(const Reply&) = delete;
  Reply(Reply&&) = delete;
  Reply& operator=(const Reply&) = delete;
  Reply& operator=(Reply&&) = delete;
  ~Reply() = default;

  // Switches to HTTP/2, and returns the bytes to send.
  std::string_view start_http2(std::shared_ptr<h2::Session> session,
                               const std::vector<Header>& headers, std::string_view body) {
    std::vector<h2::Field> fields;
    fields.reserve(headers.size());
    for (const auto& [name, value] : headers) fields.push_back({name, value});
    http2_ = std::make_unique<h2::Client>(static_cast<h2::Listener&>(*this), std::move(session));
    const std::string_view output = http2_->start(fields, body);
    read_http2_state();
    return output;
  }

  // Returns bytes to send, which only HTTP/2 has; valid until the next call.
  std::string_view receive(std::string_view bytes) {
    if (progress_ != Progress::more) return {};
    const std::string_view output = http2_ ? http2_->receive(bytes) : std::string_view{};
    http2_ ? read_http2_state() : read_http1(bytes);
    stop_at_limit();
    return output;
  }

  // The server has closed the connection in good order.
  void end() {
    if (progress_ != Progress::more) return;
    if (body_reader_ && body_reader_->finish()) {
      end_body();
    } else if (http2_ && !http2_->session().goaway().empty()) {
      fail(Result::failure(Reason::connection_lost, http2_->session().goaway()));
    } else {
      fail(Result::failure(Reason::connection_lost, begun_ || http2_ ? "unexpected EOF" : "EOF"));
    }
  }

  // The first ending stands.
  void fail(Result fault) {
    if (progress_ != Progress::more) return;
    fault_ = std::make_unique<Result>(std::move(fault));
    progress_ = Progress::failed;
  }

  // Done means that the body has ended, or has reached `Options::max_body_size`.
  [[nodiscard]] Progress progress() const { return progress_; }
  // Only once it has failed.
  [[nodiscard]] const Result& fault() const { return *fault_; }
  // Whether an HTTP/2 server said that it did not act on the request.
  [[nodiscard]] bool refused() const { return http2_ && http2_->state() == h2::State::refused; }
  // Whether the connection or the stream was lost before any of the reply came.
  [[nodiscard]] bool never_began() const {
    return !begun_ && !has_head_ && fault_ && fault_->reason == Reason::connection_lost;
  }
  // Whether all of it has been read and nothing else, so that another request may follow.
  [[nodiscard]] bool ended_cleanly() const {
    if (progress_ != Progress::done) return false;
    if (http2_) return http2_->state() == h2::State::complete;
    return head_.persistent && !surplus_ && (!body_reader_ || body_reader_->is_whole());
  }

  [[nodiscard]] bool has_head() const { return has_head_; }
  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] std::string_view location() const { return location_ ? *location_ : none; }
  [[nodiscard]] bool compressed() const { return compressed_; }
  // Whether the body is anything but its plain text.
  [[nodiscard]] bool encoded() const { return encoded_ || body_.starts_with("\x1f\x8b"); }
  [[nodiscard]] TextExtent extent() const {
    if (body_ended_ && !overflowed_) return TextExtent::whole;
    return body_.size() == limit() ? TextExtent::cut : TextExtent::unfinished;
  }
  [[nodiscard]] bool asked_for_head_only() const { return options_->method == "HEAD"; }
  // The values of `Options::expect_headers`, in their order.
  [[nodiscard]] std::span<const std::optional<std::string>> expected_headers() const {
    return expected_headers_;
  }
  [[nodiscard]] const std::string& body() const { return body_; }
  std::string take_body() { return std::move(body_); }

 private:
  static constexpr std::string_view none{};

  [[nodiscard]] std::size_t limit() const { return options_->max_body_size; }

  void end_body() {
    body_ended_ = true;
    progress_ = Progress::done;
  }

  // One byte past the limit is taken, if it is there, to tell a cut body from one that just fits.
  // The kubelet stops at the limit whatever follows, so that byte is awaited only if a match
  // depends on it.
  void stop_at_limit() {
    if (body_.size() < limit()) return;
    overflowed_ = body_.size() > limit();
    body_.resize(limit());
    if (head_.content_length.value_or(limit()) < limit()) return;  // It has failed for that.
    const auto is_settled = [this] {
      const TargetText start{body_, TextExtent::cut};
      return proves(options_->expect_body, {.input = start}) ||
             !options_->expect_body.matches(body_);
    };
    if (progress_ != Progress::more || overflowed_ || is_settled()) progress_ = Progress::done;
  }

  void read_http1(std::string_view bytes) {
    begun_ = begun_ || !bytes.empty();
    if (!has_head_) {
      const Progress progress = head_reader_.feed(bytes, *this);
      if (progress == Progress::failed) fail_in_head();
      if (progress != Progress::done || progress_ != Progress::more) return;
      begin_body();
    }
    if (body_reader_) {
      const Progress progress = body_reader_->feed(bytes);
      if (progress == Progress::failed) fail(violation(body_reader_->error()));
      if (progress == Progress::done) end_body();
    }
    surplus_ = !bytes.empty();
  }

  static Result violation(std::string_view what) {
    return Result::failure(Reason::protocol, std::string{what});
  }

  void fail_in_head() {
    Result fault = violation(head_reader_.error());
    if (options_->may_quote() && !head_reader_.culprit().empty()) {
      fault.message += ' ' + quote(head_reader_.culprit());
    }
    fail(std::move(fault));
  }

  void begin_body() {
    head_ = head_reader_.head();
    has_head_ = true;
    if (asked_for_head_only() || head_.status == 101 || head_.status == 204 ||
        head_.status == 304 || head_.content_length == 0U) {
      end_body();
    } else {
      body_reader_.emplace(head_, body_, limit() + 1);
    }
  }

  void read_http2_state() {
    switch (http2_->state()) {
      case h2::State::open:
        return;
      case h2::State::complete:
        if (body_.size() < head_.content_length.value_or(0) && !asked_for_head_only()) {
          return fail(violation("unexpected EOF"));
        }
        if (progress_ != Progress::failed) end_body();
        return;
      case h2::State::refused:
      case h2::State::reset:
        return fail(Result::failure(Reason::connection_lost, http2_->cause()));
      case h2::State::malformed:
      case h2::State::broken:
        return fail(violation(http2_->cause()));
      case h2::State::no_memory:
        return fail(Result::unknown(Reason::out_of_resources, http2_->cause()));
    }
  }

  [[nodiscard]] bool wants_header(std::string_view name) const override {
    const auto same = [name](std::string_view other) { return equals_ignoring_case(name, other); };
    return (same("Location") && is_redirect(head_reader_.head().status)) ||
           same("Content-Encoding") ||
           std::ranges::any_of(options_->expect_headers, same, &HeaderMatch::name);
  }

  void on_header(std::string_view name, std::string_view value) override {
    if (equals_ignoring_case(name, "Location") && !location_) join(location_, value);
    if (equals_ignoring_case(name, "Content-Encoding")) {
      compressed_ = compressed_ || equals_ignoring_case(value, "gzip");
      encoded_ = encoded_ || (!value.empty() && !equals_ignoring_case(value, "identity"));
    }
    if (http2_ && name == "content-length") {
      // Go passes over a length that is repeated or is no number.
      const bool first = !std::exchange(length_seen_, true);
      head_.content_length = first ? parse_number<std::uint64_t>(value) : std::nullopt;
    }
    for (std::size_t i = 0; i < expected_headers_.size(); ++i) {
      if (equals_ignoring_case(name, options_->expect_headers[i].name)) {
        join(expected_headers_[i], value);
      }
    }
  }

  void join(std::optional<std::string>& values, std::string_view value) {
    if (value.size() + (values ? values->size() : 0) > max_kept_header_bytes) {
      return fail(violation("a needed header exceeded 64 KiB"));
    }
    (values ? values->append(", ") : values.emplace()).append(value);
  }

  void on_head(int status, h2::Stream /*stream*/) override {
    head_.status = status;
    has_head_ = progress_ == Progress::more;
  }

  void on_data(std::string_view bytes) override {
    if (progress_ != Progress::more) return;
    append_capped(body_, bytes, limit() + 1);
    if ((std::min)(body_.size(), limit()) > head_.content_length.value_or(limit())) {
      fail(violation("server replied with more than declared Content-Length"));
    }
  }

  const Options* options_;
  HeadReader head_reader_;
  std::optional<BodyReader> body_reader_;
  std::unique_ptr<h2::Client> http2_;
  std::unique_ptr<Result> fault_;
  Head head_;
  std::optional<std::string> location_;
  std::vector<std::optional<std::string>> expected_headers_;
  std::string body_;
  Progress progress_ = Progress::more;
  bool begun_ = false;
  bool surplus_ = false;
  bool has_head_ = false;
  bool length_seen_ = false;
  bool compressed_ = false;
  bool encoded_ = false;
  bool body_ended_ = false;
  bool overflowed_ = false;
};

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
