#include "dataset/archive/zip/member.hpp"

#include <libdeflate.h>

#include <utility>

#include "dataset/archive/entries.hpp"
#include "dataset/archive/unpacked.hpp"
#include "dataset/archive/zip/inflating_source.hpp"
#include "dataset/companions.hpp"

namespace histo::zip {
namespace {

constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;
constexpr uint16_t kDeflate64 = 9;

// Up to this size, a member is read at one go into a buffer that its thread keeps.
constexpr uint64_t kSmallBytes = uint64_t{8} << 20;
// libdeflate cannot be interrupted, and needs the packed bytes in memory too.
constexpr uint64_t kMostBytesAtOneGo = uint64_t{256} << 20;
// Room for the usual extra fields, so that one read takes a header and the bytes after it.
constexpr uint64_t kUsualExtraBytes = 128;

// A member in memory that its thread has used before, and so has in its cache and need not fault in.
class InThreadBuffer : public ByteSource {
 public:
  explicit InThreadBuffer(size_t bytes) : buffer_(std::exchange(spare(), {})) {
    if (buffer_.size() < bytes) buffer_ = std::vector<uint8_t>(bytes + bytes / 4);
  }
  ~InThreadBuffer() override {
    if (buffer_.size() > spare().size()) spare() = std::move(buffer_);
  }

  uint64_t size() const override { return member.size(); }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    MemorySource(member).read_at(offset, into);
  }
  std::optional<Bytes> in_memory() const override { return member; }

  std::span<uint8_t> buffer() { return buffer_; }

  Bytes member;

 private:
  static std::vector<uint8_t>& spare() {
    thread_local std::vector<uint8_t> buffer;
    return buffer;
  }

  std::vector<uint8_t> buffer_;
};

[[noreturn]] void refuse_entry() {
  throw FileError("the zip directory and the member's own header disagree");
}

uint64_t bytes_from(const Entry& entry, const ByteSource& file) {
  const uint64_t least = kMemberHeaderBytes + entry.stored_name.size();
  if (entry.offset > file.size() || file.size() - entry.offset < least) refuse_entry();
  return file.size() - entry.offset;
}

// `header` reaches at least to the end of the name.
uint64_t checked_header_size(Bytes header, const Entry& entry, const ByteSource& file) {
  const auto plain_slash = [](char c) { return c == '\\' ? '/' : c; };
  const std::string_view name = as_text(header).substr(kMemberHeaderBytes, field(header, 26, 2));
  if (!as_text(header).starts_with(kMemberSignature) || field(header, 26, 2) != entry.stored_name.size() ||
      !std::ranges::equal(name, entry.stored_name, {}, plain_slash, plain_slash)) {
    refuse_entry();
  }
  const uint64_t size = kMemberHeaderBytes + name.size() + field(header, 28, 2);
  const uint64_t available = bytes_from(entry, file);
  if (size > available || entry.packed_size > available - size) throw FileError("the archive ends inside it");
  return size;
}

void inflate(Bytes packed, std::span<uint8_t> into) {
  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  if (libdeflate_deflate_decompress(inflater.get(), packed.data(), packed.size(), into.data(), into.size(),
                                    nullptr) != LIBDEFLATE_SUCCESS) {
    throw FileError("bad deflate data");
  }
}

struct Checksum {
  Checksum& add(Bytes bytes) {
    if (!bytes.empty()) crc = libdeflate_crc32(crc, bytes.data(), bytes.size());
    size += bytes.size();
    return *this;
  }
  void check(const Entry& entry) const {
    if (crc != entry.crc || size != entry.size) throw FileError("its CRC does not match");
  }

  uint32_t crc = 0;
  uint64_t size = 0;
};

}  // namespace

uint64_t find_data(const ByteSource& file, const Entry& entry) {
  std::vector<uint8_t> header(
      std::min(bytes_from(entry, file), kMemberHeaderBytes + entry.stored_name.size()));
  file.read_at(entry.offset, header);
  return entry.offset + checked_header_size(header, entry, file);
}

std::shared_ptr<const ByteSource> Member::open_as(std::optional<Access> container) const try {
  if (entry_.is_encrypted) throw FileError("it is encrypted");
  if (entry_.method == kDeflate64) {
    throw FileError("histo does not read Deflate64: extract the zip, or make it again with plain deflate");
  }
  const uint64_t most = std::max(entry_.size, entry_.packed_size);
  if (most <= kSmallBytes && (entry_.method == kStored || entry_.method == kDeflated)) {
    // Not through the shared pointer, whose count all workers would fight over.
    const ByteSource* held = archive_.file.held();
    return held != nullptr ? open_small(*held) : open_small(*archive_.file.open());
  }
  const std::shared_ptr<const ByteSource> file = archive_.file.open();
  if (entry_.method == kStored) return open_window(file, container.has_value());
  if (entry_.method == kDeflated && container == Access::in_order) {
    return open_inflating(std::make_shared<FileWindow>(file, find_data(*file, entry_), entry_.packed_size),
                          entry_, [listing = archive_.listing] { listing->stop_if_unwanted(); });
  }
  const Listing& listing = *archive_.listing;
  const bool at_one_go = entry_.method == kDeflated && most <= kMostBytesAtOneGo &&
                         entry_.size + entry_.packed_size <= listing.memory().total() &&
                         listing.has_image_name(entry_.name);
  return at_one_go ? inflate_large(*file) : unpack_in_pieces(*file, container.has_value());
} catch (const FileError& error) {
  throw FileError(std::string(kUnreadableMember) + error.what());
}

std::shared_ptr<const ByteSource> Member::open_small(const ByteSource& file) const {
  const uint64_t room_for_header = kMemberHeaderBytes + entry_.stored_name.size() + kUsualExtraBytes;
  const uint64_t read_bytes = std::min(room_for_header + entry_.packed_size, bytes_from(entry_, file));
  const auto source =
      std::make_shared<InThreadBuffer>(read_bytes + (entry_.method == kStored ? 0 : entry_.size));
  const std::span<uint8_t> read = source->buffer().first(read_bytes);
  file.read_at(entry_.offset, read);
  const uint64_t header_size = checked_header_size(read, entry_, file);
  const bool has_all = header_size <= room_for_header;
  const std::span<uint8_t> packed = read.subspan(has_all ? header_size : 0, entry_.packed_size);
  if (!has_all) file.read_at(entry_.offset + header_size, packed);
  source->member = packed;
  if (entry_.method == kDeflated && entry_.size + entry_.packed_size > 0) {
    const std::span<uint8_t> inflated = source->buffer().subspan(read_bytes, entry_.size);
    inflate(packed, inflated);
    source->member = inflated;
  }
  Checksum().add(source->member).check(entry_);
  return source;
}

// Decoders read a large image in any order, so it is checked first. So is what seems to be no image, which
// may be one whose first bytes are damaged, unless that would take long.
std::shared_ptr<const ByteSource> Member::open_window(const std::shared_ptr<const ByteSource>& file,
                                                      bool is_container) const {
  const Listing& listing = *archive_.listing;
  auto window = std::make_shared<FileWindow>(file, find_data(*file, entry_), entry_.packed_size);
  FileCursor cursor(*window);
  if (entry_.size != entry_.packed_size) refuse_entry();
  if (!is_container && entry_.size > listing.memory().total() &&
      !listing.is_image(cursor.ahead(kMemberHeadBytes), entry_.name).value_or(true)) {
    return window;
  }
  Checksum sum;
  for (; cursor.remaining() > 0; listing.stop_if_cancelled()) sum.add(cursor.next_block());
  sum.check(entry_);
  return window;
}

std::shared_ptr<const ByteSource> Member::inflate_large(const ByteSource& file) const {
  const uint64_t offset = find_data(file, entry_);
  const auto whole =
      std::make_shared<Unpacked>(entry_.size, entry_.size, reserve(entry_.size + entry_.packed_size));
  auto source = in_use(whole, archive_.listing->memory());
  const Unpacked packed(entry_.packed_size, entry_.packed_size);
  file.read_at(offset, packed.held());
  inflate(packed.held(), whole->held());
  Checksum().add(whole->held()).check(entry_);
  return source;
}

std::shared_ptr<const ByteSource> Member::unpack_in_pieces(const ByteSource& file, bool is_container) const {
  const Listing& listing = *archive_.listing;
  find_data(file, entry_);
  FileCursor cursor(file, entry_.offset);
  MemberSequence sequence(cursor, MemberSequence::Format::zip, [&] { listing.stop_if_cancelled(); });
  if (!sequence.next()) refuse_entry();
  MemberMemory::Hold unpacking;
  const auto bytes = unpack(sequence, entry_.size, entry_.name, listing, is_container, [&] {
    MemberMemory::Hold memory = reserve(entry_.size);
    if (memory) unpacking = listing.memory().use();
    return memory;
  });
  if (entry_.size > listing.memory().total()) return bytes;
  Checksum sum = Checksum().add(bytes->held());
  sequence.read_rest([&](Bytes piece) {
    if (sum.add(piece).size > entry_.size) refuse_entry();
  });
  sum.check(entry_);
  return is_container ? bytes : in_use(bytes, listing.memory());
}

// A sidecar is opened while its image is, so it must not wait.
MemberMemory::Hold Member::reserve(uint64_t bytes) const {
  if (bytes <= kSmallBytes || is_sidecar_name(entry_.name)) return nullptr;
  return archive_.listing->memory().reserve(bytes, [this] { archive_.listing->stop_if_cancelled(); });
}

}  // namespace histo::zip
