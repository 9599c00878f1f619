// FLAC (RFC 9639). The header's length is zero in a file that was written to a pipe, and is the
// original's in a segment cut from one, so the length comes from the first and last frames.
//
//   "fLaC" | metadata blocks, STREAMINFO first | frames
//   block: last (1 bit) and type (7 bits) | size (3) | body
//   frame: sync (15 bits) and "numbers count samples" (1 bit) | size and rate codes (1) |
//          channels and bits (1) | number, coded like UTF-8 | size (0-2) | rate (0-2) | CRC-8 |
//          samples | CRC-16

#include <algorithm>
#include <optional>

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {
namespace {

constexpr int64_t kStreamInfoBytes = 34, kMaxHeaderBytes = 16, kSearchedBytes = 64 << 20;

struct Frame {
  int64_t first, count;
};

std::optional<Frame> ParseFrame(std::string_view data, int64_t block_size) {
  if (BigEndian(data, 0, 2) >> 1 != 0x7ffc) return {};
  const int size_code = BigEndian(data, 2, 1) >> 4, rate_code = BigEndian(data, 2, 1) & 15;
  const uint32_t lead = BigEndian(data, 4, 1);
  const int ones = __builtin_clz(~(lead << 24));
  if (size_code == 0 || rate_code == 15 || ones == 1 || ones == 8) return {};
  int64_t number = lead & (0x7f >> ones);
  size_t end = 5;
  for (int i = 1; i < ones; ++i) number = number << 6 | (BigEndian(data, end++, 1) & 0x3f);

  int64_t count = size_code == 1 ? 192 : size_code < 6 ? 144 << size_code : 1 << size_code;
  if (size_code == 6 || size_code == 7) {
    count = BigEndian(data, end, size_code - 5) + 1;
    end += size_code - 5;
  }
  end += rate_code == 12 ? 1 : rate_code > 12 ? 2 : 0;
  if (end >= data.size() || Crc<uint8_t, 0x07>(data.substr(0, end + 1))) return {};
  return Frame{data[1] & 1 ? number : number * block_size, count};
}

// The frame that ends where `tail` does.
std::optional<Frame> LastFrame(std::string_view tail, int64_t block_size) {
  // Each try reads to the end, and by chance only one header in megabytes looks right.
  int tries = 8;
  for (size_t at = tail.size(); tries && at-- > 0;) {
    if (tail[at] != '\xff') continue;
    const auto frame = ParseFrame(tail.substr(at), block_size);
    if (frame && Crc<uint16_t, 0x8005>(tail.substr(at)) == 0) return frame;
    tries -= frame.has_value();
  }
  return {};
}

// Whether another file starts in [offset, end): its mark, and the header of its STREAMINFO.
bool HoldsAnotherFile(Bytes& bytes, int64_t offset, int64_t end) {
  constexpr int64_t kStep = 256 << 10, kMarkBytes = 8;
  for (; offset < end; offset += kStep) {
    const std::string_view data = bytes.View(offset, kStep + kMarkBytes);
    for (size_t at = 0; (at = data.find("fLaC", at)) != data.npos; ++at) {
      if ((BigEndian(data, at + 4, 4) & 0x7fffffff) == kStreamInfoBytes) return true;
    }
  }
  return false;
}

}  // namespace

std::unique_ptr<Decoder> OpenFlac(Bytes& bytes, int64_t start) {
  std::string stream_info(bytes.View(start + 8, kStreamInfoBytes));
  int64_t offset = start + 4;
  for (bool last = false; !last;) {
    const uint32_t header = BigEndian(bytes.View(offset, 4), 0, 4);
    offset += 4 + (header & 0xffffff);
    if (!header || offset > bytes.size) throw bytes.Damaged("its metadata is incomplete");
    last = header >> 31;
  }
  if (stream_info.size() < kStreamInfoBytes) throw bytes.Damaged("it has no stream header");
  const int64_t block_size = BigEndian(stream_info, 2, 2);
  const uint64_t packed = BigEndian(stream_info, 10, 8);
  const int64_t rate = packed >> 44, channels = (packed >> 41 & 7) + 1;
  const int64_t bits = (packed >> 36 & 31) + 1, claimed = packed & 0xfffffffff;

  int64_t first = 0, stop = 0, end = std::max(offset, EndBeforeTags(bytes));
  if (end > offset) {
    const auto head = ParseFrame(bytes.View(offset, kMaxHeaderBytes), block_size);
    if (!head) throw bytes.Damaged("its first frame is not valid");
    // No frame is much longer than its samples would be uncompressed.
    const int64_t span = std::min(end - offset, block_size * channels * (bits + 1) / 8 + 1024);
    const auto tail = LastFrame(bytes.View(end - span, span), block_size);
    if (!tail) throw bytes.Damaged("its last frame is incomplete");
    first = head->first;
    stop = tail->first + tail->count;
    if (stop <= first || stop >> 36) throw bytes.Damaged("its frames are out of order");
    // In files joined end to end the last frame is the last file's, so the length would be wrong.
    // Only a search can tell, which a long or remote file is spared if its header agrees.
    const bool at_hand =
        bytes.size <= kSearchedBytes && (bytes.location.empty() || IsLocal(bytes.location));
    if ((at_hand || (claimed && claimed != stop)) && HoldsAnotherFile(bytes, offset, end)) {
      throw bytes.Damaged("it is several FLAC files joined end to end");
    }
  } else if (claimed) {
    throw bytes.Damaged("it claims ", claimed, " samples, but holds none");
  }

  for (int i = 0; i < 8; ++i) stream_info[17 - i] = (packed - claimed + stop) >> 8 * i;
  const std::string header = std::string("fLaC\x80\0\0\x22", 8) + stream_info;
  auto stream = SndStream::Open(bytes, {header, {{offset, end}}});
  if (!stream && stop) return nullptr;
  auto decoder = std::make_unique<SeekingDecoder>(std::move(stream), first);
  const TF_DataType dtype = bits <= 8 ? TF_UINT8 : bits <= 16 ? TF_INT16 : TF_INT32;
  decoder->info = {stop - first, channels, rate, dtype};
  return decoder;
}

}  // namespace tfio::audio
