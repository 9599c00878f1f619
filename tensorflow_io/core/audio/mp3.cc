// MPEG audio, layers I to III. A file is a run of frames with no index, so we make one.
//
//   header: sync (11 bits) | version (2) | layer (2) | no CRC (1) | bit rate (4) | rate (2) |
//           padding (1) | private (1) | channel mode (2) | 6 more bits
//
// The first frame may hold no sound but a Xing or Info tag, with the number of frames and bytes,
// and after that a LAME tag, with the samples that the encoder added at each end.

#include <algorithm>
#include <optional>
#include <utility>

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {
namespace {

constexpr int64_t kDecoderDelay = 529;
// A frame may keep this many of its bytes in earlier ones, of which this many are not for sharing.
constexpr int64_t kReservoirBytes = 511, kFrameOverheadBytes = 38;
// A segment cut at any byte starts with less than a frame of something else.
constexpr int64_t kMaxFrameBytes = 2881;

struct Header {
  uint32_t word;
  int64_t bytes, samples, rate, channels;

  bool Matches(const Header& other) const {
    return samples == other.samples && rate == other.rate && channels == other.channels;
  }
};

std::optional<Header> ParseHeader(uint32_t word) {
  static constexpr int16_t kKilobits[5][15] = {
      {0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448},
      {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
      {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
      {0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},
      {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}};
  static constexpr int kRates[3] = {44100, 48000, 32000};
  const int version = word >> 19 & 3, layer = 4 - (word >> 17 & 3);
  const int speed = word >> 12 & 15, rate_code = word >> 10 & 3, padding = word >> 9 & 1;
  if (word >> 21 != 0x7ff || version == 1 || layer == 4 || speed % 15 == 0 || rate_code == 3) {
    return {};
  }
  const bool mpeg1 = version == 3;
  const int64_t rate = kRates[rate_code] >> (mpeg1 ? 0 : version == 2 ? 1 : 2);
  const int64_t samples = layer == 1 ? 384 : layer == 2 || mpeg1 ? 1152 : 576;
  const int64_t bits = 1000 * kKilobits[mpeg1 ? layer - 1 : layer == 1 ? 3 : 4][speed];
  const int64_t slot = layer == 1 ? 4 : 1;
  const int64_t bytes = (samples / 8 / slot * bits / rate + padding) * slot;
  return Header{word, bytes, samples, rate, (word >> 6 & 3) == 3 ? 1 : 2};
}

std::optional<Header> HeaderAt(Bytes& bytes, int64_t offset) {
  return ParseHeader(BigEndian(bytes.View(offset, 4), 0, 4));
}

// The first offset in [from, to) where several frames follow each other, as chance does not.
std::optional<int64_t> FindFrames(Bytes& bytes, int64_t from, int64_t to, int64_t end) {
  for (int64_t start = from; start < to; ++start) {
    const auto first = HeaderAt(bytes, start);
    int64_t offset = start;
    for (int run = 1; first; ++run) {
      const auto header = HeaderAt(bytes, offset);
      if (!header || !header->Matches(*first)) break;
      offset += header->bytes;
      if (run == 5 || (offset == end && (run > 1 || start == from))) return start;
      if (offset > end && start == from && run > 1) return start;
    }
  }
  return {};
}

struct Tag {
  int64_t frames = -1, bytes = -1;
  int64_t skip = 0, padding = 0;  // Samples to drop at the start and at the end.
};

std::optional<Tag> ParseTag(std::string_view frame, const Header& header) {
  if (frame.size() > 54 && frame.substr(36, 4) == "VBRI") return Tag();
  const bool mono = header.channels == 1;
  size_t at = 4 + (header.samples == 1152 ? (mono ? 17 : 32) : (mono ? 9 : 17));
  const auto has = [&](std::string_view name) {
    return at < frame.size() && frame.substr(at, name.size()) == name;
  };
  if (!has("Xing") && !has("Info")) return {};
  const uint32_t flags = BigEndian(frame, at + 4, 4);
  at += 8;
  Tag tag;
  if (flags & 1) tag.frames = BigEndian(frame, std::exchange(at, at + 4), 4);
  if (flags & 2) tag.bytes = BigEndian(frame, std::exchange(at, at + 4), 4);
  at += (flags & 4 ? 100 : 0) + (flags & 8 ? 4 : 0);
  if (has("LAME") || has("Lav")) {
    const int64_t gaps = BigEndian(frame, at + 21, 3);
    tag.skip = (gaps >> 12) + kDecoderDelay;
    tag.padding = std::max<int64_t>(0, (gaps & 0xfff) - kDecoderDelay);
  }
  return tag;
}

class Mp3Decoder : public Decoder {
 public:
  Mp3Decoder(Bytes& bytes, int64_t start, int64_t end)
      : bytes_(bytes), header_(*HeaderAt(bytes, start)), end_(end), scanned_(start) {
    const auto found = ParseTag(bytes.View(start, header_.bytes), header_);
    const Tag tag = found.value_or(Tag());
    if (found) scanned_ += header_.bytes;
    int64_t frames = tag.frames;
    // A tag that accounts for every byte saves reading the whole file to learn its length.
    if (frames <= 0 || tag.bytes != end - start || frames > tag.bytes / 24) {
      Scan(INT64_MAX);
      frames = frames_.size();
      // Some encoders count the tag's own frame.
      if (frames + 1 < tag.frames) {
        throw bytes.Damaged("it claims ", tag.frames, " frames, but holds ", frames);
      }
    }
    skip_ = tag.skip;
    // Joined files keep the first one's tag, whose padding is then not at the end.
    const int64_t padding = frames == tag.frames ? tag.padding : 0;
    info = {std::max<int64_t>(0, frames * header_.samples - skip_ - padding), header_.channels,
            header_.rate, TF_FLOAT};
  }

  void Read(int64_t start, int64_t count, char* out) override {
    start += skip_;
    const int64_t needed = (start + count - 1) / header_.samples + 1;
    Scan(needed);
    if (static_cast<int64_t>(frames_.size()) < needed) {
      throw bytes_.Damaged("its frames end at byte ", scanned_);
    }
    const int64_t ahead = stream_ ? start - (origin_ + stream_->frame()) : -1;
    if (ahead < 0 || ahead > 16 * header_.samples || needed > stream_frames_) {
      Restart(start / header_.samples);
    }
    stream_->Skip(start - (origin_ + stream_->frame()));
    stream_->Read(TF_FLOAT, count, out);
  }

  bool WorthSplitting() const override { return true; }

 private:
  // Indexes frames until there are `count`, or the file ends.
  void Scan(int64_t count) {
    while (static_cast<int64_t>(frames_.size()) < count && scanned_ < end_) {
      const auto header = HeaderAt(bytes_, scanned_);
      if (header && header->Matches(header_)) {
        // Part of a frame is what a segment cut at any byte ends with.
        if (scanned_ + header->bytes > end_) return;
        frames_.push_back({scanned_, scanned_ + header->bytes});
        scanned_ += header->bytes;
      } else if (!SkipTags()) {
        const auto next = FindFrames(bytes_, scanned_, end_, end_);
        if (!next) return;
        if (*next > scanned_) throw bytes_.Damaged("byte ", scanned_, " starts no frame");
        throw bytes_.ChangesFormat(scanned_);
      }
    }
  }

  // Files that were joined end to end have their tags between them.
  bool SkipTags() {
    const int64_t next = bytes_.Has(scanned_, "TAG") ? scanned_ + 128 : scanned_;
    return std::exchange(scanned_, SkipLeadingTags(bytes_, next)) != scanned_;
  }

  // Starts a decoder early enough that `frame` comes out as it would from the start of the file.
  void Restart(int64_t frame) {
    int64_t first = std::max<int64_t>(0, frame - 2);
    for (int64_t held = 0; first > 0 && held < kReservoirBytes;) {
      --first;
      held += std::max<int64_t>(1, frames_[first].end - frames_[first].start - kFrameOverheadBytes);
    }
    // Silent frames follow ours, so that the decoder's guess of the length, where it would stop, is
    // longer than the truth. One goes first if the decoder would take our first for a tag.
    const bool lead = ParseTag(bytes_.View(frames_[first].start, 64), header_).has_value();
    const uint32_t word = header_.word | 1 << 16;
    std::string silence(header_.bytes, '\0');
    for (int i = 0; i < 4; ++i) silence[i] = word >> (24 - 8 * i);
    stream_frames_ = frames_.size();
    Splice splice{
        lead ? silence : "", {frames_[first]}, silence, (stream_frames_ + 64) * kMaxFrameBytes};
    for (int64_t i = first + 1; i < stream_frames_; ++i) {
      if (frames_[i].start != splice.ranges.back().end) splice.ranges.push_back(frames_[i]);
      splice.ranges.back().end = frames_[i].end;
    }
    stream_ = SndStream::Open(bytes_, std::move(splice));
    if (!stream_ || stream_->info(TF_FLOAT).channels != info.channels) {
      throw Error(TF_FAILED_PRECONDITION, bytes_.name,
                  " is an MP3, which this libsndfile did not open. It takes version 1.1 or later: "
                  "run pip install --upgrade soundfile");
    }
    origin_ = (first - lead) * header_.samples;
  }

  Bytes& bytes_;
  const Header header_;
  const int64_t end_;
  int64_t scanned_, skip_ = 0;
  std::vector<Splice::Range> frames_;
  std::unique_ptr<SndStream> stream_;
  int64_t origin_ = 0;         // The sample that the stream starts with.
  int64_t stream_frames_ = 0;  // How many frames were indexed when it was made.
};

// Containers can hold MPEG frames, and plain samples can look like them.
bool IsOtherFormat(Bytes& bytes, int64_t start) {
  for (std::string_view magic : {"RIFF", "riff", "FORM", "FLV", "caff", "NIST", "#!AMR",
                                 "\x1a\x45\xdf\xa3", "\x30\x26\xb2\x75"}) {
    if (bytes.Has(start, magic)) return true;
  }
  const bool transport_stream = bytes.Has(start, "G") && bytes.Has(start + 188, "G");
  return transport_stream || bytes.Has(start + 4, "ftyp") ||
         bytes.Has(start, std::string_view("\0\0\1\xba", 4));
}

}  // namespace

std::unique_ptr<Decoder> OpenMp3(Bytes& bytes, int64_t start) {
  if (IsOtherFormat(bytes, start)) return nullptr;
  // Taggers leave zeros after a tag that they have shortened.
  for (const int64_t limit = start + (1 << 20); start < limit;) {
    if (!bytes.Has(start, std::string_view("\0", 1))) break;
    ++start;
  }
  const int64_t end = EndBeforeTags(bytes);
  const auto first = FindFrames(bytes, start, std::min(end, start + kMaxFrameBytes), end);
  return first ? std::make_unique<Mp3Decoder>(bytes, *first, end) : nullptr;
}

}  // namespace tfio::audio
