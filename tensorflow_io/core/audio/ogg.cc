// Vorbis and Opus in Ogg (RFC 3533).
//
//   page: "OggS" | version (1) | flags (1) | granule position (8) | stream serial (4) |
//         page number (4) | CRC-32 | segment count (1) | segment sizes | segments
//
// A file may be a chain of links, each a whole stream, as when files are joined end to end.

#include <algorithm>
#include <optional>
#include <vector>

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {
namespace {

constexpr int64_t kHeaderBytes = 27, kMaxPageBytes = kHeaderBytes + 255 + 255 * 255;
constexpr int64_t kOpusGranuleRate = 48000;

struct Page {
  int64_t start, end;
  int64_t granule;  // Counts samples to the end of the page; -1 if no packet ends on it.
  uint32_t serial, number;
};

// The size of the page that starts at `offset`, or zero if none does.
size_t PageBytes(Bytes& bytes, int64_t offset) {
  const std::string_view header = bytes.View(offset, kHeaderBytes + 255);
  if (header.size() < kHeaderBytes || header.substr(0, 4) != "OggS") return 0;
  const size_t segments = BigEndian(header, 26, 1);
  size_t size = kHeaderBytes + segments;
  for (uint8_t segment : header.substr(kHeaderBytes, segments)) size += segment;
  return size;
}

std::optional<Page> PageAt(Bytes& bytes, int64_t offset) {
  const size_t size = PageBytes(bytes, offset);
  const std::string_view page = bytes.View(offset, size);
  if (!size || page.size() < size) return {};
  uint32_t crc = 0;
  for (auto part : {page.substr(0, 22), std::string_view("\0\0\0\0", 4), page.substr(26)}) {
    crc = Crc<uint32_t, 0x04c11db7>(part, crc);
  }
  if (crc != LittleEndian(page, 22, 4)) return {};
  return Page{offset, offset + static_cast<int64_t>(size),
              static_cast<int64_t>(LittleEndian(page, 6, 8)),
              static_cast<uint32_t>(LittleEndian(page, 14, 4)),
              static_cast<uint32_t>(LittleEndian(page, 18, 4))};
}

// The last whole page that starts before `offset`.
Page PageBefore(Bytes& bytes, int64_t offset) {
  constexpr int64_t kStep = 8 << 10;
  for (int64_t end = offset; end > 0 && offset - end < 2 * kMaxPageBytes; end -= kStep) {
    const int64_t start = std::max<int64_t>(0, end - kStep);
    const std::string window(bytes.View(start, end - start + 3));
    for (size_t at = window.size(); at && (at = window.rfind("OggS", at - 1)) != window.npos;) {
      if (const auto page = PageAt(bytes, start + at)) return *page;
    }
  }
  throw bytes.Damaged("it has no valid page before byte ", offset);
}

class OggDecoder : public Decoder {
 public:
  OggDecoder(Bytes& bytes, Page first, Page last, bool opus, bool chained)
      : bytes_(bytes),
        first_(first),
        last_(last),
        checked_(first),
        opus_(opus),
        chained_(chained) {}

  bool Restart() {
    stream_ = SndStream::Open(bytes_, {"", {{first_.start, last_.end}}});
    checked_ = first_;
    // The links of a chain may suggest different rates, and Opus can give any of them at this one.
    if (stream_ && opus_ && chained_) stream_->SetOpusRate(kOpusGranuleRate);
    if (stream_) info = stream_->info(TF_FLOAT);
    return stream_ != nullptr;
  }

  void Read(int64_t start, int64_t count, char* out) override {
    if (start != stream_->frame()) MoveTo(start);
    stream_->Read(TF_FLOAT, count, out);
    // The decoder passes over a bad page in silence, which shifts every later sample.
    const int64_t read =
        start + count == info.frames ? last_.end : first_.start + stream_->offset();
    while (checked_.end < std::min(read, last_.end)) {
      const auto page = PageAt(bytes_, checked_.end);
      if (page && page->number == 0) {
        throw Error(TF_INVALID_ARGUMENT, bytes_.name, " is several Ogg files joined end to end. ",
                    "Download it first: in a local file, each of them is found and read.");
      }
      if (!page || page->number != checked_.number + 1) {
        throw bytes_.Damaged("the page at byte ", checked_.end, " is missing or not valid");
      }
      checked_ = *page;
    }
  }

  bool WorthSplitting() const override { return !opus_; }

 private:
  void MoveTo(int64_t start) {
    // Opus takes a while to reach the samples that it would have given without a seek.
    const int64_t target = std::min(start - (opus_ ? info.rate / 2 : 0), LastSafeTarget());
    const int64_t here = stream_->frame();
    // Its Vorbis seeks of up to two seconds forwards give wrong samples.
    if (here > start || target > here + 3 * info.rate) {
      if (target >= info.rate) {
        stream_->Seek(target);
        checked_ = PageBefore(bytes_, first_.start + stream_->offset());
        checked_ = PageBefore(bytes_, checked_.start);
      } else if (!Restart()) {
        throw bytes_.Damaged("its headers changed");
      }
    }
    stream_->Skip(start - stream_->frame());
  }

  // libsndfile misplaces a seek into the last page, whose granule position also trims the end.
  int64_t LastSafeTarget() {
    if (!safe_target_) {
      Page page = last_;
      for (int found = 0; found < 2 && page.start > first_.start; found += page.granule >= 0) {
        page = PageBefore(bytes_, page.start);
      }
      const double granules = static_cast<double>(last_.granule) - page.granule;
      const double frames = opus_ ? granules * info.rate / kOpusGranuleRate : granules;
      safe_target_ = info.frames - std::clamp<double>(frames, 0, info.frames);
    }
    return *safe_target_;
  }

  Bytes& bytes_;
  const Page first_, last_;
  Page checked_;
  const bool opus_, chained_;
  std::optional<int64_t> safe_target_;
  std::unique_ptr<SndStream> stream_;
};

// Null unless the range holds one stream, of Vorbis or Opus.
std::unique_ptr<Decoder> OpenLink(Bytes& bytes, Splice::Range link, bool chained) {
  const auto first = PageAt(bytes, link.start);
  const auto second = first ? PageAt(bytes, first->end) : first;
  if (!second) throw bytes.Damaged("its header pages are not valid");
  const Page last = PageBefore(bytes, link.end - 1);

  const int64_t packet = link.start + kHeaderBytes + 1;
  const bool opus = bytes.Has(packet, "OpusHead");
  // libsndfile would read only the first of several streams that lie side by side.
  if (second->serial != first->serial || last.serial != first->serial) return nullptr;
  if (!opus && !bytes.Has(packet, "\x01vorbis")) return nullptr;
  auto decoder = std::make_unique<OggDecoder>(bytes, *first, last, opus, chained);
  if (last.granule != 0) return decoder->Restart() ? std::move(decoder) : nullptr;
  // libsndfile refuses a file of headers alone. Both codecs keep the rate at the same place.
  const std::string_view header = bytes.View(packet, 16);
  decoder->info.channels = LittleEndian(header, opus ? 9 : 11, 1);
  decoder->info.rate = opus && chained ? kOpusGranuleRate : LittleEndian(header, 12, 4);
  return decoder;
}

// A link starts with the first pages of its streams, which carry a flag. Serial numbers cannot
// tell, since some encoders always use the same one.
std::vector<Splice::Range> FindLinks(Bytes& bytes, int64_t start, int64_t end) {
  std::vector<Splice::Range> links = {{start, end}};
  bool among_first_pages = true;
  for (size_t size; start < end && (size = PageBytes(bytes, start)); start += size) {
    const bool is_first = BigEndian(bytes.View(start, kHeaderBytes), 5, 1) & 2;
    if (is_first && !among_first_pages) {
      links.back().end = start;
      links.push_back({start, end});
    }
    among_first_pages = is_first;
  }
  return links;
}

// Reads links one after another. Only one is open at a time, since a recording can have thousands.
class ChainDecoder : public Decoder {
 public:
  explicit ChainDecoder(Bytes& bytes) : bytes_(bytes) {}

  // Returns false for a link that is not ours to decode.
  bool Add(Splice::Range link) {
    const auto decoder = OpenLink(bytes_, link, true);
    if (!decoder) return false;
    const Info& found = decoder->info;
    if (links_.empty()) info = {0, found.channels, found.rate};
    if (found.channels != info.channels || found.rate != info.rate) {
      throw bytes_.ChangesFormat(link.start);
    }
    if (found.frames < 0 || (found.frames | info.frames) >> 40) {
      throw bytes_.Damaged("it claims ", found.frames, " samples at byte ", link.start);
    }
    links_.push_back(link);
    ends_.push_back(info.frames += found.frames);
    return true;
  }

  void Read(int64_t start, int64_t count, char* out) override {
    while (count > 0) {
      const size_t index = std::upper_bound(ends_.begin(), ends_.end(), start) - ends_.begin();
      const int64_t first = index ? ends_[index - 1] : 0;
      if (!open_ || index != open_index_) {
        open_ = OpenLink(bytes_, links_[open_index_ = index], true);
        if (!open_ || open_->info.channels != info.channels) {
          throw bytes_.Damaged("its headers changed");
        }
      }
      const int64_t frames = std::min(count, ends_[index] - start);
      open_->Read(start - first, frames, out);
      out += frames * info.frame_bytes();
      start += frames;
      count -= frames;
    }
  }

 private:
  Bytes& bytes_;
  std::vector<Splice::Range> links_;
  std::vector<int64_t> ends_;  // Of each link, in samples from the start of the file.
  std::unique_ptr<Decoder> open_;
  size_t open_index_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> OpenOgg(Bytes& bytes, int64_t start) {
  const auto first = PageAt(bytes, start);
  if (!first) throw bytes.Damaged("its header pages are not valid");
  const int64_t end = EndBeforeTags(bytes);
  const Page last = PageBefore(bytes, end);
  const std::string rest(bytes.View(last.end, end - last.end));
  if (rest.find_first_not_of('\0') != rest.npos) {
    throw bytes.Damaged("its last page is incomplete");
  }

  // Finding the links takes a pass over the file, which a remote one is spared if its ends agree.
  std::vector<Splice::Range> links = {{start, last.end}};
  if (bytes.IsAtHand() || last.serial != first->serial) links = FindLinks(bytes, start, last.end);
  if (links.size() == 1) return OpenLink(bytes, links[0], false);
  auto chain = std::make_unique<ChainDecoder>(bytes);
  for (const Splice::Range& link : links) {
    if (!chain->Add(link)) return nullptr;
  }
  return chain;
}

}  // namespace tfio::audio
