#include "dataset/archive/archive.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "io/byte_reader.hpp"

namespace histo {
namespace {

constexpr std::array<std::pair<std::string_view, Signature>, 12> kMagics{{
    {"PK\3\4", Signature::zip},
    {"PK\5\6", Signature::zip},
    {"PK\7\10PK", Signature::zip},  // the markers of a zip that is split, or was to be
    {"PK00PK", Signature::zip},
    {"\x1F\x8B", Signature::gzip},
    {"BZh", Signature::bzip2},
    {"\xFD\x37zXZ", Signature::xz},
    {"\x28\xB5\x2F\xFD", Signature::zstd},
    {"\x50\x2A\x4D\x18", Signature::zstd},  // pzstd begins with a frame to skip
    {"\x04\x22\x4D\x18", Signature::lz4},
    {"\x93NUMPY", Signature::npy},
    {"PAR1\x15", Signature::parquet},
}};

// The number is the process's, as its descriptors are.
constexpr int kMostHeldArchives = 128;
std::atomic<int> held_archives = 0;

}  // namespace

Signature signature_of(const ByteSource& file) {
  std::array<uint8_t, 512> bytes{};
  file.read_at(0, std::span(bytes).first(std::min<uint64_t>(bytes.size(), file.size())));
  const std::string_view head = as_text(bytes);
  if (head.substr(257).starts_with("ustar")) return Signature::tar;
  for (const auto& [magic, signature] : kMagics) {
    if (head.starts_with(magic)) return signature;
  }
  return Signature::none;
}

Signature signature_at(const std::string& path) try {
  return signature_of(OpenFile(path));
} catch (const FileError&) {
  return Signature::none;
}

ArchiveFile::ArchiveFile(const Input& whole, std::shared_ptr<const ByteSource> file)
    : held_(std::move(file)) {
  const auto* local = dynamic_cast<const OpenFile*>(held_.get());
  if (local == nullptr) return;
  path_ = whole.path;
  stamp_ = local->stamp();
  if (++held_archives <= kMostHeldArchives) return;
  --held_archives;
  held_.reset();
}

ArchiveFile::~ArchiveFile() {
  if (held_ && !path_.empty()) --held_archives;
}

std::shared_ptr<const ByteSource> ArchiveFile::open() const {
  if (held_) return held_;
  auto file = std::make_shared<const OpenFile>(path_);
  if (file->stamp() != stamp_) throw FileError("the archive changed while it was read");
  return file;
}

}  // namespace histo
