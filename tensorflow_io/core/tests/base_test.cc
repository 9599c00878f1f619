#include <cstring>

#include "tensorflow_io/core/base/array.h"
#include "tensorflow_io/core/base/shared_library.h"
#include "tensorflow_io/core/tests/check.h"

namespace tfio {

TEST(PrintableKeepsUtf8AndEscapesTheRest) {
  CHECK(Printable("é € 😀") == "é € 😀");
  CHECK(Printable("a\xff\xc3") == "a\\xff\\xc3");
  CHECK(Printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");
  CHECK(Printable({"a\0b", 3}) == "a\\x00b");
}

TEST(ShapesThatOverflowAreRefused) {
  CHECK(ElementCount({2, 3, 4}, 1) == 12);
  CHECK_THROWS("no array", ElementCount({INT64_MAX, 2}));
  CHECK_THROWS("no array", ElementCount({-1}));
}

TEST(OffsetsMustRiseWithinTheData) {
  const int64_t offsets[] = {2, 5, 5, 4};
  CHECK(CheckedOffsets(offsets, 2, 5) == std::vector<int64_t>{0, 3, 3});
  CHECK_THROWS("damaged", CheckedOffsets(offsets, 2, 4));
  CHECK_THROWS("damaged", CheckedOffsets(offsets, 3, 9));
}

TEST(BuffersOfEverySizeAreAlignedAndWritable) {
  for (size_t size : {0, 1, 1 << 20, (64 << 20) + 1}) {
    const Buffer buffer(size);
    std::memset(buffer.data(), 1, size);
    CHECK(buffer.size() == size && reinterpret_cast<uintptr_t>(buffer.data()) % 64 == 0);
  }
}

TEST(AMissingLibraryListsWhatWasTried) {
  const SharedLibrary library = SharedLibrary::Find({"none/*.so"}, {"libtfio-absent.so"}, "f");
  void (*function)();
  CHECK(!library.ok());
  CHECK_THROWS("libtfio-absent.so", library.Bind("f", function));
}

}  // namespace tfio
