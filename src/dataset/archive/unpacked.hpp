#pragma once

#include "dataset/archive/sequence.hpp"
#include "dataset/listing.hpp"

namespace histo {

// A member's bytes in memory, or only the first of them.
class Unpacked : public ByteSource {
 public:
  // The first `held` of `size` bytes, which the caller fills in.
  Unpacked(uint64_t held, uint64_t size, MemberMemory::Hold memory = nullptr)
      : memory_(std::move(memory)),
        bytes_(std::make_unique_for_overwrite<uint8_t[]>(held)),
        held_(held),
        size_(size) {}

  uint64_t size() const override { return size_; }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override;
  std::optional<Bytes> in_memory() const override;

  std::span<uint8_t> held() const { return {bytes_.get(), held_}; }
  bool has_reserved_memory() const { return memory_ != nullptr; }

 private:
  MemberMemory::Hold memory_;
  std::unique_ptr<uint8_t[]> bytes_;
  uint64_t held_;
  uint64_t size_;
};

// No less than the pipeline reads of a file before it knows the kind.
constexpr uint64_t kMemberHeadBytes = uint64_t{1} << 20;

[[noreturn]] void refuse_large_member();

// Unpacks the sequence's current member, or only its head if it is no image and no container to open: enough
// to skip it like any other file. `make_room` is called before the whole is unpacked. Throws FileError.
std::shared_ptr<Unpacked> unpack(MemberSequence& sequence, uint64_t size, std::string_view path,
                                 const Listing& listing, bool is_container,
                                 const std::function<MemberMemory::Hold()>& make_room);

// The same bytes, which count as open for as long as the result lasts.
std::shared_ptr<const ByteSource> in_use(const std::shared_ptr<const Unpacked>& bytes, MemberMemory& memory);

// Members whose bytes are at hand.
std::shared_ptr<const Member> member_of(std::shared_ptr<const Unpacked> bytes,
                                        std::shared_ptr<const Listing> listing);
std::shared_ptr<const Member> member_of(std::shared_ptr<const ByteSource> bytes);

}  // namespace histo
