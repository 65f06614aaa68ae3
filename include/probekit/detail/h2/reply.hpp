#pragma once

// The shape of an HTTP/2 reply: header sections, data and an ending. Knows nothing of frames.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/util/text.hpp>

namespace probekit::detail::h2 {

/// All header sections of one reply together, counted as HPACK counts them.
inline constexpr std::size_t max_header_bytes = std::size_t{10} << 20U;

/// Whether a header section was the last thing on the stream.
enum class Stream : std::uint8_t { goes_on, ends };

/// Receives a reply, less any 1xx. Nothing is called after the exchange has ended. A call may not
/// destroy the `Client` or call into it: note what was seen, and act once `receive` has returned.
class Listener {
 public:
  /// One field of the final head. Names are lower case; pseudo-headers are left out.
  virtual void on_header(std::string_view name, std::string_view value) = 0;
  /// The final head is complete.
  virtual void on_head(int status, Stream stream) = 0;
  /// A piece of the body.
  virtual void on_data(std::string_view bytes) = 0;
  /// One field of the trailers.
  virtual void on_trailer(std::string_view /*name*/, std::string_view /*value*/) {}
  /// The trailers are complete, and so is the reply.
  virtual void on_trailers_end() {}

 protected:
  Listener() = default;
  Listener(const Listener&) = default;
  Listener(Listener&&) = default;
  Listener& operator=(const Listener&) = default;
  Listener& operator=(Listener&&) = default;
  ~Listener() = default;
};

enum class State : std::uint8_t {
  open,       ///< More is to come.
  complete,   ///< The whole reply has arrived.
  refused,    ///< REFUSED_STREAM, or a GOAWAY that leaves the request out: it was not processed.
  reset,      ///< Any other RST_STREAM.
  malformed,  ///< The reply breaks HTTP's rules, or is past a limit.
  broken,     ///< The connection breaks HTTP/2's rules, or is past a limit.
  no_memory,  ///< Our own trouble, not the server's.
};

/// Checks a reply as Go's HTTP/2 clients do, and hands it to a listener.
///
/// nghttp2's own checks are stricter (a `connection` header, padded values) and would fail servers
/// that the kubelet passes.
class Reply {
 public:
  explicit Reply(Listener& listener) : listener_(&listener) {}

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool open() const { return state_ == State::open; }
  [[nodiscard]] const std::string& cause() const { return cause_; }

  /// The first ending stands.
  void end(State state, std::string cause = {}) {
    if (!open()) return;
    state_ = state;
    cause_ = std::move(cause);
  }

  void field(std::string_view name, std::string_view value) {
    constexpr std::size_t hpack_overhead = 32;
    if (!open() || !charge(name.size() + value.size() + hpack_overhead)) return;
    if (std::ranges::any_of(value, is_control)) return reject("invalid header field value");
    if (name.starts_with(':')) return pseudo_field(name, value);
    if (name.empty() || !std::ranges::all_of(name, is_name_byte)) {
      return reject("invalid header field name");
    }
    regular_seen_ = true;
    if (head_seen_) return listener_->on_trailer(name, value);
    if (status_ != no_status && !interim()) listener_->on_header(name, value);
  }

  void end_section(Stream stream) {
    if (!open()) return;
    regular_seen_ = false;
    if (head_seen_) return end_trailers(stream);
    if (status_ == no_status) return reject("missing status pseudo header");
    if (interim()) return end_interim(stream);
    head_seen_ = true;
    listener_->on_head(status_, stream);
    if (stream == Stream::ends) end(State::complete);
  }

  void data(std::string_view bytes) {
    if (open() && expect_head()) listener_->on_data(bytes);
  }

  void end_data() {
    if (open() && expect_head()) end(State::complete);
  }

 private:
  static constexpr int no_status = -1;

  static bool is_control(char c) {
    return (static_cast<unsigned char>(c) < ' ' && c != '\t') || c == '\x7f';
  }

  static bool is_name_byte(char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
           std::string_view{"-!#$%&'*+.^_`|~"}.find(c) != std::string_view::npos;
  }

  [[nodiscard]] bool interim() const { return status_ >= 100 && status_ <= 199; }

  void reject(std::string_view what) {
    end(State::malformed, "malformed response from server: " + std::string{what});
  }

  bool charge(std::size_t bytes) {
    header_bytes_ += bytes;
    if (header_bytes_ > max_header_bytes) {
      end(State::malformed, "http2: response header list larger than 10 MiB");
    }
    return open();
  }

  bool expect_head() {
    if (!head_seen_) reject("DATA before a HEADERS frame");
    return head_seen_;
  }

  void pseudo_field(std::string_view name, std::string_view value) {
    if (name != ":status") return reject("invalid pseudo header");
    if (regular_seen_) return reject("pseudo header field after regular");
    // Some gRPC servers repeat the status in their trailers.
    if (head_seen_) return;
    if (status_ != no_status) return reject("duplicate pseudo header");
    status_ = parse_number<int>(value).value_or(no_status);
    if (status_ < 0) reject("non-numeric status pseudo header");
  }

  void end_interim(Stream stream) {
    if (stream == Stream::ends) return reject("1xx informational response with END_STREAM flag");
    status_ = no_status;
  }

  void end_trailers(Stream stream) {
    if (stream != Stream::ends) {
      return end(State::malformed, "a HEADERS frame cannot appear in the middle of a stream");
    }
    listener_->on_trailers_end();
    end(State::complete);
  }

  Listener* listener_;
  std::string cause_;
  std::size_t header_bytes_ = 0;
  int status_ = no_status;
  State state_ = State::open;
  bool regular_seen_ = false;
  bool head_seen_ = false;
};

}  // namespace probekit::detail::h2
