#include "dataset/archive/members.hpp"

#include <map>

#include "dataset/archive/compression/two_passes.hpp"
#include "dataset/archive/entries.hpp"
#include "dataset/archive/link_index.hpp"
#include "dataset/archive/sidecar_spool.hpp"
#include "dataset/archive/tar_skim.hpp"
#include "dataset/archive/unpacked.hpp"
#include "dataset/companions.hpp"
#include "dataset/names.hpp"
#include "io/cores.hpp"

namespace histo {
namespace {

using Format = MemberSequence::Format;
using Type = MemberHeader::Type;

// Enough for every preset of xz and zstd. An archive that needs more waits until it is the only one read.
constexpr uint64_t kUsualWindowBytes = uint64_t{128} << 20;

class LambdaMember : public Member {
 public:
  using Opener = std::function<std::shared_ptr<const ByteSource>()>;

  LambdaMember(Opener open, uint64_t held_bytes) : open_(std::move(open)), held_bytes_(held_bytes) {}

  std::shared_ptr<const ByteSource> open() const override { return open_(); }
  uint64_t held_bytes() const override { return held_bytes_; }

 private:
  Opener open_;
  uint64_t held_bytes_;
};

// A first pass finds the sidecars and the damage, and a second gives the members.
class MemberReader {
 public:
  MemberReader(const ArchiveInOrder& archive, std::shared_ptr<const OpenFile> file,
               const MemberOutlet& outlet)
      : archive_(archive),
        listing_(*archive.listing),
        outlet_(outlet),
        file_(std::move(file)),
        entries_(archive.path, file_->stamp(), archive.shard) {}

  void run() {
    if (archive_.signature == Signature::zip) return read_uncompressed(Format::zip);
    if (archive_.signature == Signature::tar || archive_.signature == Signature::none)
      return read_plain_tar();
    try {
      read_compressed(kUsualWindowBytes);
    } catch (const WindowTooLarge&) {
      if (listing_.memory().total() <= kUsualWindowBytes) throw;
      outlet_.make_room(listing_.memory().total());
      read_compressed(listing_.memory().total());
    }
  }

 private:
  void read_plain_tar() {
    bool has_sidecars = false;
    const auto look_at = [&](const MemberHeader& header) {
      ++position_;
      has_sidecars = has_sidecars || is_sidecar_name(header.name);
    };
    const Skim skim = skim_tar(*file_, look_at, stop_);
    outlet_.expect(position_ / archive_.shard.count);
    if (skim != Skim::exact) return read_uncompressed(Format::plain_tar, has_sidecars || skim == Skim::lost);
    position_ = 0;
    if (has_sidecars) skim_tar(*file_, std::bind_front(&MemberReader::keep_if_sidecar, this), stop_);
    position_ = 0;
    if (skim_tar(*file_, std::bind_front(&MemberReader::give, this), stop_) != Skim::exact) {
      throw FileError("it changed while it was read");
    }
  }

  void read_uncompressed(Format format, bool needs_survey = true) {
    FileCursor first(*file_);
    FileCursor second(*file_);
    if (needs_survey) survey(first, format, [](Input&) {});
    give_members(second, format);
  }

  void read_compressed(uint64_t most_window) {
    FirstPass first([&] { return open_decompressor(archive_.signature, *file_, most_window); });
    std::vector<std::pair<Input*, uint64_t>> sidecar_ends;
    survey(first, Format::unpacked_tar,
           [&](Input& sidecar) { sidecar_ends.emplace_back(&sidecar, sequence_->position()); });
    first.finish(stop_);
    for (const auto& [sidecar, end] : sidecar_ends) {
      if (end > first.trusted_bytes()) ArchiveEntries::fail(*sidecar, "no checksum vouches for it");
    }
    give_members(*std::move(first).second_pass(usable_cores() / 2), Format::unpacked_tar);
  }

  void survey(ByteStream& stream, Format format, const std::function<void(Input&)>& after_sidecar) {
    position_ = 0;
    try {
      MemberSequence sequence(stream, format, stop_);
      sequence_ = &sequence;
      while (const auto header = sequence.next()) {
        if (Input* sidecar = keep_if_sidecar(*header)) {
          after_sidecar(*sidecar);
        } else if (!header->size) {
          measure_member();
        }
      }
    } catch (const NotAnArchive&) {
      if (!has_archive_extension(archive_.path)) throw;  // some other compressed file, not worth unpacking
    } catch (const FileError&) {
      // The second pass reports it when it gets there.
    }
    outlet_.expect(position_ / archive_.shard.count);
  }

  Input* keep_if_sidecar(const MemberHeader& header) {
    ++position_;
    if (header.type == Type::folder || !is_sidecar_name(header.name)) return nullptr;
    Input& sidecar = entries_.add_sidecar(header.name);
    attach_bytes(header, sidecar);
    return &sidecar;
  }

  void measure_member() {
    try {
      sequence_->read_rest([this](Bytes piece) { measured_sizes_[position_] += piece.size(); });
    } catch (const FileError&) {
      // As above, and the members after it may be whole.
    }
  }

  void give_members(ByteStream& stream, Format format) {
    position_ = 0;
    MemberSequence sequence(stream, format, stop_);
    sequence_ = &sequence;
    while (const auto header = sequence.next()) give(*header);
  }

  void give(const MemberHeader& header) {
    ++position_;
    std::optional<Input> entry = entries_.entry_for(header.name, header.type == Type::folder);
    if (!entry) return;
    if (header.type != Type::other && !ArchiveEntries::is_passed_over(header.name))
      attach_bytes(header, *entry);
    outlet_.put(std::move(*entry));
  }

  void attach_bytes(const MemberHeader& header, Input& entry) {
    try {
      if (header.type != Type::file) return attach_link(header, entry);
      if (header.offset) return attach_window(header, entry);
      if (!is_sidecar_name(entry.path)) return attach_copy(header, entry);
      const auto kept = spool_.keep(*sequence_, listing_.memory().total());
      attach(entry, kept->size(), [kept] { return kept; });
    } catch (const FileError& error) {
      ArchiveEntries::fail(entry, error.what());
    }
  }

  void attach_link(const MemberHeader& link, Input& entry) {
    if (link.offset) {
      if (!links_) links_.emplace(*file_, stop_);
      if (const MemberHeader* target = links_->target_of(link)) return attach_window(*target, entry);
    }
    if (listing_.has_image_name(link.name) || is_sidecar_name(link.name)) refuse_link(link.link_target);
  }

  void attach_window(const MemberHeader& header, Input& entry) {
    const uint64_t offset = header.offset.value_or(0);
    const uint64_t size = header.size.value_or(0);
    if (size > file_->size() - offset) throw FileError("the archive ends inside it");
    if (!shared_file_) shared_file_ = std::make_shared<const ArchiveFile>(archive_.path, file_);
    attach(entry, size, [file = shared_file_, offset, size] {
      return std::make_shared<FileWindow>(file->open(), offset, size);
    });
  }

  void attach_copy(const MemberHeader& header, Input& entry) {
    const uint64_t size = header.size ? *header.size : measured_sizes_[position_];
    const auto copy = unpack(*sequence_, size, entry.path, listing_, [&] {
      outlet_.make_room(size);
      return size > kLeadBytes ? listing_.memory().reserve(size, stop_) : nullptr;
    });
    if (archive_.signature == Signature::zip && copy->in_memory()) {
      sequence_->read_rest([](Bytes) { throw FileError("it is longer than the archive says"); });
    }
    const auto open = [copy, listing = archive_.listing] { return in_use(copy, listing->memory()); };
    attach(entry, size, open, copy->held().size());
  }

  void attach(Input& entry, uint64_t size, LambdaMember::Opener open, uint64_t held_bytes = 0) const {
    entries_.attach(entry, std::make_shared<LambdaMember>(std::move(open), held_bytes), size, position_);
  }

  const ArchiveInOrder& archive_;
  const Listing& listing_;
  const MemberOutlet& outlet_;
  const std::function<void()> stop_ = [this] { listing_.stop_if_unwanted(); };
  const std::shared_ptr<const OpenFile> file_;
  std::shared_ptr<const ArchiveFile> shared_file_;
  ArchiveEntries entries_;
  MemberSequence* sequence_ = nullptr;  // of the pass under way
  uint64_t position_ = 0;
  std::map<uint64_t, uint64_t> measured_sizes_;  // by position, where a header has none
  SidecarSpool spool_;
  std::optional<LinkIndex> links_;
};

}  // namespace

void read_members(const ArchiveInOrder& archive, const MemberOutlet& outlet) {
  Input::Kind kind = Input::Kind::failed;
  std::string reason;
  std::shared_ptr<const OpenFile> file;
  try {
    file = std::make_shared<const OpenFile>(archive.path);
    MemberReader(archive, file, outlet).run();
    if (archive.known_damage.empty()) return;
  } catch (const NotAnArchive& error) {
    if (archive.signature == Signature::tar) {
      reason = std::string(kDamagedArchive) + "its first header is unreadable";
    } else if (has_archive_extension(archive.path)) {
      reason = error.what();
    } else if (archive.known_damage.empty()) {
      kind = Input::Kind::skipped;
    }
  } catch (const RefusedArchive& error) {
    reason = error.what();
  } catch (const FileError& error) {
    reason = std::string(file ? kDamagedArchive : "") + error.what();
  }
  if (!archive.known_damage.empty()) reason = std::string(kDamagedArchive) + archive.known_damage;
  if (auto whole = entry_for_whole(archive.path, archive.shard, kind, std::move(reason))) {
    outlet.put(std::move(*whole));
  }
}

}  // namespace histo
