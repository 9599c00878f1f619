#include <cmath>
#include <complex>
#include <cstring>
#include <random>

#include "tensorflow_io/core/audio/clip.h"
#include "tensorflow_io/core/audio/encoder.h"
#include "tensorflow_io/core/audio/files.h"
#include "tensorflow_io/core/audio/resampler.h"
#include "tensorflow_io/core/audio/spectrogram.h"
#include "tensorflow_io/core/tests/check.h"

namespace tfio::audio {
namespace {

constexpr const char* kFormats[] = {"wav", "flac", "vorbis", "opus", "mp3"};

// Stereo, with the second channel upside down. `share` is of the sample rate.
std::vector<float> Tone(double share, int64_t frames) {
  std::vector<float> samples;
  for (int64_t i = 0; i < frames; ++i) {
    samples.push_back(0.5 * std::sin(2 * M_PI * share * i));
    samples.push_back(-samples.back());
  }
  return samples;
}

std::string Encoded(const char* format, int64_t frames) {
  const std::vector<float> samples = Tone(0.0123, frames);
  return Encode(format, {frames, 2, 16000, TF_FLOAT},
                reinterpret_cast<const char*>(samples.data()));
}

const float* Floats(const Array& array) { return reinterpret_cast<float*>(array.data.data()); }

float WorstGap(const float* got, const float* want, int64_t count) {
  float worst = 0;
  for (int64_t i = 0; i < count; ++i) worst = std::max(worst, std::fabs(got[i] - want[i]));
  return worst;
}

TEST(EveryResamplerPathGivesTheTone) {
  const std::pair<int, int> rates[] = {{44100, 16000}, {8000, 48000}, {44101, 16000}, {3, 2}};
  for (const auto& [in, out] : rates) {
    const double hertz = 0.3 * std::min(in, out);
    const std::vector<float> input = Tone(hertz / in, 3001);
    const Resampler resampler(in, out);
    const int64_t frames = resampler.OutputFrames(3001), edge = frames / 5;
    const std::vector<float> want = Tone(hertz / out, frames);
    for (Simd simd : {Simd::kPortable, Simd::kAvx2, Simd::kAvx512}) {
      if (simd > BestSimd()) continue;
      std::vector<float> got(2 * frames, NAN);
      resampler.Run(input.data(), 3001, 2, got.data(), frames, simd);
      CHECK(WorstGap(&got[2 * edge], &want[2 * edge], 2 * (frames - 2 * edge)) < 1e-5);
    }
  }
}

TEST(TheResamplerFillsAnyLengthAndStaysInBounds) {
  std::mt19937 random(0);
  for (int round = 0; round < 150; ++round) {
    const Resampler resampler(10 + random() % 300, 10 + random() % 300);
    const int64_t in_frames = random() % 200, out_frames = random() % 900;
    const std::vector<float> input(in_frames, 1);
    std::vector<float> output(out_frames, NAN);
    resampler.Run(input.data(), in_frames, 1, output.data(), out_frames);
    for (float sample : output) CHECK(std::fabs(sample) < 1.5);
  }
  CHECK_THROWS("Cannot resample", Resampler(0, 1));
  CHECK_THROWS("Cannot resample", Resampler(1, 2000));
}

TEST(TheSpectrogramIsTheFourierSum) {
  const Spectrogram transform(16, 12, 5);
  for (int64_t samples : {0, 1, 12, 34}) {
    std::vector<float> in(samples), out(transform.Frames(samples) * transform.bins());
    for (int64_t i = 0; i < samples; ++i) in[i] = std::cos(i * i);
    transform.Run(in.data(), samples, out.data());
    for (size_t at = 0; at < out.size(); ++at) {
      std::complex<double> sum;
      for (int64_t i = 0, start = at / 9 * 5; i < 12 && start + i < samples; ++i) {
        const double window = std::pow(std::sin(M_PI * i / 12), 2);
        sum += in[start + i] * window * std::polar(1.0, -M_PI * i * (at % 9) / 8);
      }
      CHECK(std::fabs(out[at] - std::abs(sum)) < 1e-5);
    }
  }
  CHECK_THROWS("nfft=12", Spectrogram(12, 12, 5));
}

TEST(SlicesMatchAFullDecode) {
  for (const char* format : kFormats) {
    const OpenedFile file = OpenFile(testing::WriteFile(format, Encoded(format, 70001)));
    CHECK(file.info.frames == 70001);
    const Array whole = ToFloat(ReadFile(file.spec, 0, INT64_MAX));
    for (int64_t start : {69900, 3, 40000, 41000, 20000}) {
      const Array part = ToFloat(ReadFile(file.spec, start, start + 100));
      CHECK(WorstGap(Floats(part), Floats(whole) + 2 * start, 200) < 1e-4);
    }
    const Array backwards = ToFloat(ReadFile(file.spec, -1, INT64_MIN, -35000));
    CHECK(backwards.dims == Dims({3, 2}));
    CHECK(WorstGap(Floats(backwards) + 2, Floats(whole) + 70000, 2) < 1e-4);
  }
}

TEST(AClipIsMixedCutAndPadded) {
  const std::string contents = Encoded("wav", 1000);
  Reader reader(BytesInMemory(contents));
  const std::vector<float> silence(3000);
  const Array mixed = ReadClip(reader, {8000, 3, 1000});
  CHECK(mixed.dims == Dims({1000, 3}) && WorstGap(Floats(mixed), silence.data(), 3000) == 0);
  const Array whole = ReadClip(reader, {8000}), start = ReadClip(reader, {8000, -1, 100});
  CHECK(whole.dims == Dims({500, 2}) && WorstGap(Floats(start), Floats(whole), 200) == 0);
}

// The sanitizers are the judges here.
TEST(DamageNeverReadsOutOfBounds) {
  std::mt19937 random(0);
  for (const char* format : kFormats) {
    const std::string good = Encoded(format, 6000);
    int refused = 0;
    for (int round = 0; round < 400; ++round) {
      std::vector<char> bad(good.begin(), good.end() - (round % 4 ? 0 : random() % good.size()));
      for (int i = 0; i < round % 3; ++i) {
        bad[random() % (round % 2 ? bad.size() : std::min<size_t>(64, bad.size()))] = random();
      }
      bad.shrink_to_fit();
      try {
        Reader reader(BytesInMemory({bad.data(), bad.size()}));
        CHECK(reader.Read(0, reader.info().frames).dims[0] == reader.info().frames);
      } catch (const Error& error) {
        CHECK(std::strstr(error.what(), "audio content"));
        ++refused;
      }
    }
    CHECK(refused > 50);
  }
}

}  // namespace
}  // namespace tfio::audio
