#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/manifest/spelling.hpp>
#include <probekit/detail/util/words.hpp>
#include <probekit/detail/yaml/field.hpp>
#include <probekit/duration.hpp>

// Kubernetes' defaults and validation for probes and hooks.
namespace probekit::detail::manifest {

/// The rule that a port's name breaks; empty if none.
inline std::string_view port_name_fault(std::string_view name) {
  constexpr std::size_t longest = 15;
  if (name.size() > longest) return "must be no more than 15 characters";
  if (!is_made_of(name, "-") || lower_case(name) != name) {
    return "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)";
  }
  if (std::none_of(name.begin(), name.end(), is_lower)) {
    return "must contain at least one letter (a-z); a number takes no quotes";
  }
  if (contains(name, "--")) return "must not contain consecutive hyphens";
  if (name.starts_with('-') || name.ends_with('-')) return "must not begin or end with a hyphen";
  return {};
}

/// A port by number; 0 after an error.
inline std::uint16_t read_port_number(const Field& field) {
  constexpr int highest = 65'535;
  const auto number = field.int32();
  if (!field.present()) {
    field.error("is required, and must be between 1 and 65535, inclusive");
  } else if (number && (*number < 1 || *number > highest)) {
    field.invalid("must be between 1 and 65535, inclusive");
  } else if (number) {
    return static_cast<std::uint16_t>(*number);
  }
  return 0;
}

/// True if `field` states no port, and `check` came with a default one.
inline bool keeps_default_port(const Field& field, const CheckSpec& check) {
  return check.port.number() != 0 && (!field.present() || field.node().text() == "0");
}

inline void read_port(const Field& field, CheckSpec& check) {
  check.port_line = field.line();
  if (keeps_default_port(field, check)) return;
  if (field.node().type() != Type::string) {
    check.port = read_port_number(field);
  } else if (contains(field.node().text(), "$(")) {
    field.invalid("must be a number or a port's name; $(VAR) is never expanded in a port");
  } else if (const auto fault = port_name_fault(field.node().text()); !fault.empty()) {
    field.invalid(fault);
  } else {
    check.port = std::string{field.node().text()};
  }
}

inline void read_exec(const Field& exec, CheckSpec& check) {
  const Field command = exec["command"];
  check.command.reserve(command.node().items());
  command.for_each_item([&](const Field& word) { check.command.push_back(word.text()); });
  if (!command.present() || (command.node().is_list() && check.command.empty())) {
    command.error("is required");
  }
}

inline void read_header(const Field& header, CheckSpec& check) {
  if (!header.confidential().expect_map()) return;
  check_spelling(header, Place::header);
  const Field field = header["name"];
  const auto name = field.required_string();
  if (name && !is_made_of(*name, "-")) {
    field.invalid("a valid HTTP header must consist of alphanumeric characters or '-'");
  }
  check.headers.push_back({field.keep(name.value_or("")), header["value"].confidential().text()});
}

inline void read_http_get(const Field& http, CheckSpec& check) {
  check.path = http["path"].text();
  if (check.path.value.empty()) check.path.value = "/";
  read_port(http["port"], check);
  check.host = http["host"].text();
  check.tls = http["scheme"].choice({"HTTP", "HTTPS"}) == "HTTPS";
  http["httpHeaders"].confidential().for_each_item(
      [&](const Field& header) { read_header(header, check); });
  const Field protocol = http["protocol"];
  check.http2 = protocol.choice({"HTTP1", "HTTP2"}) == "HTTP2";
  if (check.http2 && check.tls) protocol.invalid("needs scheme HTTP");
  if (check.http2 && !check.host.value.empty()) protocol.invalid("needs host to be empty");
}

inline void read_tcp_socket(const Field& tcp, CheckSpec& check) {
  read_port(tcp["port"], check);
  check.host = tcp["host"].text();
}

inline void read_grpc(const Field& grpc, CheckSpec& check) {
  const Field port = grpc["port"];
  check.port_line = port.line();
  if (!keeps_default_port(port, check)) check.port = read_port_number(port);
  check.service = grpc["service"].text();
  check.tls = grpc["mode"].choice({"Plaintext", "TLS"}) == "TLS";
}

/// Advises on a count of seconds that reads as milliseconds. Whole hours are taken at their word.
inline void advise_on_unit(const Field& field) {
  const int count = parse_number<int>(field.node().text()).value_or(0);
  const bool whole_hours = count % 3600 == 0 && count <= 86'400;
  if (count < 1000 || count % 500 != 0 || whole_hours) return;
  field.report().advise(Rule::milliseconds, field.where(),
                        "this is in seconds, so it means " +
                            format_duration(std::chrono::seconds{count}) + ", not " +
                            format_duration(std::chrono::milliseconds{count}));
}

inline void read_sleep(const Field& sleep, CheckSpec& check) {
  check.sleep = sleep["seconds"].seconds().value_or(0);
  advise_on_unit(sleep["seconds"]);
}

struct ActionReader {
  std::string_view name;
  ActionKind kind;
  Place place;
  void (*read)(const Field&, CheckSpec&);
};

inline constexpr std::array<ActionReader, 5> action_readers{{
    {"exec", ActionKind::exec, Place::exec, read_exec},
    {"httpGet", ActionKind::http_get, Place::http_get, read_http_get},
    {"tcpSocket", ActionKind::tcp_socket, Place::tcp_socket, read_tcp_socket},
    {"grpc", ActionKind::grpc, Place::grpc, read_grpc},
    {"sleep", ActionKind::sleep, Place::sleep, read_sleep},
}};

inline void read_action(const Field& handler, Place place, CheckSpec& check) {
  for (const ActionReader& reader : action_readers) {
    if (!vocabulary(place).has(reader.name) || !handler.node().has(reader.name)) continue;
    const Field action = handler[reader.name];
    if (check.action != ActionKind::none) {
      action.error("may not specify more than 1 handler type");
      continue;
    }
    check.action = reader.kind;
    if (!action.expect_map()) continue;
    check_spelling(action, reader.place);
    reader.read(action, check);
  }
  if (check.action != ActionKind::none) return;
  if (check.slot == Slot::readiness && check.port.number() != 0) {
    // Knative's readiness probe connects to the default port unless told otherwise.
    check.action = ActionKind::tcp_socket;
    return;
  }
  handler.error(std::string{"must specify a handler type: exec, httpGet"} +
                (place == Place::probe ? ", tcpSocket or grpc" : " or sleep"));
}

/// Zero leaves the default.
inline void read_count(const Field& field, std::int32_t& count) {
  const std::int32_t value = field.int32().value_or(0);
  if (value < 0) field.invalid("must be greater than or equal to 0");
  if (value > 0) count = value;
}

inline void advise_on_zero(const Field& field, std::int32_t in_effect) {
  if (field.node().text() != "0" || field.node().type() == Type::string) return;
  field.report().advise(
      Rule::zero_means_default, field.where(),
      "0 switches nothing off; it means the default, " + std::to_string(in_effect));
}

inline void read_probe_numbers(const Field& probe, CheckSpec& check) {
  read_count(probe["initialDelaySeconds"], check.initial_delay);
  read_count(probe["timeoutSeconds"], check.timeout);
  check.timeout_line = probe["timeoutSeconds"].line();
  read_count(probe["periodSeconds"], check.period);
  read_count(probe["successThreshold"], check.success_threshold);
  read_count(probe["failureThreshold"], check.failure_threshold);
  for (const std::string_view name : vocabulary(Place::probe).fields) {
    if (name.ends_with("Seconds")) advise_on_unit(probe[name]);
  }
  advise_on_zero(probe["timeoutSeconds"], check.timeout);
  advise_on_zero(probe["periodSeconds"], check.period);
  advise_on_zero(probe["failureThreshold"], check.failure_threshold);
  if (check.slot != Slot::readiness && check.success_threshold != 1) {
    probe["successThreshold"].invalid("must be 1");
  }
  const Field grace = probe["terminationGracePeriodSeconds"];
  if (grace.present()) check.grace = grace.seconds();
  if (!check.grace) return;
  if (*check.grace <= 0) grace.invalid("must be greater than 0");
  if (check.slot == Slot::readiness) grace.invalid("must not be set for readinessProbes");
}

/// Adds the probe or hook in `handler`, if there is one, to `container`.
inline void read_check(const Field& handler, Slot slot, const PodSpec& pod,
                       ContainerSpec& container) {
  if (!handler.present() || !handler.expect_map()) return;
  // Twice, for the room that a growing vector leaves.
  handler.report().spend((2 * sizeof(CheckSpec)) + handler.where().field.size(), handler.line());
  CheckSpec check{.slot = slot, .where = handler.where(), .port = container.default_port};
  const Place place = is_hook(slot) ? Place::hook : Place::probe;
  check_spelling(handler, place);
  read_action(handler, place, check);
  if (place == Place::probe) read_probe_numbers(handler, check);
  if (check.sleep < 0 || check.sleep > pod.grace) {
    handler["sleep"]["seconds"].invalid(
        "must be non-negative and no more than terminationGracePeriodSeconds (" +
        std::to_string(pod.grace) + ")");
  }
  container.checks.push_back(std::move(check));
}

}  // namespace probekit::detail::manifest
