#include <random>

#include "tensorflow_io/core/idx/idx_loader.h"
#include "tensorflow_io/core/table/registry.h"
#include "tensorflow_io/core/tests/check.h"

namespace tfio {
namespace {

using namespace std::string_literals;
using testing::WriteFile;

// int16 [3, 2]: 1, 2, 3, 4, 5, -2.
const std::string kPlain = "\0\0\x0b\2\0\0\0\3\0\0\0\2\0\1\0\2\0\3\0\4\0\5\xff\xfe"s;
// The same, through the gzip program.
const std::string kPacked =
    "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x63\x60\xe0\x66\x62\x60\x60\x60\x06\x62\x26\x06"
    "\x46\x20\x66\x66\x60\x61\x60\xfd\xff\x0f\x00\x4b\x05\x02\x10\x18\x00\x00\x00"s;

std::vector<int16_t> Rows(IdxFile& file, int64_t start, int64_t count) {
  const Array array = file.Read(start, count);
  const auto* values = reinterpret_cast<const int16_t*>(array.data.data());
  return {values, values + array.size()};
}

}  // namespace

TEST(ReadsBigEndianRowsInAnyOrder) {
  for (const std::string& contents : {kPlain, kPacked}) {
    IdxFile file(WriteFile("rows", contents), "rows");
    CHECK(file.dtype() == TF_INT16 && file.dims() == Dims{3, 2});
    CHECK(Rows(file, 2, 1) == std::vector<int16_t>{5, -2});
    CHECK(Rows(file, 0, 2) == std::vector<int16_t>{1, 2, 3, 4});
  }
}

TEST(EveryTruncationIsAnErrorThatNamesTheFile) {
  for (const std::string& contents : {kPlain, kPacked}) {
    for (size_t size = 0; size < contents.size(); ++size) {
      CHECK_THROWS("the-name",
                   IdxFile(WriteFile("cut", contents.substr(0, size)), "the-name").Read(0, 3));
    }
  }
}

TEST(DamagedGzipIsAnErrorOrTheRightRows) {
  std::mt19937 random(0);
  for (int i = 0; i < 500; ++i) {
    std::string contents = kPacked;
    contents[random() % contents.size()] = random();
    try {
      IdxFile file(WriteFile("damaged", contents), "the-name");
      CHECK(Rows(file, 0, file.rows()) == std::vector<int16_t>{1, 2, 3, 4, 5, -2});
    } catch (const Error& error) {
      CHECK(std::string_view(error.what()).rfind("the-name", 0) == 0);
    }
  }
}

TEST(NoHeaderClaimsMoreThanThePlainFileHolds) {
  std::mt19937 random(0);
  for (int i = 0; i < 2000; ++i) {
    std::string contents = kPlain;
    for (int j = 0; j < 2; ++j) contents[2 + random() % 10] = random() % 2 ? random() % 15 : 255;
    try {
      IdxFile file(WriteFile("damaged", contents), "the-name");
      CHECK(4 + 4 * file.dims().size() + file.Read(0, file.rows()).data.size() == kPlain.size());
    } catch (const Error& error) {
      CHECK(std::string_view(error.what()).rfind("the-name", 0) == 0);
    }
  }
}

// Released graphs hold specs of this form.
TEST(AStoredSpecOpensWithoutPythonUnlessTheCountChanged) {
  const std::string path = WriteFile("stored", kPacked);
  CHECK(OpenTable("tfio/1 idx same\n3\0"s + path)->RowsInBlock(1) == 2);
  CHECK_THROWS("has 3 rows, but had 4", OpenTable("tfio/1 idx changed\n4\0"s + path));
  CHECK(IdxLoader({path}).Spec().find("\n3\0"s + path) != std::string::npos);
}

}  // namespace tfio
