// WAV, RF64 and RIFX, whose numbers and samples are big-endian. Plain samples are copied straight
// from the file.
//
//   "RIFF", "RF64" or "RIFX" | size (4) | "WAVE" | chunks
//   chunk:  name (4) | size (4) | body | one byte more if the size is odd
//   "fmt ": encoding (2) | channels (2) | rate (4) | bytes a second (4) | frame bytes (2) |
//           bits (2) | if extensible, 8 bytes and then the true encoding (2)
//   "ds64": file size (8) | data size (8)

#include <algorithm>

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {
namespace {

constexpr int kPcm = 1, kFloat = 3, kALaw = 6, kMuLaw = 7, kNmsAdpcm = 0x38, kG721 = 0x40;
constexpr int kExtensible = 0xfffe;

// `BigEndian` or `LittleEndian`.
using ByteOrder = uint64_t (*)(std::string_view, size_t, int);

bool IsChunk(Bytes& bytes, int64_t offset) {
  const std::string_view header = bytes.View(offset, 8);
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  return header.size() == 8 && std::all_of(header.begin(), header.begin() + 4, printable);
}

// The size of the samples that start at `start`, given what their chunk claims.
int64_t DataSize(Bytes& bytes, int64_t start, uint64_t claimed, ByteOrder number) {
  const uint64_t left = bytes.size - start;
  // A program that writes to a pipe cannot go back, and leaves zero or about 2 or 4 GiB.
  if (claimed == 0) {
    const bool chunk_follows =
        IsChunk(bytes, start) && number(bytes.View(start, 8), 4, 4) <= left - 8;
    return chunk_follows ? 0 : left;
  }
  if (claimed == 0xffffffff || claimed >> 62) return left;
  if (claimed <= left) return claimed;
  if ((claimed >= 0x7ffe0000 && claimed <= 0x80000000) || claimed >> 16 == 0xffff) return left;
  throw bytes.Damaged("it claims ", claimed, " bytes of samples, but holds ", left);
}

class PlainDecoder : public Decoder {
 public:
  PlainDecoder(Bytes& bytes, int64_t start, int64_t frame_bytes, bool big_endian)
      : bytes_(bytes), start_(start), frame_bytes_(frame_bytes), big_endian_(big_endian) {}

  void Read(int64_t start, int64_t count, char* out) override {
    // 24-bit samples go to the end of the output, from where they are spread out to 32 bits.
    const int64_t spare = count * (info.frame_bytes() - frame_bytes_);
    bytes_.Copy(start_ + start * frame_bytes_, count * frame_bytes_, out + spare);
    if (big_endian_) {
      const int64_t width = frame_bytes_ / info.channels;
      char* const end = out + count * info.frame_bytes();
      for (char* sample = out + spare; sample < end; sample += width) {
        std::reverse(sample, sample + width);
      }
    }
    const auto* in = reinterpret_cast<const uint8_t*>(out + spare);
    for (int64_t i = 0; i < spare; ++i, in += 3) {
      reinterpret_cast<uint32_t*>(out)[i] = in[0] << 8 | in[1] << 16 | uint32_t{in[2]} << 24;
    }
  }

 private:
  Bytes& bytes_;
  const int64_t start_, frame_bytes_;
  const bool big_endian_;
};

// The two logarithmic encodings of telephones (ITU-T G.711), one byte to a sample.
class G711Decoder : public Decoder {
 public:
  G711Decoder(Bytes& bytes, int64_t start, bool a_law) : bytes_(bytes), start_(start) {
    for (int byte = 0; byte < 256; ++byte) {
      const int code = byte ^ (a_law ? 0x55 : 0xff), exponent = code >> 4 & 7, step = code & 15;
      const int size = !a_law     ? ((8 * step + 132) << exponent) - 132
                       : exponent ? (16 * step + 264) << (exponent - 1)
                                  : 16 * step + 8;
      values_[byte] = byte & 0x80 ? size : -size;
    }
  }

  void Read(int64_t start, int64_t count, char* out) override {
    const int64_t samples = count * info.channels;
    bytes_.Copy(start_ + start * info.channels, samples, out + samples);
    for (int64_t i = 0; i < samples; ++i) {
      reinterpret_cast<int16_t*>(out)[i] = values_[static_cast<uint8_t>(out[samples + i])];
    }
  }

 private:
  Bytes& bytes_;
  const int64_t start_;
  int16_t values_[256];
};

int EncodingOf(std::string_view format, ByteOrder number) {
  if (number(format, 0, 2) != kExtensible) return number(format, 0, 2);
  // In RIFX, SoX swaps the true encoding as two bytes, and libsndfile as four.
  return number(format, 24, 2) ? number(format, 24, 2) : number(format, 24, 4);
}

// Null for a compressed encoding.
std::unique_ptr<Decoder> DecoderFor(Bytes& bytes, std::string_view format, Splice::Range data,
                                    ByteOrder number) {
  const int encoding = EncodingOf(format, number);
  const int64_t channels = number(format, 2, 2), rate = number(format, 4, 4);
  if (!channels) throw bytes.Damaged("its format chunk is missing or names no channels");
  // Writers get the frame size wrong more often than the bits, but it may add padding.
  const int64_t least = (number(format, 14, 2) + 7) / 8;
  const int64_t stated = number(format, 12, 2) / channels;
  const int64_t width = least == 3 && stated == 4 ? 4 : least;

  std::unique_ptr<Decoder> decoder;
  TF_DataType dtype = TF_INT16;
  if ((encoding == kALaw || encoding == kMuLaw) && width == 1) {
    decoder = std::make_unique<G711Decoder>(bytes, data.start, encoding == kALaw);
  } else if (encoding == kPcm && width >= 1 && width <= 4) {
    dtype = width == 1 ? TF_UINT8 : width == 2 ? TF_INT16 : TF_INT32;
  } else if (encoding == kFloat && (width == 4 || width == 8)) {
    dtype = width == 4 ? TF_FLOAT : TF_DOUBLE;
  } else {
    return nullptr;
  }
  if (!decoder) {
    decoder =
        std::make_unique<PlainDecoder>(bytes, data.start, width * channels, number == BigEndian);
  }
  decoder->info = {(data.end - data.start) / (width * channels), channels, rate, dtype};
  return decoder;
}

}  // namespace

std::unique_ptr<Decoder> OpenWav(Bytes& bytes, int64_t start) {
  const ByteOrder number = bytes.Has(start, "RIFX") ? BigEndian : LittleEndian;
  std::string format;
  Splice::Range data = {0, 0};
  uint64_t long_size = 0xffffffff;
  for (int64_t offset = start + 12; format.empty() || !data.start;) {
    const std::string header(bytes.View(offset, 8));
    if (!IsChunk(bytes, offset)) {
      throw bytes.Damaged("it has no ", format.empty() ? "format" : "data", " chunk");
    }
    const std::string name = header.substr(0, 4);
    int64_t size = number(header, 4, 4);
    offset += 8;
    if (name == "fmt ") format = bytes.View(offset, std::min<int64_t>(size, 40));
    if (name == "ds64") long_size = number(bytes.View(offset, 16), 8, 8);
    if (name == "data") {
      size = DataSize(bytes, offset, size == 0xffffffff ? long_size : size, number);
      data = {offset, offset + size};
      if (!format.empty()) break;
    }
    offset += size;
    // Some writers leave out the byte that should follow an odd chunk.
    if (size % 2 && !IsChunk(bytes, offset)) ++offset;
  }
  if (auto decoder = DecoderFor(bytes, format, data, number)) return decoder;
  // FFmpeg reads no compressed RIFX, lacks NMS ADPCM, and distorts G.721.
  const int encoding = EncodingOf(format, number);
  if (number != BigEndian && encoding != kNmsAdpcm && encoding != kG721) return nullptr;
  return OpenWithSndfile(bytes, {"", {{start, bytes.size}}});
}

}  // namespace tfio::audio
