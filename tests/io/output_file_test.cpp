#include "io/output_file.hpp"

#include "io/drafts.hpp"
#include "tests/support/temporary_folder.hpp"

namespace histo {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;
using OutputsTest = test::InTemporaryFolder;

TEST_F(OutputsTest, AppearTogetherAndLeaveNothingElse) {
  save("old", "before");
  fs::create_symlink("new", "link");
  Outputs outputs;
  outputs.add("old").write("after");
  outputs.add("link").write("behind a link");
  EXPECT_THROW(outputs.add("./new"), UsageError);
  EXPECT_EQ(load("old"), "before");
  outputs.commit();
  EXPECT_EQ(load("old"), "after");
  EXPECT_EQ(load("new"), "behind a link");
  EXPECT_EQ(listing(), (Names{"link", "new", "old"}));
}

TEST_F(OutputsTest, ARenameThatFailsUndoesThoseBeforeIt) {
  save("old", "before");
  {
    Outputs outputs;
    for (const char* name : {"old", "new", "last"}) outputs.add(name).write("after");
    fs::create_directory("last");
    EXPECT_THROW(outputs.commit(), Error);
  }
  EXPECT_EQ(load("old"), "before");
  EXPECT_EQ(listing(), (Names{"last", "old"}));
}

TEST_F(OutputsTest, OnlyDraftsThatAreSurelyAbandonedAreRemoved) {
  Outputs running;
  running.add("a").write("a");
  save(draft_name_in("."), "of a killed run");
  save(".histo-elsewhere-1.tmp", "");
  save(".histo-elsewhere-2.tmp", "");
  fs::last_write_time(".histo-elsewhere-2.tmp", fs::file_time_type::clock::now() - std::chrono::hours(25));
  Outputs().add("b");
  running.commit();
  EXPECT_EQ(listing(), (Names{".histo-elsewhere-1.tmp", "a"}));
}

}  // namespace
}  // namespace histo
