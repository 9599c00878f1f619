#include "tensorflow_io/core/audio/encoder.h"

#include <algorithm>
#include <cmath>

#include "tensorflow_io/core/audio/sndfile.h"

namespace tfio::audio {
namespace {

// libsndfile's numbers for containers, encodings and commands.
constexpr int kWav = 0x10000, kFlac = 0x170000, kOgg = 0x200000, kRf64 = 0x220000, kMpeg = 0x230000;
constexpr int kSigned8 = 1, kPcm16 = 2, kPcm24 = 3, kPcm32 = 4, kUnsigned8 = 5, kFloat = 6;
constexpr int kDouble = 7, kVorbis = 0x60, kOpus = 0x64, kLayer3 = 0x82;
constexpr int kAddPeakChunk = 0x1050, kUpdateHeaderNow = 0x1060, kSetClipping = 0x10c0;

// The Vorbis encoder puts each write on the stack.
constexpr int64_t kChunkFrames = 4096;

struct Format {
  int code;
  const char* limits;
  bool fits;
};

int WavEncoding(const Info& info, const char* samples) {
  if (info.dtype == TF_UINT8) return kUnsigned8;
  if (info.dtype == TF_INT16) return kPcm16;
  if (info.dtype != TF_INT32) return info.dtype == TF_FLOAT ? kFloat : kDouble;
  const auto* values = reinterpret_cast<const int32_t*>(samples);
  const auto has_low_bits = [](int32_t value) { return value & 0xff; };
  return std::any_of(values, values + info.frames * info.channels, has_low_bits) ? kPcm32 : kPcm24;
}

Format Choose(std::string_view name, const Info& info, const char* samples) {
  const auto rate_in = [&](std::initializer_list<int> rates) {
    return std::count(rates.begin(), rates.end(), info.rate) > 0;
  };
  if (name == "wav") {
    const int container = info.frames * info.frame_bytes() < 0xffff0000 ? kWav : kRf64;
    return {container | WavEncoding(info, samples), "up to 1024 channels", info.channels <= 1024};
  }
  if (name == "flac") {
    const int encoding = info.dtype == TF_UINT8   ? kSigned8
                         : info.dtype == TF_INT16 ? kPcm16
                                                  : kPcm24;
    return {kFlac | encoding, "up to 8 channels, at up to 65535 Hz or a multiple of 10 to 655350",
            info.channels <= 8 && info.rate <= (info.rate % 10 ? 65535 : 655350)};
  }
  if (name == "vorbis") {
    return {kOgg | kVorbis, "up to 255 channels at up to 200000 Hz",
            info.channels <= 255 && info.rate <= 200000};
  }
  if (name == "opus") {
    return {kOgg | kOpus, "up to 255 channels at 8000, 12000, 16000, 24000 or 48000 Hz",
            info.channels <= 255 && rate_in({8000, 12000, 16000, 24000, 48000})};
  }
  if (name != "mp3") throw Error(TF_INVALID_ARGUMENT, "There is no audio format '", name, "'.");
  return {kMpeg | kLayer3,
          "1 or 2 channels at 8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100 or 48000 Hz",
          info.channels <= 2 &&
              rate_in({8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000})};
}

struct Output {
  std::string data;
  int64_t offset = 0;
  bool failed = false;

  static Output& Of(void* user) { return *static_cast<Output*>(user); }

  int64_t Write(const char* in, int64_t count) noexcept {
    try {
      data.resize(std::max<size_t>(data.size(), offset + count));
    } catch (const std::exception&) {
      failed = true;
      return 0;
    }
    std::copy_n(in, count, data.data() + offset);
    offset += count;
    return count;
  }
};

SndIo output_io = {[](void* user) -> int64_t { return Output::Of(user).data.size(); },
                   [](int64_t offset, int whence, void* user) {
                     Output& self = Output::Of(user);
                     return self.offset = SeekTarget(offset, whence, self.offset, self.data.size());
                   },
                   [](void*, int64_t, void*) -> int64_t { return 0; },
                   [](const void* in, int64_t count, void* user) {
                     return Output::Of(user).Write(static_cast<const char*>(in), count);
                   },
                   [](void* user) { return Output::Of(user).offset; }};

int64_t WriteExact(void* file, const Array& chunk) {
  const Sndfile& library = Sndfile::Get();
  const char* data = chunk.data.data();
  if (chunk.dtype == TF_UINT8) {
    std::vector<int16_t> wide(chunk.size());
    for (size_t i = 0; i < wide.size(); ++i) wide[i] = (static_cast<uint8_t>(data[i]) - 128) * 256;
    return library.write_int16(file, wide.data(), chunk.dims[0]);
  }
  const auto write = chunk.dtype == TF_INT16   ? library.write_int16
                     : chunk.dtype == TF_INT32 ? library.write_int32
                     : chunk.dtype == TF_FLOAT ? library.write_float
                                               : library.write_double;
  return write(file, data, chunk.dims[0]);
}

// LAME ends the process on a sample that is not finite, or is absurdly loud.
Array CheckedFloats(Array chunk, std::string_view format) {
  chunk = ToFloat(std::move(chunk));
  const auto* values = reinterpret_cast<const float*>(chunk.data.data());
  for (int64_t i = 0, count = chunk.size(); i < count; ++i) {
    if (!(std::fabs(values[i]) <= 64)) {
      throw Error(TF_INVALID_ARGUMENT, "Cannot encode the sample ", values[i], " as ", format,
                  ". Scale float samples to lie between -1 and 1.");
    }
  }
  return chunk;
}

}  // namespace

std::string Encode(std::string_view name, const Info& info, const char* samples) {
  const Format format = Choose(name, info, samples);
  const auto refusal = [&](std::string_view cause) {
    return Error(TF_INVALID_ARGUMENT, "Cannot encode ", info.channels, " channels at ", info.rate,
                 " Hz as ", name, ", which holds ", format.limits, cause,
                 ". Give [samples, channels], and resample if need be.");
  };
  if (!format.fits || info.channels < 1 || info.rate < 1 || info.rate > INT32_MAX) {
    throw refusal("");
  }
  const Sndfile& library = Sndfile::Get();
  Output output;
  SndInfo wanted = {0, static_cast<int>(info.rate), static_cast<int>(info.channels), format.code, 0,
                    0};
  std::unique_ptr<void, int (*)(void*)> file(
      library.open(&output_io, Sndfile::kWrite, &wanted, &output), library.close);
  if (!file) throw refusal(" (libsndfile refused)");
  // The peak chunk holds the time of writing.
  library.command(file.get(), kAddPeakChunk, nullptr, 0);
  library.command(file.get(), kSetClipping, nullptr, 1);
  // Otherwise the header waits for the first sample.
  if (info.frames == 0 && name != "vorbis")
    library.command(file.get(), kUpdateHeaderNow, nullptr, 0);

  const bool is_float = info.dtype == TF_FLOAT || info.dtype == TF_DOUBLE;
  const bool exact = name == "wav" || (name == "flac" && !is_float);
  for (int64_t done = 0; done < info.frames; done += kChunkFrames) {
    const int64_t frames = std::min(kChunkFrames, info.frames - done), width = info.frame_bytes();
    Array chunk{
        info.dtype, {frames, info.channels}, {samples + done * width, size_t(frames * width)}, {}};
    if (!exact) chunk = CheckedFloats(std::move(chunk), name);
    if (WriteExact(file.get(), chunk) != frames && !output.failed) {
      throw refusal(Concat(" (", library.error_text(file.get()), ")"));
    }
  }
  file.reset();
  if (output.failed) throw std::bad_alloc();
  return std::move(output.data);
}

}  // namespace tfio::audio
