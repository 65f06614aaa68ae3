#include "json.hpp"

#include <nlohmann/json.hpp>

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

}  // namespace agent
