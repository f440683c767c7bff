#include "dataset/input.hpp"

#include <array>

#include "core/error.hpp"
#include "dataset/companions.hpp"
#include "dataset/names.hpp"
#include "io/content_hash.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

std::shared_ptr<const Companions> companions_of(const Input& input) {
  if (input.companions) return *input.companions;
  return find_companions(input.path, [](std::string path) -> std::optional<Input> {
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
    return Input{.path = std::move(path)};
  });
}

// Stores keep it, so it must not change. An absent sidecar has a stamp of zeros.
uint64_t digest_of(const FileStamp& mask, const FileStamp& metadata) {
  const std::array stamps{mask, metadata};
  return hash_of(MemorySource({reinterpret_cast<const uint8_t*>(stamps.data()), sizeof stamps}))[0] | 1;
}

OpenInput open_alone(const Input& input) {
  if (input.kind == Input::Kind::failed) throw FileError(input.reason);
  if (input.member) return {input.member->open(), input.stamp.value_or(FileStamp{})};
  const auto file = std::make_shared<const OpenFile>(input.path);
  return {file, file->stamp()};
}

OpenInput open_sidecar(const std::optional<Input>& sidecar) {
  try {
    return sidecar ? open_alone(*sidecar) : OpenInput{};
  } catch (const FileError& error) {
    throw FileError("its sidecar " + std::string(base_name(sidecar->path)) + ": " + error.what());
  }
}

std::optional<FileStamp> stamp_alone(const Input& input) {
  if (input.stamp || input.member) return input.stamp;
  struct stat status {};
  if (::stat(input.path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return stamp_from(status);
}

std::optional<uint64_t> with_mask(uint64_t digest, const Input& mask) {
  const auto stamp = mask.path.empty() ? FileStamp{} : marked(stamp_of(mask), mask.path);
  return stamp ? std::optional(digest_of({.companions = digest}, *stamp)) : std::nullopt;
}

std::optional<FileStamp> stamp_with_sidecars(const Input& input) {
  std::optional<FileStamp> stamp = stamp_alone(input);
  const auto companions = stamp ? companions_of(input) : nullptr;
  if (!companions) return stamp;
  const auto mask = companions->mask ? stamp_alone(*companions->mask) : FileStamp{};
  const auto metadata = companions->metadata ? stamp_alone(*companions->metadata) : FileStamp{};
  if (!mask || !metadata) return std::nullopt;
  stamp->companions = digest_of(*mask, *metadata);
  return stamp;
}

}  // namespace

OpenContainer open_container(const Input& input, Access access) {
  if (input.member) return {input.member->open_container(access), input.stamp};
  const OpenInput file = open_alone(input);
  return {file.bytes, file.stamp};
}

std::optional<FileStamp> marked(std::optional<FileStamp> stamp, std::string_view text) {
  const MemorySource bytes({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  if (stamp) stamp->changed_ns ^= static_cast<int64_t>(hash_of(bytes)[0]);
  return stamp;
}

OpenInput open_input(const Input& input) {
  OpenInput image = open_alone(input);
  if (const auto companions = companions_of(input)) {
    const OpenInput mask = open_sidecar(companions->mask);
    const OpenInput metadata = open_sidecar(companions->metadata);
    image.sidecars = {mask.bytes, metadata.bytes};
    image.stamp.companions = digest_of(mask.stamp, metadata.stamp);
  }
  image.sidecars.path = input.path;
  image.sidecars.is_on_disk = !input.member;
  if (input.mask) image.stamp.companions = with_mask(image.stamp.companions, *input.mask).value_or(1);
  return image;
}

std::optional<FileStamp> stamp_of(const Input& input) {
  std::optional<FileStamp> stamp = stamp_with_sidecars(input);
  if (!stamp || !input.mask) return stamp;
  const std::optional<uint64_t> digest = with_mask(stamp->companions, *input.mask);
  if (!digest) return std::nullopt;
  stamp->companions = *digest;
  return stamp;
}

}  // namespace histo
