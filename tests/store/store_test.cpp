#include "store/store.hpp"

#include "core/error.hpp"
#include "tests/support/temporary_folder.hpp"

namespace histo {
namespace {

using namespace std::string_literals;
using StoreTest = test::InTemporaryFolder;

TEST_F(StoreTest, AWritersLockOutlivesOtherDescriptorsOfItsFile) {
  auto writer = Store::open_to_write("run.db", {});
  std::filesystem::create_hard_link("run.db", "alias");
  load("alias");
  EXPECT_THROW(Store::open_to_read("alias"), Error);
  EXPECT_THROW(Store::open_to_write("run.db", {}), Error);
  writer.reset();
  EXPECT_TRUE(Store::open_to_write("alias", {})->files().is_empty());
}

TEST_F(StoreTest, ReadersShareAStoreAndEachKeepsWritersOut) {
  Store::open_to_write("run.db", {});
  const auto reader = Store::open_to_read("run.db");
  Store::open_to_read("run.db");
  EXPECT_THROW(Store::open_to_write("run.db", {}), Error);
}

TEST_F(StoreTest, KeepsEveryOptionAndTheWholeStamp) {
  const CountOptions options{ColorMode::gray, {-0.1L, 0xFFFFFFFFFFFFFFFFp0L}, true, 7, {{0.1, 1e300}}, true};
  const FileStamp stamp{1, -2, 3, UINT64_MAX - 4};
  {
    const auto store = Store::open_to_write("run.db", options);
    store->files().insert(0, pack({.path = "a\xFF", .warnings = {"", "ends in a break\n"}, .stamp = stamp}));
    store->commit();
  }
  const auto store = Store::open_to_read("run.db");
  EXPECT_EQ(store->settings().options, options);
  EXPECT_EQ(store->files().read(store->files().ids_in_input_order().at(0)).stamp, stamp);
}

TEST_F(StoreTest, OldRulesHoldOnlyForKindsThatTheFirstBytesShowToBeSpared) {
  const auto holds = [](const std::string& bytes, uint32_t rules = 1, Outcome outcome = Outcome::counted) {
    save("photo.jpg", bytes);
    return still_holds({.path = "photo.jpg", .outcome = outcome}, rules);
  };
  // A thumbnail's frame header lies inside the metadata, and says nothing of the image.
  const std::string jpeg = "\xFF\xD8\xFF\xE1\x00\x06\xFF\xC0\x00\x11\xFF\xDB\x00\x02"s;
  for (const std::string& spared :
       {jpeg + "\xFF\xC0\x00\x11"s, jpeg + "\xFF\xC2\x00\x11"s, "\x89PNG"s, "GIF89a"s, "BM"s, "P5 1 1"s}) {
    EXPECT_TRUE(holds(spared));
    EXPECT_FALSE(holds(spared, kCurrentRules + 1));
    EXPECT_FALSE(holds(spared, 1, Outcome::skipped));
  }
  for (const std::string& changed : {jpeg + "\xFF\xC9\x00\x11"s, jpeg + "\xFF\xCA\x00\x11"s, jpeg, "II*\0"s,
                                     "MM\0+"s, "RIFF"s, "\0\0\0\x0CjP"s, "\xFF\x4F\xFF\x51"s}) {
    EXPECT_FALSE(holds(changed));
    EXPECT_TRUE(holds(changed, kCurrentRules));
  }
}

}  // namespace
}  // namespace histo
