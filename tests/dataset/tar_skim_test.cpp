#include "dataset/archive/tar_skim.hpp"

#include <tuple>

#include "tests/dataset/scratch.hpp"

namespace histo::test {
namespace {

using Members = std::vector<
    std::tuple<std::string, MemberHeader::Type, std::optional<uint64_t>, std::optional<uint64_t>>>;

// Checks an exact skim against libarchive.
Skim skim_of(const std::string& tar) {
  const MemorySource source({reinterpret_cast<const uint8_t*>(tar.data()), tar.size()});
  const auto add_to = [](Members& members) {
    return [&members](const MemberHeader& it) { members.emplace_back(it.name, it.type, it.size, it.offset); };
  };
  Members skimmed;
  const Skim skim = skim_tar(source, add_to(skimmed), [] {});
  if (skim != Skim::exact) return skim;
  Members read;
  FileCursor cursor(source);
  MemberSequence sequence(cursor, MemberSequence::Format::plain_tar, [] {});
  while (const auto header = sequence.next()) add_to(read)(*header);
  EXPECT_EQ(skimmed, read);
  return skim;
}

TEST(TarSkim, IsExactOnlyWhereItEqualsLibarchive) {
  const Files files{{"a", "1"},
                    {std::string(100, 'b'), ""},
                    {std::string(80, 'c') + "/" + std::string(80, 'd'), noise(512, 1)},
                    {std::string(300, 'e'), noise(513, 2)}};
  for (const char* name : {"x.tar", "x.gnutar"}) {
    const std::string tar = packed(name, files);
    EXPECT_EQ(skim_of(tar), Skim::exact);
    EXPECT_EQ(skim_of(tar + tar), Skim::exact);
    EXPECT_NE(skim_of(tar + "x"), Skim::exact);
    for (size_t size = 256; size < tar.size() - 512; size += 256)
      EXPECT_NE(skim_of(tar.substr(0, size)), Skim::exact);
    for (size_t at = 0; at < tar.size(); ++at) {
      SCOPED_TRACE(at);
      std::string damaged = tar;
      damaged[at] ^= static_cast<char>(1 << at % 8);
      skim_of(damaged);
    }
  }
}

}  // namespace
}  // namespace histo::test
