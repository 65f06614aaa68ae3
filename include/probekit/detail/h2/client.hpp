#pragma once

// One HTTP/2 request on a fresh connection: bytes in, bytes out.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/h2/nghttp2.hpp>
#include <probekit/detail/h2/reply.hpp>

namespace probekit::detail::h2 {

/// Acknowledgements and window updates that a server can draw from us. They wait in memory while
/// it does not read, so they need a bound.
inline constexpr int max_control_replies = 1000;

/// A request header. Names are sent in lower case.
struct Field {
  std::string_view name{};
  std::string_view value{};
};

/// The name of an HTTP/2 error code, such as `REFUSED_STREAM`.
inline std::string error_name(std::uint32_t code) {
  if (code > NGHTTP2_HTTP_1_1_REQUIRED) return "error code " + std::to_string(code);
  return nghttp2_http2_strerror(code);
}

/// Call `start`, send what it returns, then pass everything that arrives to `receive` and send
/// what that returns, for as long as `state()` is open.
class Client {
 public:
  /// `allocator` replaces malloc inside nghttp2.
  explicit Client(Listener& listener, nghttp2_mem* allocator = nullptr)
      : reply_(listener), allocator_(allocator) {}
  Client(const Client&) = delete;
  Client(Client&&) = delete;
  Client& operator=(const Client&) = delete;
  Client& operator=(Client&&) = delete;
  ~Client() { nghttp2_session_del(session_); }

  /// Returns the preface and the request, for one write; valid until the next call. `fields` begin
  /// with the pseudo-headers, hold no connection-specific ones, and are copied. `body` must
  /// outlive the client.
  [[nodiscard]] std::string_view start(std::span<const Field> fields, std::string_view body = {}) {
    body_ = body;
    if (!open_session() || !submit(fields)) reply_.end(State::no_memory, "out of memory");
    return flush();
  }

  /// Takes bytes from the server. Returns bytes for it, often none; valid until the next call.
  [[nodiscard]] std::string_view receive(std::string_view bytes) {
    if (!reply_.open()) return {};
    check(session_mem_recv(session_, as_bytes(bytes), bytes.size()));
    return flush();
  }

  [[nodiscard]] State state() const { return reply_.state(); }
  /// Why the exchange ended, unless it is complete. Holds no text of the server's.
  [[nodiscard]] const std::string& cause() const { return reply_.cause(); }
  /// The code of the server's RST_STREAM.
  [[nodiscard]] std::uint32_t reset_code() const { return reset_code_; }
  /// Whether the server's first SETTINGS has arrived, which shows that it speaks HTTP/2.
  [[nodiscard]] bool settings_seen() const { return settings_seen_; }
  /// What a GOAWAY said, to explain a connection that closes early. Empty if there was none.
  [[nodiscard]] const std::string& goaway() const { return goaway_; }

 private:
  static constexpr std::int32_t stream_id = 1;

  // NOLINTBEGIN(*-reinterpret-cast, *-const-cast, *-union-access): nghttp2's C interface.
  static std::uint8_t* as_bytes(std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  }

  static std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
    return {reinterpret_cast<const char*>(bytes), size};
  }

  static Client& self(void* user) { return *static_cast<Client*>(user); }

  /// nghttp2 1.67 hangs up after 1,000 empty or unknown frames, so the verdict would depend
  /// on its version. They take no memory, and the deadline ends them. Distributions backport such
  /// limits, so this asks for the function, not the version.
  static void allow_ignored_frames([[maybe_unused]] auto* option) {
    if constexpr (requires { nghttp2_option_set_glitch_rate_limit(option, 0, 0); }) {
      nghttp2_option_set_glitch_rate_limit(option, UINT64_MAX, 0);
    }
  }

  bool open_session() {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_option* option = nullptr;
    bool ready = nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&option) == 0;
    if (ready) {
      nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
      nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_received);
      nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_sent);
      nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
      nghttp2_option_set_no_http_messaging(option, 1);
      nghttp2_option_set_max_send_header_block_length(option, max_header_bytes);
      allow_ignored_frames(option);
      // A failed call leaves a dangling pointer behind.
      nghttp2_session* session = nullptr;
      ready = nghttp2_session_client_new3(&session, callbacks, this, option, allocator_) == 0;
      if (ready) session_ = session;
    }
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    return ready;
  }

  bool submit(std::span<const Field> fields) {
    std::vector<nghttp2_nv> pairs;
    pairs.reserve(fields.size());
    for (const auto& [name, value] : fields) {
      // There is no second request to profit from the dynamic table. These two are in the static.
      const bool indexed = name == ":method" || name == ":scheme";
      pairs.push_back({as_bytes(name), as_bytes(value), name.size(), value.size(),
                       static_cast<std::uint8_t>(indexed ? 0 : NGHTTP2_NV_FLAG_NO_INDEX)});
    }
    const nghttp2_settings_entry no_push{NGHTTP2_SETTINGS_ENABLE_PUSH, 0};
    const DataProvider provider{{}, read_body};
    return nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, &no_push, 1) == 0 &&
           submit_request(session_, nullptr, pairs.data(), pairs.size(),
                          body_.empty() ? nullptr : &provider, nullptr) == stream_id;
  }

  std::string_view flush() {
    constexpr std::size_t usual_request = 320;
    output_.clear();
    output_.reserve(usual_request);
    while (reply_.open()) {
      const std::uint8_t* bytes = nullptr;
      const auto size = session_mem_send(session_, &bytes);
      check(size);
      if (size <= 0) break;
      output_ += as_text(bytes, static_cast<std::size_t>(size));
    }
    return reply_.open() ? std::string_view{output_} : std::string_view{};
  }

  void check(std::ptrdiff_t outcome) {
    if (outcome >= 0) return;
    if (outcome == NGHTTP2_ERR_NOMEM) return reply_.end(State::no_memory, "out of memory");
    if (outcome == NGHTTP2_ERR_FLOODED) return flooded();
    reply_.end(State::broken, std::string{"http2: "} + nghttp2_strerror(static_cast<int>(outcome)));
  }

  void flooded() { reply_.end(State::broken, "http2: server sent too many control frames"); }

  void received(const nghttp2_frame& frame) {
    if (!reply_.open()) return;
    const bool ours = frame.hd.stream_id == stream_id;
    const bool last = (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
    switch (frame.hd.type) {
      case NGHTTP2_SETTINGS:
        settings_seen_ = true;
        break;
      case NGHTTP2_HEADERS:
        if (ours) reply_.end_section(last ? Stream::ends : Stream::goes_on);
        break;
      case NGHTTP2_DATA:
        if (ours && last) reply_.end_data();
        break;
      case NGHTTP2_RST_STREAM:
        if (ours) was_reset(frame.rst_stream.error_code);
        break;
      case NGHTTP2_GOAWAY:
        goaway_ = "http2: server sent GOAWAY with " + error_name(frame.goaway.error_code);
        if (frame.goaway.last_stream_id < stream_id) reply_.end(State::refused, goaway_);
        break;
      case NGHTTP2_PUSH_PROMISE:
        reply_.end(State::broken, "http2: server pushed although told not to");
        break;
      default:
        break;
    }
  }

  void was_reset(std::uint32_t code) {
    reset_code_ = code;
    reply_.end(code == NGHTTP2_REFUSED_STREAM ? State::refused : State::reset,
               "stream terminated by RST_STREAM with error code: " + error_name(code));
  }

  // nghttp2 reports most violations only by answering them.
  void sent(const nghttp2_frame& frame) {
    if (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) return;
    if (frame.hd.type == NGHTTP2_GOAWAY) {
      reply_.end(State::broken,
                 settings_seen_ ? "http2: connection error: " + error_name(frame.goaway.error_code)
                                : "http2: the server's first frame is not valid SETTINGS");
    } else if (frame.hd.type == NGHTTP2_RST_STREAM && frame.hd.stream_id == stream_id) {
      reply_.end(State::malformed,
                 "http2: stream error: " + error_name(frame.rst_stream.error_code));
    } else if (++control_replies_ > max_control_replies) {
      flooded();
    }
  }

  static int on_field(nghttp2_session* /*session*/, const nghttp2_frame* frame,
                      const std::uint8_t* name, std::size_t name_size, const std::uint8_t* value,
                      std::size_t value_size, std::uint8_t /*flags*/, void* user) {
    if (frame->hd.type == NGHTTP2_HEADERS && frame->hd.stream_id == stream_id) {
      self(user).reply_.field(as_text(name, name_size), as_text(value, value_size));
    }
    return 0;
  }
  // NOLINTEND(*-reinterpret-cast, *-const-cast, *-union-access)

  static int on_data(nghttp2_session* /*session*/, std::uint8_t /*flags*/, std::int32_t stream,
                     const std::uint8_t* bytes, std::size_t size, void* user) {
    if (stream == stream_id) self(user).reply_.data(as_text(bytes, size));
    return 0;
  }

  static int on_received(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* user) {
    self(user).received(*frame);
    return 0;
  }

  static int on_sent(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* user) {
    self(user).sent(*frame);
    return 0;
  }

  // Every expected closing has ended the reply by now.
  static int on_stream_closed(nghttp2_session* /*session*/, std::int32_t stream, std::uint32_t code,
                              void* user) {
    Reply& reply = self(user).reply_;
    if (stream == stream_id && reply.open()) {
      reply.end(State::broken, "http2: stream closed with " + error_name(code));
    }
    return 0;
  }

  static SignedSize read_body(nghttp2_session* /*session*/, std::int32_t /*stream*/,
                              std::uint8_t* buffer, std::size_t room, std::uint32_t* flags,
                              nghttp2_data_source* /*source*/, void* user) {
    std::string_view& body = self(user).body_;
    const std::size_t size = std::min(room, body.size());
    std::copy_n(as_bytes(body), size, buffer);
    body.remove_prefix(size);
    if (body.empty()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<SignedSize>(size);
  }

  Reply reply_;
  nghttp2_mem* allocator_;
  nghttp2_session* session_ = nullptr;
  std::string_view body_;
  std::string output_;
  std::string goaway_;
  std::uint32_t reset_code_ = 0;
  int control_replies_ = 0;
  bool settings_seen_ = false;
};

}  // namespace probekit::detail::h2
