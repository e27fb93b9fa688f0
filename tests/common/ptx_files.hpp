#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace warploom {

/// Every `.ptx` file below a folder of the project, in the order of their paths.
inline std::vector<std::string> ptx_files_in(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".ptx") files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace warploom
