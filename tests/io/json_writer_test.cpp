#include "io/json_writer.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "io/text.hpp"

namespace histo {
namespace {

TEST(JsonWriter, WritesNumbersExactlyAndNamesThatAreNotUtf8Twice) {
  std::string text;
  JsonWriter json(text);
  json.object([&] {
    json.key("whole").number(0xFFFFFFFFFFFFFFFFp0L);
    json.key("real").real(2);
    json.key("nan").real(NAN);
    json.escaped_key("\"").dense({{1, 5}}, 3);
    json.path("path", "a\xFF");
  });
  EXPECT_EQ(text, R"({"whole":18446744073709551615,"real":2.0,"nan":null,"\"":[0,5,0],)"
                  "\"path\":\"a\xEF\xBF\xBD\",\"path_hex\":\"61ff\"}");
}

TEST(JsonWriter, EscapesWhatATerminalWouldActOn) {
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  const std::string controls = "\x1B\x7F\u0080\u009F\u061C\u200E\u200F\u2028\u202A\u202E\u2066\u2069";
  EXPECT_EQ(as_json_string(controls),
            R"("\u001b\u007f\u0080\u009f\u061c\u200e\u200f\u2028\u202a\u202e\u2066\u2069")");
  EXPECT_EQ(as_utf8(controls), controls);
  const std::string harmless = "~\u00A0\u200D\u2027\u202F\U0001F600";
  EXPECT_EQ(as_json_string(harmless), '"' + harmless + '"');
}

}  // namespace
}  // namespace histo
