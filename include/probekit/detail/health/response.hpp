#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/health/reply.hpp>
#include <probekit/detail/health/request_reader.hpp>

namespace probekit::detail::health {

/// The bytes of a reply, one piece at a time. A body that outgrows the first piece has no
/// Content-Length and ends with the connection, which unlike chunks every client understands.
class Response {
 public:
  Response(Reply reply, Method method)
      : reply_(std::move(reply)), head_only_(method == Method::head) {}

  /// What to send now. If there is nothing, this takes one step, which may give nothing either.
  std::string_view next() {
    if (!piece_ready_ && !complete_) step();
    return piece_ready_ ? std::string_view{reply_.body}.substr(sent_) : std::string_view{};
  }

  /// Says that this much of what `next` gave has been sent.
  void consume(std::size_t size) noexcept {
    sent_ += size;
    if (!piece_ready_ || sent_ < reply_.body.size()) return;
    reply_.body.clear();
    sent_ = 0;
    piece_ready_ = false;
  }

  bool done() const noexcept { return complete_ && !piece_ready_; }

  /// Whether only the end of the connection will tell the client that the body has ended.
  bool ends_by_closing() const noexcept { return head_written_ && !reply_.length && !head_only_; }

 private:
  void step() {
    const Stage stage = reply_.step ? reply_.step(reply_) : Stage::complete;
    if (stage == Stage::deciding || (stage == Stage::writing && reply_.has_room())) return;
    complete_ = stage == Stage::complete;
    if (!head_written_) write_head();
    piece_ready_ = !reply_.body.empty();
  }

  void write_head() {
    if (complete_) reply_.length = reply_.body.size();
    std::string head = "HTTP/1.1 ";
    head.append(reply_.status).append("\r\nContent-Type: ").append(reply_.content_type);
    head.append("\r\nX-Content-Type-Options: nosniff\r\nConnection: close\r\n");
    if (reply_.length) head.append("Content-Length: " + std::to_string(*reply_.length) + "\r\n");
    head.append(reply_.more_headers).append("\r\n");
    if (head_only_) {
      reply_.body.clear();
      complete_ = true;
    }
    reply_.body.insert(0, head);
    head_written_ = true;
  }

  Reply reply_;
  std::size_t sent_ = 0;
  bool head_only_;
  bool head_written_ = false;
  bool piece_ready_ = false;
  bool complete_ = false;
};

}  // namespace probekit::detail::health
