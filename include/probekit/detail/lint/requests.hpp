#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/manifest/spelling.hpp>
#include <probekit/detail/yaml/report.hpp>

namespace probekit::detail::manifest {

/// The loopback and wildcard addresses, by which a machine reaches itself.
inline bool is_own_address(std::string_view host) {
  const std::string name = lower_case(host);
  return is_one_of(name, {"localhost", "localhost.", "localhost.localdomain", "ip6-localhost",
                          "::1", "0:0:0:0:0:0:0:1", "::", "0.0.0.0"}) ||
         (name.starts_with("127.") && name.find_first_not_of("0123456789.") == std::string::npos);
}

/// A blank, a control character, a no-break space or one of no width.
inline bool has_blank(std::string_view text) {
  return std::any_of(text.begin(), text.end(),
                     [](char c) { return static_cast<unsigned char>(c) <= ' '; }) ||
         contains(text, "\xC2\xA0") || contains(text, "\xE2\x80\x8B");
}

/// True if a `%` is not followed by two hexadecimal digits.
inline bool has_stray_percent(std::string_view text) {
  for (auto at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    const std::string_view code = text.substr(at + 1, 2);
    if (code.size() < 2 ||
        code.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos)
      return true;
  }
  return false;
}

/// Whether a path's first segment is `:8080`, `localhost:8080` or the like.
inline bool is_own_authority(std::string_view segment) {
  const std::size_t colon = segment.rfind(':');
  return colon != std::string_view::npos && parse_number<int>(segment.substr(colon + 1)) &&
         (colon == 0 || is_own_address(segment.substr(0, colon)));
}

/// Advises on where one probe or hook connects, and what it asks for.
class RequestAdviser {
 public:
  RequestAdviser(const PodSpec& pod, const ContainerSpec& container, const CheckSpec& check,
                 Report& report)
      : pod_(&pod), container_(&container), check_(&check), report_(&report) {}

  void advise() {
    if (check_->action == ActionKind::tcp_socket && is_hook(check_->slot)) {
      return report_->advise(Rule::tcp_hook, member(check_->where, "tcpSocket", check_->where.line),
                             "a tcpSocket hook passes validation but always fails; use exec, "
                             "httpGet or sleep");
    }
    on_port_name();
    on_protocol();
    on_host(check_->host.value);
    on_path(check_->path.value);
    for (std::size_t i = 0; i < check_->headers.size(); ++i) on_header(i);
  }

 private:
  void say(Rule rule, std::string_view field, std::size_t line, std::string message) {
    std::string_view action = check_->action == ActionKind::tcp_socket ? "tcpSocket." : "httpGet.";
    if (check_->action == ActionKind::grpc) action = "grpc.";
    report_->advise(rule, member(check_->where, concat({action, field}), line), std::move(message));
  }

  /// Zero if there is none, or its name is unknown.
  int port_number() const {
    const auto named = container_->ports.find(check_->port.name());
    return named == container_->ports.end() ? check_->port.number() : named->second;
  }

  template <class Predicate>
  bool declares(Predicate predicate) const {
    const auto& ports = container_->declared_ports;
    return std::any_of(ports.begin(), ports.end(), predicate);
  }

  void on_port_name() {
    const std::string& name = check_->port.name();
    const auto& ports = container_->ports;
    // A patch's base has ports too, and an operator may add some to a container that is in no pod.
    if (name.empty() || ports.contains(name) || pod_->dialect == Dialect::patch ||
        (pod_->dialect == Dialect::embedded && ports.empty())) {
      return;
    }
    std::string message =
        "the container has no port named " + cite(name) + ", so this " +
        (is_hook(check_->slot) ? "hook always fails" : "probe never gets a verdict");
    const auto nearest = std::min_element(ports.begin(), ports.end(), [&](auto& a, auto& b) {
      return edit_distance(name, a.first) < edit_distance(name, b.first);
    });
    if (nearest != ports.end()) message += "; did you mean " + cite(nearest->first) + "?";
    say(Rule::unknown_port, "port", check_->port_line, message);
  }

  void on_protocol() {
    const int number = port_number();
    if (number == 0 || !check_->host.value.empty() ||
        !declares([&](const PortSpec& port) { return port.number == number; }) ||
        declares([&](const PortSpec& port) { return port.number == number && port.tcp; })) {
      return;
    }
    say(Rule::non_tcp_port, "port", check_->port_line,
        "the container declares port " + std::to_string(number) +
            " only for UDP or SCTP, but the kubelet connects over TCP");
  }

  void on_host(std::string_view host) {
    const bool has_port = std::count(host.begin(), host.end(), ':') == 1 || contains(host, "]:");
    if (contains(host, "$") || contains(host, "{{")) return;
    if (has_port || has_blank(host) || host.find_first_of("/[\"'") != std::string_view::npos) {
      return say(Rule::malformed_host, "host", check_->host.line,
                 "all of this is taken as the host's name; give only a name or an address, with no "
                 "scheme, port, path, brackets or blanks");
    }
    const int number = port_number();
    if (!pod_->own_network || !is_own_address(host) ||
        declares([&](const PortSpec& port) { return number != 0 && port.on_host == number; })) {
      return;
    }
    say(Rule::loopback_host, "host", check_->host.line,
        "the kubelet connects from the node, so without hostNetwork " + cite(host) +
            " is the node and not the pod; leave host out");
  }

  /// The kubelet parses the path as a URL, and then replaces its scheme and host.
  void on_path(std::string_view path) {
    const auto fault = [this](Rule rule, const char* message) {
      say(rule, "path", check_->path.line, message);
    };
    const std::string_view first = path.substr(0, path.find_first_of("/?"));
    const std::string_view route = path.substr(0, path.find('?'));
    if (contains(path, "{{") || first.starts_with('$')) return;
    if (has_blank(path)) {
      fault(Rule::malformed_path, "the blank or line break is sent as a part of the path");
    } else if (path.starts_with("//") && !path.starts_with("///")) {
      fault(Rule::url_as_path, "what follows // is taken as a host, and dropped; write one slash");
    } else if (contains(first, ":") || is_own_address(first) || path.starts_with("/http://") ||
               path.starts_with("/https://") ||
               (path.starts_with('/') && is_own_authority(path.substr(1, path.find('/', 1) - 1)))) {
      fault(Rule::url_as_path,
            "a scheme, host or port in the path does not choose where the request goes; give "
            "them in their own fields");
    } else if (contains(path, "#")) {
      fault(Rule::malformed_path, "the # and what follows it are never sent; write %23 to send it");
    } else if (route.find_first_of("\"'\\") != std::string_view::npos ||
               path.starts_with("\xE2\x80")) {
      fault(Rule::malformed_path, "the quote or backslash is sent as a part of the path");
    } else if (route.ends_with(',') || route.ends_with(';')) {
      fault(Rule::malformed_path, "the comma or semicolon is sent as a part of the path");
    } else if (has_stray_percent(route)) {
      fault(Rule::malformed_path,
            "a % that begins no escape makes the kubelet escape all of the path; write %25");
    }
  }

  /// A header's value may be a secret, so it is never quoted.
  void on_header(std::size_t i) {
    const HeaderSpec& header = check_->headers[i];
    const std::string_view value = header.value.value;
    const std::string field = indexed("httpHeaders", i) + ".value";
    if (value.find_first_of("\r\n") != std::string_view::npos) {
      say(Rule::malformed_header, field, header.value.line,
          "a header with a line break cannot be sent, so this never passes; after | or >, add a -");
    } else if (lower_case(header.name) == "host" && contains(value, "/")) {
      say(Rule::malformed_header, field, header.value.line,
          "a Host header is a name and perhaps a port, with no scheme or path");
    }
  }

  const PodSpec* pod_;
  const ContainerSpec* container_;
  const CheckSpec* check_;
  Report* report_;
};

}  // namespace probekit::detail::manifest
