#pragma once

#include <cstdint>

#include <probekit/monitor_events.hpp>
#include <probekit/target.hpp>

/// Each monitors `target` until it is ready, and gives that transition. The arguments and the
/// result are plain values, the same types on either Asio.
probekit::Transition agent_on_standalone(const probekit::Target& target, std::uint16_t port);
probekit::Transition agent_on_boost(const probekit::Target& target, std::uint16_t port);
