#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "support/fail.hpp"

namespace warploom {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const std::string& path, int error = errno) {
  fail<EnvironmentError>("cannot {} {}: {}", verb, path, std::generic_category().message(error));
}

/// Closes `descriptor`, and returns the first error's number or zero.
int write_and_close(int descriptor, std::initializer_list<std::string_view> parts) {
  int error = 0;
  for (std::string_view part : parts) {
    while (!part.empty() && error == 0) {
      const ssize_t written = ::write(descriptor, part.data(), part.size());
      if (written >= 0) part.remove_prefix(written);
      if (written < 0 && errno != EINTR) error = errno;
    }
  }
  return ::close(descriptor) != 0 && error == 0 ? errno : error;
}

/// Processes in different containers can share a folder and a process id, so the time is part of the name.
std::string temporary_beside(const std::string& path) {
  static std::atomic<unsigned> count;
  return fmt::format("{}.warploom-{}-{}-{:x}.tmp", path.substr(0, path.rfind('/') + 1), ::getpid(), count++,
                     std::chrono::steady_clock::now().time_since_epoch().count());
}

}  // namespace

InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail_to("read", path_);
}

InputFile::~InputFile() { ::close(descriptor_); }

size_t InputFile::read(void* target, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = ::read(descriptor_, static_cast<char*>(target) + done, size - done);
    if (count == 0) break;
    if (count > 0) done += count;
    if (count < 0 && errno != EINTR) fail_to("read", path_);
  }
  return done;
}

template <typename Bytes>
Bytes InputFile::read_bytes(size_t most) {
  struct stat status{};
  ::fstat(descriptor_, &status);
  Bytes bytes;
  // One byte more than a regular file holds finds its end in one step. A pipe has no size, and doubles.
  for (size_t step = std::max<size_t>(status.st_size + 1, 4096); bytes.size() < most; step = bytes.size()) {
    const size_t start = bytes.size();
    const size_t wanted = std::min(step, most - start);
    bytes.resize(start + wanted);
    bytes.resize(start + read(&bytes[start], wanted));
    if (bytes.size() < start + wanted) break;
  }
  return bytes;
}

std::vector<std::byte> InputFile::read_up_to(int64_t most) {
  return read_bytes<std::vector<std::byte>>(most);
}

std::string InputFile::read_rest() { return read_bytes<std::string>(SIZE_MAX); }

void write_file(const std::string& path, std::initializer_list<std::string_view> parts, Readers readers) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  // The shell may have opened one of these to append to a file, which a rename would replace.
  const bool is_descriptor = path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/");
  if (is_descriptor || (exists && !S_ISREG(old.st_mode))) {
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0) fail_to("write", path);
    if (const int error = write_and_close(descriptor, parts)) fail_to("write", path, error);
    return;
  }
  // A rename would replace even a file that its owner has protected.
  if (exists && ::access(path.c_str(), W_OK) != 0) fail_to("write", path);

  char resolved[PATH_MAX];
  const std::string target = exists && ::realpath(path.c_str(), resolved) != nullptr ? resolved : path;
  const std::string temporary = temporary_beside(target);
  const mode_t mode = readers == Readers::owner_only ? 0600 : exists ? old.st_mode & 0777 : 0666;
  const int descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) fail_to("write", path);
  int error = write_and_close(descriptor, parts);
  if (error == 0 && ::rename(temporary.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) {
    ::unlink(temporary.c_str());
    fail_to("write", path, error);
  }
}

void require_writable(const std::string& path) {
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (path.empty()) fail_to("write", "a file with no name", EINVAL);
  if (exists && S_ISDIR(status.st_mode)) fail_to("write", path, EISDIR);
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  if (::access((exists ? path : folder).c_str(), W_OK) != 0) fail_to("write", path);
}

bool same_file(const std::string& first, const std::string& second) {
  const auto place = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  return place(first) == place(second);
}

void refuse_to_overwrite(const std::string& output, std::span<const std::string> inputs) {
  struct stat target{};
  if (::stat(output.c_str(), &target) != 0 || !S_ISREG(target.st_mode)) return;
  for (const std::string& input : inputs) {
    struct stat source{};
    if (::stat(input.c_str(), &source) == 0 && source.st_dev == target.st_dev &&
        source.st_ino == target.st_ino) {
      fail("the output {} would overwrite the input {}; give it another name", output, input);
    }
  }
}

TemporaryFolder::TemporaryFolder() {
  const char* parent = std::getenv("TMPDIR");
  path_ = fmt::format("{}/warploom-XXXXXX", parent != nullptr && *parent != '\0' ? parent : "/tmp");
  if (::mkdtemp(path_.data()) == nullptr) fail_to("create", path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warploom
