#pragma once

#include <filesystem>
#include <vector>

#include "options.hpp"

namespace agent {

/// The files that `-f` names, with folders, patterns and comma lists expanded as kubectl does.
std::vector<std::filesystem::path> manifest_paths(const ManifestFlags& flags);

}  // namespace agent
