#pragma once

#include <cstdint>
#include <functional>

/// Listens with Boost.Asio, calls `client` with the port, and counts the connections it made.
int count_boost_connections(const std::function<void(std::uint16_t)>& client);
