#include <sys/stat.h>

#include <future>

#include "core/error.hpp"
#include "tests/dataset/scratch.hpp"

namespace histo::test {
namespace {

using namespace std::chrono_literals;

using Listing = Scratch;

TEST_F(Listing, KnowsRoughlyWhatIsToCome) {
  Files files;
  std::string lines;
  for (int i = 100; i < 200; ++i) {
    files.emplace_back(std::to_string(i / 10) + "/" + std::to_string(i) + ".png", "image");
    lines += write("data/" + files.back().first, "image") + "\n";
  }
  std::vector<std::pair<InputSpec, double>> cases{{{{path("data")}}, 100},
                                                  {{.files_from = write("list", lines)}, 100}};
  for (const char* name : {"x.tar", "x.tar.gz", "x.zip"}) {
    cases.push_back({{{write(name, packed(name, files))}}, 100});
    cases.push_back({{std::vector(20, path(name))}, 2000});
  }
  for (const auto& [spec, total] : cases) {
    const auto lister = list_inputs(spec, {});
    for (int given = 1; lister->next(); ++given)
      ASSERT_NEAR(lister->entries_to_come(), total - given, total / 20);
    EXPECT_EQ(lister->entries_to_come(), 0);
  }
}

TEST_F(Listing, StopsWaitingForAListWhenItIsAbandoned) {
  ASSERT_EQ(::mkfifo(path("list").c_str(), 0600), 0);
  const auto lister = list_inputs({.files_from = path("list")}, {});
  auto waiting = std::async(std::launch::async, [&] { return lister->next(); });
  EXPECT_EQ(waiting.wait_for(100ms), std::future_status::timeout)
      << "a FIFO without a writer is not at its end";
  lister->abandon();
  EXPECT_THROW(waiting.get(), Cancelled);
}

TEST_F(Listing, FindsASidecarThatIsMadeWhileTheListArrives) {
  ASSERT_EQ(::mkfifo(path("list").c_str(), 0600), 0);
  const auto lister = list_inputs({.files_from = path("list")}, {});
  std::ofstream list(path("list"));
  const std::string image = write("data/a.tif", "image");
  for (int i = 0; i < 40; ++i) {
    if (i == 30) write("data/a.tif.msk", "mask");
    list << image << '\n' << std::flush;
    EXPECT_EQ(text_of(open_input(lister->next().value_or(Input{})).sidecars.mask), i < 30 ? "none" : "mask");
  }
}

TEST_F(Listing, OfAZipHoldsNoBytesAndOutlivesItsLister) {
  const std::vector paths(300, write("x.zip", packed("x.zip", {{"a", "image"}})));
  const std::vector<Input> entries = entries_of({paths});
  ASSERT_EQ(entries.size(), paths.size());
  for (const Input& entry : entries) {
    EXPECT_EQ(entry.member->held_bytes(), 0);
    EXPECT_EQ(text_of(open_input(entry).bytes), "image");
  }
  write("x.zip", packed("x.zip", {{"a", "changed"}}));
  EXPECT_THROW(open_input(entries.back()), FileError) << "too many for all to have been kept open";
}

}  // namespace
}  // namespace histo::test
