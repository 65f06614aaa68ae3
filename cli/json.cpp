#include "json.hpp"

#include <memory>

#include <nlohmann/json.hpp>
#include <probekit/json_match.hpp>

#include "options.hpp"

namespace agent {

std::string json_line(const JsonObject& object) {
  using Json = nlohmann::ordered_json;
  Json json = Json::object();
  for (const auto& [name, value] : object) {
    json[std::string{name}] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  // ASCII, since UTF-8 has line breaks and terminal controls of its own.
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

pk::Match json_match(const std::string& pointer, const std::string& value) {
  using Json = nlohmann::json;
  // Shared, because a copy recurses as deep as the value is nested.
  const auto meant = std::make_shared<const Json>(Json::parse(value, nullptr, false));
  const auto is_wanted = [value, meant](const Json& found) {
    return (found.is_string() && found.get_ref<const std::string&>() == value) || found == *meant;
  };
  const std::string shown = meant->is_discarded() ? '"' + value + '"' : value;
  // NOLINTNEXTLINE(*NewDeleteLeaks): it loses track of what a std::function owns
  return or_usage_error(pk::json_satisfies(pointer, shown, is_wanted));
}

}  // namespace agent
