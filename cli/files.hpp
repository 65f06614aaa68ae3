#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "options.hpp"

namespace agent {

/// The files that `-f` names, with folders, patterns and comma lists expanded as kubectl does.
std::vector<std::filesystem::path> manifest_paths(const ManifestFlags& flags);

/// Whether `word` begins with a scheme. Such a word may hold a password, so it is not to be quoted.
bool is_url(std::string_view word);

}  // namespace agent
