#include "formats/tensors/sound.h"

#include <sndfile.hh>

namespace nncv {
namespace {

/// libsndfile gives samples from -1 to 1. This leads back to the stored numbers.
struct SampleEncoding {
  int format;
  double full_scale, silence = 0;
};

// SciPy puts 24 bits at the top of 32.
constexpr auto sample_encodings = std::to_array<SampleEncoding>({
    {SF_FORMAT_PCM_U8, 0x1p7, 0x1p7},
    {SF_FORMAT_PCM_16, 0x1p15},
    {SF_FORMAT_PCM_24, 0x1p31},
    {SF_FORMAT_PCM_32, 0x1p31},
    {SF_FORMAT_FLOAT, 1},
    {SF_FORMAT_DOUBLE, 1},
});

constexpr std::array wav_containers = {SF_FORMAT_WAV, SF_FORMAT_WAVEX, SF_FORMAT_RF64};

}  // namespace

Tensor read_sound(const Path& path) {
  ReadWatch::notify(path);
  SndfileHandle file(path.c_str());
  if (file.error() != SF_ERR_NO_ERROR) fail(code::bad_input, "it cannot be read as WAV: {}", file.strError());
  const auto* encoding =
      std::ranges::find(sample_encodings, file.format() & SF_FORMAT_SUBMASK, &SampleEncoding::format);
  if (encoding == sample_encodings.end() || !std::ranges::contains(wav_containers, file.format() & SF_FORMAT_TYPEMASK))
    fail(code::unsupported, "the sound is compressed, or is no WAV; save it as WAV with PCM or float samples");

  Tensor sound(DType::float64, {file.frames(), file.channels()});
  const std::span samples(sound.mutable_data<double>(), sound.count());
  if (file.read(samples.data(), sound.count()) != sound.count()) fail(code::bad_input, "the sound is cut short");
  for (double& sample : samples) sample = (sample * encoding->full_scale) + encoding->silence;
  return sound;
}

}  // namespace nncv
