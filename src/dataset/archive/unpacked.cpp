#include "dataset/archive/unpacked.hpp"

#include "dataset/companions.hpp"

namespace histo {
namespace {

void fill(std::span<uint8_t> bytes, MemberSequence& sequence) {
  if (sequence.read(bytes) < bytes.size()) throw FileError("it is shorter than the archive says");
}

class UnpackedMember : public Member {
 public:
  UnpackedMember(std::shared_ptr<const Unpacked> bytes, std::shared_ptr<const Listing> listing)
      : bytes_(std::move(bytes)), listing_(std::move(listing)) {}

  std::shared_ptr<const ByteSource> open() const override { return in_use(bytes_, listing_->memory()); }
  // Not as in use, or its own large members would wait for it.
  std::shared_ptr<const ByteSource> open_container(Access /*access*/) const override { return bytes_; }
  uint64_t held_bytes() const override { return bytes_->held().size(); }

 private:
  std::shared_ptr<const Unpacked> bytes_;
  std::shared_ptr<const Listing> listing_;
};

class KeptMember : public Member {
 public:
  explicit KeptMember(std::shared_ptr<const ByteSource> bytes) : bytes_(std::move(bytes)) {}

  std::shared_ptr<const ByteSource> open() const override { return bytes_; }

 private:
  std::shared_ptr<const ByteSource> bytes_;
};

}  // namespace

void Unpacked::read_at(uint64_t offset, std::span<uint8_t> into) const {
  if (held_ < size_ && offset + into.size() > held_) refuse_large_member();
  MemorySource(held()).read_at(offset, into);
}

std::optional<Bytes> Unpacked::in_memory() const {
  return held_ == size_ ? std::optional<Bytes>(held()) : std::nullopt;
}

void refuse_large_member() {
  throw FileError("too large to unpack in memory: extract it, or raise --max-image-memory");
}

std::shared_ptr<Unpacked> unpack(MemberSequence& sequence, uint64_t size, std::string_view path,
                                 const Listing& listing, bool is_container,
                                 const std::function<MemberMemory::Hold()>& make_room) {
  const bool fits = size <= listing.memory().total();
  const bool is_sidecar = is_sidecar_name(path);
  const bool needs_a_look =
      size > kMemberHeadBytes && !is_sidecar && !is_container && !(fits && listing.has_image_name(path));
  std::shared_ptr<Unpacked> head;
  if (needs_a_look) {
    head = std::make_shared<Unpacked>(kMemberHeadBytes, size);
    fill(head->held(), sequence);
    if (!listing.is_image(head->held(), path).value_or(fits)) return head;
  }
  if (!fits) refuse_large_member();
  auto whole = std::make_shared<Unpacked>(size, size, make_room());
  if (head) std::ranges::copy(head->held(), whole->held().begin());
  fill(whole->held().subspan(head ? kMemberHeadBytes : 0), sequence);
  return whole;
}

std::shared_ptr<const ByteSource> in_use(const std::shared_ptr<const Unpacked>& bytes, MemberMemory& memory) {
  if (!bytes->has_reserved_memory()) return bytes;
  return {std::make_shared<std::pair<MemberMemory::Hold, MemberMemory::Hold>>(memory.use(), bytes),
          bytes.get()};
}

std::shared_ptr<const Member> member_of(std::shared_ptr<const Unpacked> bytes,
                                        std::shared_ptr<const Listing> listing) {
  return std::make_shared<UnpackedMember>(std::move(bytes), std::move(listing));
}

std::shared_ptr<const Member> member_of(std::shared_ptr<const ByteSource> bytes) {
  return std::make_shared<KeptMember>(std::move(bytes));
}

}  // namespace histo
