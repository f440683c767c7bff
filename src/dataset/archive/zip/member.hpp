#pragma once

#include "dataset/archive/archive.hpp"
#include "dataset/archive/zip/directory.hpp"
#include "dataset/listing.hpp"

namespace histo::zip {

// What all the members of one zip share.
struct Archive {
  Archive(const Input& whole, const std::shared_ptr<const ByteSource>& open, const EndRecord& end,
          std::shared_ptr<const Listing> of)
      : listing(std::move(of)),
        directory(*open, end, [this] { listing->stop_if_unwanted(); }),
        file(whole, open) {}

  const std::shared_ptr<const Listing> listing;
  const Directory directory;
  const ArchiveFile file;
};

// Checks the member's own header against its entry, and gives the offset of its bytes. Throws FileError.
uint64_t find_data(const ByteSource& file, const Entry& entry);

// Reads and checks one member, on the thread that opens it. Both arguments must outlive it.
class Member : public histo::Member {
 public:
  Member(const Archive& archive, const Entry& entry) : archive_(archive), entry_(entry) {}

  std::shared_ptr<const ByteSource> open() const override { return open_as(std::nullopt); }
  std::shared_ptr<const ByteSource> open_container(Access access) const override { return open_as(access); }

 private:
  // `container` is set if it is opened as one.
  std::shared_ptr<const ByteSource> open_as(std::optional<Access> container) const;
  std::shared_ptr<const ByteSource> open_small(const ByteSource& file) const;
  std::shared_ptr<const ByteSource> open_window(const std::shared_ptr<const ByteSource>& file,
                                                bool is_container) const;
  std::shared_ptr<const ByteSource> inflate_large(const ByteSource& file) const;
  std::shared_ptr<const ByteSource> unpack_in_pieces(const ByteSource& file, bool is_container) const;
  MemberMemory::Hold reserve(uint64_t bytes) const;

  const Archive& archive_;
  const Entry& entry_;
};

}  // namespace histo::zip
