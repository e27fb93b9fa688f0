#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "private_cache.hpp"

namespace warploom {

/// Runs the built program as a user would, in an empty folder.
class Program : public testing::Test {
 protected:
  struct Run {
    int status;
    std::string out;
    std::string err;
  };

  /// `arguments` and `environment` are shell text.
  Run run(const std::string& arguments, const std::string& environment = "") const {
    use_private_cache();
    const std::string command = "cd '" + folder.path() + "' && " + environment + " '" WARPLOOM_PROGRAM "' " +
                                arguments + " >'" + streams / "out" + "' 2>'" + streams / "err" + "'";
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(streams / "out"),
            read_file(streams / "err")};
  }

  /// The exit status and the message, of a run that is meant to fail.
  std::string refusal(const std::string& arguments, const std::string& environment = "") const {
    const Run result = run(arguments, environment);
    const size_t start = std::min(result.err.size(), std::string_view("warploom: error: ").size());
    return std::to_string(result.status) + ": " + result.err.substr(start, result.err.size() - start - 1);
  }

  /// The environment of a machine with the mock driver: see mock_driver.hpp.
  static std::string mock(const std::string& fault = "") {
    return "LD_LIBRARY_PATH='" MOCK_DRIVER_FOLDER "':\"$LD_LIBRARY_PATH\" MOCK_CUDA=" + fault;
  }

  TemporaryFolder folder;
  TemporaryFolder streams;
};

}  // namespace warploom
