#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warploom {

/// A file or pipe that is open for reading. Every failure is an EnvironmentError that names it.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Returns how much it read, which is less than `size` only at the end of the file.
  size_t read(void* target, size_t size);

  /// The next `most` bytes, or all that is left. The memory taken follows what is there, not `most`.
  std::vector<std::byte> read_up_to(int64_t most);
  std::string read_rest();

 private:
  template <typename Bytes>
  Bytes read_bytes(size_t most);

  std::string path_;
  int descriptor_;
};

inline std::string read_file(const std::string& path) { return InputFile(path).read_rest(); }

enum class Readers : uint8_t { as_umask_allows, owner_only };

/// Writes `parts` to a new file and renames that to `path`, so that no failure, and no other process, meets
/// half a file. A link is followed, and a device or pipe is written in place.
void write_file(const std::string& path, std::initializer_list<std::string_view> parts,
                Readers readers = Readers::as_umask_allows);

/// Throws what `write_file` would for a missing or protected folder, so that no long work is done in vain.
void require_writable(const std::string& path);

/// Whether two paths lead to one place, whether or not a file is there yet.
bool same_file(const std::string& first, const std::string& second);

/// Throws an InputError if `output` is one of `inputs`, under any name or link.
void refuse_to_overwrite(const std::string& output, std::span<const std::string> inputs);

/// A new folder that only this user can enter. It is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace warploom
