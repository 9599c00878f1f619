#include "tensorflow_io/core/audio/reader.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "tensorflow_io/core/base/thread_pool.h"

namespace tfio::audio {
namespace {

constexpr int64_t kMaxChannels = 1024;
constexpr int64_t kStridedReadBytes = 1 << 20;
// A thread must have enough to do to repay opening the file again, and seeking.
constexpr int64_t kSamplesPerThread = 1 << 20, kMaxThreads = 8;

int64_t DecodeLimit() {
  const char* text = std::getenv("TFIO_DECODE_LIMIT_BYTES");
  if (!text || !*text) return int64_t{4} << 30;
  char* end = nullptr;
  const int64_t limit = std::strtoll(text, &end, 10);
  if (*end || limit < 0) {
    throw Error(TF_INVALID_ARGUMENT, "TFIO_DECODE_LIMIT_BYTES must be a number of bytes, not '",
                text, "'.");
  }
  return limit;
}

std::unique_ptr<Decoder> OpenDecoder(Bytes& bytes) {
  if (bytes.size == 0) throw bytes.Damaged("it is empty");
  const int64_t start = SkipLeadingTags(bytes, 0);
  std::unique_ptr<Decoder> decoder;
  if (bytes.Has(start + 8, "WAVE")) {
    decoder = OpenWav(bytes, start);
  } else if (bytes.Has(start + 8, "AIFF") || bytes.Has(start + 8, "AIFC")) {
    decoder = OpenAiff(bytes, start);
  } else if (bytes.Has(start, ".snd") || bytes.Has(start, "dns.")) {
    decoder = OpenAu(bytes, start);
  } else if (bytes.Has(start, "fLaC")) {
    decoder = OpenFlac(bytes, start);
  } else if (bytes.Has(start, "OggS")) {
    decoder = OpenOgg(bytes, start);
  } else {
    decoder = OpenMp3(bytes, start);
  }
  return decoder ? std::move(decoder) : OpenWithFfmpeg(bytes);
}

template <typename Sample>
Array Scaled(const Array& samples, float zero, float scale) {
  Array result = Array::Uninitialized(TF_FLOAT, samples.dims);
  const auto* in = reinterpret_cast<const Sample*>(samples.data.data());
  std::transform(in, in + samples.size(), reinterpret_cast<float*>(result.data.data()),
                 [=](Sample sample) { return (static_cast<float>(sample) - zero) * scale; });
  return result;
}

}  // namespace

Reader::Reader(std::unique_ptr<Bytes> bytes)
    : bytes_(std::move(bytes)), decoder_(OpenDecoder(*bytes_)) {
  const Info& found = info();
  if (found.channels < 1 || found.channels > kMaxChannels || found.rate < 1 ||
      found.rate > INT32_MAX || found.frames < 0 || found.frames >> 40) {
    throw bytes_->Damaged("it claims ", found.frames, " samples in ", found.channels,
                          " channels at ", found.rate, " Hz");
  }
}

Array Reader::Read(int64_t start, int64_t count, int64_t step) {
  const int64_t frames = info().frames, width = info().frame_bytes();
  if (count < 0 || step < 1 ||
      (count && (start < 0 || start >= frames || (frames - 1 - start) / step < count - 1))) {
    throw Error(TF_INVALID_ARGUMENT, bytes_->name, " has ", frames, " samples, so ", count,
                " cannot be read from sample ", start, ".");
  }
  Array samples = AllocateSamples(bytes_->name, info().dtype, {count, info().channels});
  char* out = samples.data.data();
  if (step == 1) {
    if (count) ReadInParallel(start, count, out);
    return samples;
  }
  const int64_t per_read = std::max<int64_t>(1, kStridedReadBytes / width / step);
  const Buffer span(((per_read - 1) * step + 1) * width);
  for (int64_t done = 0; done < count; done += per_read) {
    const int64_t wanted = std::min(per_read, count - done);
    decoder_->Read(start + done * step, (wanted - 1) * step + 1, span.data());
    for (int64_t i = 0; i < wanted; ++i) {
      std::memcpy(out + (done + i) * width, span.data() + i * step * width, width);
    }
  }
  return samples;
}

void Reader::ReadInParallel(int64_t start, int64_t count, char* out) {
  int64_t threads = decoder_->WorthSplitting() ? count * info().channels / kSamplesPerThread : 1;
  threads = std::min<int64_t>({threads, kMaxThreads, Cores()});
  std::vector<std::unique_ptr<Bytes>> twins;
  for (std::unique_ptr<Bytes> twin; --threads > 0 && (twin = bytes_->Twin());) {
    twins.push_back(std::move(twin));
  }
  if (twins.empty()) return decoder_->Read(start, count, out);
  // The twins take the front, so that our own decoder ends where the next read is likely to start.
  const int64_t last = twins.size(), share = count / (last + 1);
  ForEach(last + 1, last + 1, [&](int64_t number) {
    const int64_t done = number * share;
    char* const place = out + done * info().frame_bytes();
    if (number == last) return decoder_->Read(start + done, count - done, place);
    Reader other(std::move(twins[number]));
    if (other.info().frames != info().frames ||
        other.info().frame_bytes() != info().frame_bytes()) {
      throw other.bytes().Damaged("it changed while being read");
    }
    other.decoder_->Read(start + done, share, place);
  });
}

Array AllocateSamples(std::string_view name, TF_DataType dtype, Dims dims) {
  const int64_t limit = DecodeLimit();
  if (ElementCount(dims) > limit / static_cast<int64_t>(SizeOf(dtype))) {
    throw Error(TF_RESOURCE_EXHAUSTED, name, " would give ", NameOf(dtype), " ", Describe(dims),
                ", which is over the limit of ", limit,
                " bytes. Work on it in slices, or raise TFIO_DECODE_LIMIT_BYTES.");
  }
  Array samples = Array::Uninitialized(dtype, std::move(dims));
#ifdef MADV_HUGEPAGE
  // Touching small pages for the first time can take as long as decoding into them.
  if (samples.data.size() >= 4 << 20)
    madvise(samples.data.data(), samples.data.size(), MADV_HUGEPAGE);
#endif
  return samples;
}

Array ToFloat(Array samples) {
  switch (samples.dtype) {
    case TF_UINT8:
      return Scaled<uint8_t>(samples, 128, 0x1p-7f);
    case TF_INT16:
      return Scaled<int16_t>(samples, 0, 0x1p-15f);
    case TF_INT32:
      return Scaled<int32_t>(samples, 0, 0x1p-31f);
    case TF_DOUBLE:
      return Scaled<double>(samples, 0, 1);
    default:
      return samples;
  }
}

}  // namespace tfio::audio
