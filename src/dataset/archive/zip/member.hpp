#pragma once

#include "dataset/archive/archive.hpp"
#include "dataset/archive/zip/directory.hpp"
#include "dataset/listing.hpp"

namespace histo::zip {

// What all the members of one zip share.
struct Archive {
  Archive(const std::string& path, const std::shared_ptr<const OpenFile>& open, const EndRecord& end,
          std::shared_ptr<const Listing> of)
      : listing(std::move(of)),
        directory(*open, end, [this] { listing->stop_if_unwanted(); }),
        file(path, open) {}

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

  std::shared_ptr<const ByteSource> open() const override;

 private:
  std::shared_ptr<const ByteSource> open_small(const ByteSource& file) const;
  std::shared_ptr<const ByteSource> open_window(const std::shared_ptr<const OpenFile>& file) const;
  std::shared_ptr<const ByteSource> inflate_large(const ByteSource& file) const;
  std::shared_ptr<const ByteSource> unpack_in_pieces(const ByteSource& file) const;
  MemberMemory::Hold reserve(uint64_t bytes) const;

  const Archive& archive_;
  const Entry& entry_;
};

}  // namespace histo::zip
