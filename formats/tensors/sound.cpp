#include "formats/tensors/sound.h"

#include <cmath>
#include <sndfile.hh>

#include "formats/io/words.h"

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

bool is_sound_file_name(const Path& path) {
  constexpr std::array extensions = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf", ".w64"};
  return std::ranges::contains(extensions, extension_of(path));
}

SoundReader::SoundReader(const Path& path) : file_(std::make_shared<SndfileHandle>(path.c_str())) {
  ReadWatch::notify(path);
  if (file_->error() != SF_ERR_NO_ERROR) fail(code::bad_input, "it cannot be read as sound: {}", file_->strError());
}

int64_t SoundReader::length() const { return file_->frames(); }
int64_t SoundReader::channels() const { return file_->channels(); }
int64_t SoundReader::rate() const { return file_->samplerate(); }

bool SoundReader::is_finer_than_16_bits() const {
  constexpr std::array fine = {SF_FORMAT_PCM_24, SF_FORMAT_PCM_32, SF_FORMAT_FLOAT, SF_FORMAT_DOUBLE};
  return std::ranges::contains(fine, file_->format() & SF_FORMAT_SUBMASK);
}

Tensor SoundReader::read(int64_t count) {
  Tensor sound(DType::float64, {count, channels()});
  const int64_t stored = std::min(count, length() - position_);
  if (file_->readf(sound.mutable_data<double>(), stored) != stored) fail(code::bad_input, "the sound is cut short");
  position_ += stored;
  return sound;
}

Tensor SoundReader::read_as_stored() {
  const int format = file_->format();
  const auto* encoding = std::ranges::find(sample_encodings, format & SF_FORMAT_SUBMASK, &SampleEncoding::format);
  if (encoding == sample_encodings.end() || !std::ranges::contains(wav_containers, format & SF_FORMAT_TYPEMASK))
    fail(code::unsupported, "the sound is compressed, or is no WAV; save it as WAV with PCM or float samples");

  Tensor sound = read(length());
  for (double& sample : std::span(sound.mutable_data<double>(), sound.count()))
    sample = (sample * encoding->full_scale) + encoding->silence;
  return sound;
}

void write_wav(const Path& path, const Tensor& sound, int64_t rate, bool as_floats) {
  std::vector<double> samples = sound.reals();
  const bool fits = !as_floats && std::ranges::all_of(samples, [](double sample) { return std::abs(sample) <= 1; });
  SndfileHandle file(path.c_str(), SFM_WRITE, SF_FORMAT_WAV | (fits ? SF_FORMAT_PCM_16 : SF_FORMAT_FLOAT),
                     static_cast<int>(sound.extents()[1]), static_cast<int>(rate));
  // libsndfile divides by 32768 as it reads, but would multiply by 32767 as it writes.
  file.command(SFC_SET_NORM_DOUBLE, nullptr, SF_FALSE);
  for (double& sample : samples) sample = fits ? std::min(std::round(sample * 0x1p15), 0x1p15 - 1) : sample;
  if (file.error() != SF_ERR_NO_ERROR || file.write(samples.data(), sound.count()) != sound.count())
    fail(code::file_access, "cannot write the sound: {}", file.strError());
}

}  // namespace nncv
