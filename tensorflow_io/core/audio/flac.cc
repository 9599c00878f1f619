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
// libFLAC holds up to this many bytes that it has not yet decoded.
constexpr int64_t kDecoderBufferBytes = 16 << 10;

struct Format {
  int64_t rate, channels, bits;

  bool operator!=(const Format& other) const {
    return rate != other.rate || channels != other.channels || bits != other.bits;
  }
};

struct Frame {
  int64_t number, count;
  bool counts_samples;  // Whether `number` is that of its first sample, or that of the frame.
  Format format;

  // No frame is much longer than its samples would be uncompressed.
  int64_t MaxBytes() const { return count * format.channels * (format.bits + 1) / 8 + 1024; }
};

// A header may leave its rate and depth to `stream`.
std::optional<Frame> ParseFrame(std::string_view data, const Format& stream) {
  if (BigEndian(data, 0, 2) >> 1 != 0x7ffc) return {};
  const int size_code = BigEndian(data, 2, 1) >> 4, rate_code = BigEndian(data, 2, 1) & 15;
  const int channel_code = BigEndian(data, 3, 1) >> 4, bits_code = BigEndian(data, 3, 1) >> 1 & 7;
  const uint32_t lead = BigEndian(data, 4, 1);
  const int ones = __builtin_clz(~(lead << 24));
  if (size_code == 0 || rate_code == 15 || channel_code > 10 || bits_code == 3) return {};
  if (ones == 1 || ones == 8) return {};
  int64_t number = lead & (0x7f >> ones);
  size_t end = 5;
  for (int i = 1; i < ones; ++i) number = number << 6 | (BigEndian(data, end++, 1) & 0x3f);

  int64_t count = size_code == 1 ? 192 : size_code < 6 ? 144 << size_code : 1 << size_code;
  if (size_code == 6 || size_code == 7) {
    count = BigEndian(data, end, size_code - 5) + 1;
    end += size_code - 5;
  }
  const int64_t rates[] = {stream.rate, 88200, 176400, 192000, 8000, 16000, 22050, 24000,
                           32000,       44100, 48000,  96000,  1000, 1,     10};
  int64_t rate = rates[rate_code];
  // The last three codes give the unit of a rate that is written out.
  if (rate_code >= 12) {
    const int width = rate_code == 12 ? 1 : 2;
    rate *= BigEndian(data, end, width);
    end += width;
  }
  if (end >= data.size() || Crc<uint8_t, 0x07>(data.substr(0, end + 1))) return {};
  const int64_t depths[] = {stream.bits, 8, 12, 0, 16, 20, 24, 32};
  const Format format = {rate, channel_code < 8 ? channel_code + 1 : 2, depths[bits_code]};
  return Frame{number, count, (data[1] & 1) != 0, format};
}

// The frame that ends where `tail` does.
std::optional<Frame> LastFrame(std::string_view tail, const Format& stream) {
  // Each try reads to the end, and by chance only one header in megabytes looks right.
  int tries = 8;
  for (size_t at = tail.size(); tries && at-- > 0;) {
    if (tail[at] != '\xff') continue;
    const auto frame = ParseFrame(tail.substr(at), stream);
    if (frame && Crc<uint16_t, 0x8005>(tail.substr(at)) == 0) return frame;
    tries -= frame.has_value();
  }
  return {};
}

// The frame after the one that starts `data`. The checksum and the numbers both have to agree, so
// bytes that only look like a header have none.
std::optional<Frame> NextFrame(std::string_view data, const Frame& frame, const Format& stream) {
  uint16_t crc = 0;
  for (size_t at = 0, next; (next = data.find('\xff', at + 1)) != data.npos; at = next) {
    crc = Crc<uint16_t, 0x8005>(data.substr(at, next - at), crc);
    const auto found = crc ? std::nullopt : ParseFrame(data.substr(next), stream);
    const int64_t step = found ? found->number - frame.number : 0;
    if (step == 1 || step == frame.count) return found;
  }
  return {};
}

// libsndfile gives every frame the format of the first, so the frames that it reads are checked.
class FlacDecoder : public Decoder {
 public:
  struct Layout {
    Splice::Range frames;
    int64_t header_bytes;  // Of the header that libsndfile is given in place of the file's.
    int64_t first_sample, max_frame_bytes;
    Format format;
  };

  FlacDecoder(Bytes& bytes, std::unique_ptr<SndStream> stream, const Layout& layout)
      : bytes_(bytes), stream_(std::move(stream)), layout_(layout), checked_(layout.frames.start) {}

  void Read(int64_t start, int64_t count, char* out) override {
    if (start != next_) {
      stream_->Seek(layout_.first_sample + start);
      const int64_t decoded = Offset() - kDecoderBufferBytes - layout_.max_frame_bytes;
      checked_ = std::max(layout_.frames.start, decoded);
    }
    // Short runs are checked while their bytes are still in memory.
    for (next_ = start + count; count > 0; count -= kRunFrames) {
      try {
        stream_->Read(info.dtype, std::min(count, kRunFrames), out);
      } catch (const Error& error) {
        // A change of channels can stop the decoder, and is the better explanation.
        if (error.code() == TF_DATA_LOSS) CheckFormats();
        throw;
      }
      CheckFormats();
      out += std::min(count, kRunFrames) * info.frame_bytes();
    }
  }

  bool WorthSplitting() const override { return true; }

 private:
  static constexpr int64_t kRunFrames = 4096;

  // How far into the file the decoder has read.
  int64_t Offset() const { return layout_.frames.start + stream_->offset() - layout_.header_bytes; }

  void CheckFormats() {
    const Format& format = layout_.format;
    for (const int64_t end = std::min(Offset(), layout_.frames.end); checked_ < end;) {
      const std::string_view data = bytes_.View(checked_, end - checked_ + kMaxHeaderBytes);
      std::optional<Frame> other;
      size_t at = 0;
      for (; (at = data.find('\xff', at)) < static_cast<size_t>(end - checked_); ++at) {
        other = ParseFrame(data.substr(at), format);
        if (other && other->format != format) break;
        other.reset();
      }
      if (!other) {
        checked_ = end;
        return;
      }
      const int64_t offset = checked_ + at;
      if (NextFrame(bytes_.View(offset, other->MaxBytes()), *other, format)) {
        throw bytes_.ChangesFormat(offset);
      }
      checked_ = offset + 1;
    }
  }

  Bytes& bytes_;
  const std::unique_ptr<SndStream> stream_;
  const Layout layout_;
  int64_t checked_, next_ = 0;
};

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
  const Format format = {rate, channels, bits};
  const int64_t max_frame_bytes = Frame{0, block_size, false, format}.MaxBytes();

  int64_t first = 0, stop = 0, end = std::max(offset, EndBeforeTags(bytes));
  if (end > offset) {
    const auto head = ParseFrame(bytes.View(offset, kMaxHeaderBytes), format);
    if (!head) throw bytes.Damaged("its first frame is not valid");
    const auto last_within = [&](int64_t span) {
      span = std::min(span, end - offset);
      return LastFrame(bytes.View(end - span, span), format);
    };
    auto tail = last_within(max_frame_bytes);
    // A frame with more channels or bits than the stream's can be longer.
    if (!tail) tail = last_within(Frame{0, block_size, false, {rate, 8, 32}}.MaxBytes());
    if (!tail) throw bytes.Damaged("its last frame is incomplete");

    bool counts_samples = head->counts_samples;
    // Before the header had a bit for it, a range of block sizes meant that numbers count samples.
    if (!counts_samples && static_cast<int64_t>(BigEndian(stream_info, 0, 2)) != block_size) {
      const auto second = NextFrame(bytes.View(offset, max_frame_bytes), *head, format);
      counts_samples = !second || second->number != head->number + 1;
    }
    first = head->number * (counts_samples ? 1 : block_size);
    stop = tail->number * (counts_samples ? 1 : block_size) + tail->count;
    // libFLAC goes by that range alone, so it is closed if the numbers count frames after all.
    if (!counts_samples) stream_info.replace(0, 2, stream_info.substr(2, 2));
    // In files joined end to end the last frame is the last file's, so the length would be wrong.
    // Only a search can tell, which a long or remote file is spared if its header agrees.
    const bool at_hand = bytes.size <= kSearchedBytes && bytes.IsAtHand();
    if ((at_hand || (claimed && claimed != stop)) && HoldsAnotherFile(bytes, offset, end)) {
      throw bytes.Damaged("it is several FLAC files joined end to end");
    }
    if (head->format != format || tail->format != format) throw bytes.ChangesFormat();
    if (stop <= first || stop >> 36) throw bytes.Damaged("its frames are out of order");
  } else if (claimed) {
    throw bytes.Damaged("it claims ", claimed, " samples, but holds none");
  }

  for (int i = 0; i < 8; ++i) stream_info[17 - i] = (packed - claimed + stop) >> 8 * i;
  const std::string header = std::string("fLaC\x80\0\0\x22", 8) + stream_info;
  auto stream = SndStream::Open(bytes, {header, {{offset, end}}});
  if (!stream && stop) return nullptr;
  const FlacDecoder::Layout layout = {
      {offset, end}, static_cast<int64_t>(header.size()), first, max_frame_bytes, format};
  auto decoder = std::make_unique<FlacDecoder>(bytes, std::move(stream), layout);
  const TF_DataType dtype = bits <= 8 ? TF_UINT8 : bits <= 16 ? TF_INT16 : TF_INT32;
  decoder->info = {stop - first, channels, rate, dtype};
  return decoder;
}

}  // namespace tfio::audio
