#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/manifest/kubectl_types.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/tls/base64.hpp>
#include <probekit/detail/yaml/field.hpp>

namespace probekit::detail::manifest {

/// Adds one map of a ConfigMap or Secret to `data`.
inline void read_entries(const Field& field, bool in_base64, Data& data) {
  Report& report = field.report();
  const Node& map = field.node();
  advise_on_string_map(field);
  for (std::size_t i = 0; i < map.entries(); ++i) {
    const Node value = map.value(i);
    if (!report.keep(map.key(i).text(), value.line())) return;
    if (!report.keep(value.text(), value.line())) return;
    std::optional<std::string>& entry = data[std::string{map.key(i).text()}];
    entry = in_base64 ? decode_base64(value.str()) : std::string{value.str()};
    if (!value.is_scalar()) {
      entry.reset();
      if (value.is_template() || map.is_template()) continue;
      report.refused_by_kubectl(field.entry(i).where(), "a map or list where a string belongs");
    } else if (!entry && value.type() == Type::string) {
      report.refused_by_kubectl(field.entry(i).where(),
                                "a value that is not base64; plain text belongs in stringData");
    }
  }
}

inline Data read_data(const Field& object, bool is_secret) {
  Data data;
  read_entries(object["data"], is_secret, data);
  if (is_secret) read_entries(object["stringData"], false, data);
  return data;
}

}  // namespace probekit::detail::manifest
