#pragma once

// The server's side of a call, for scripts.

#include <cstddef>
#include <string>
#include <utility>

#include "support/server.hpp"
#include "wire.hpp"

namespace peer {

struct Request {
  std::string block;
  std::string body;
};

inline Request read_request(support::Connection& connection) {
  constexpr std::size_t preface_size = 24;
  constexpr std::size_t frame_head_size = 9;
  Request request;
  connection.read(preface_size);
  for (;;) {
    const std::string head = connection.read(frame_head_size);
    if (head.size() < frame_head_size) return request;
    const auto byte = [&](std::size_t i) {
      return std::size_t{static_cast<unsigned char>(head[i])};
    };
    const std::string payload = connection.read((byte(0) << 16U) | (byte(1) << 8U) | byte(2));
    if (byte(3) == 1) request.block += payload;
    if (byte(3) == 0) request.body += payload;
    if (byte(3) == 0 && byte(4) == wire::end_stream) return request;
  }
}

/// Sends these bytes after the request, then waits for the client to leave.
inline support::Script answering(std::string reply) {
  return [bytes = std::move(reply)](support::Connection& connection) {
    read_request(connection);
    connection.send(bytes);
    connection.read_all();
  };
}

}  // namespace peer
