// Sound files, through libsndfile.
#pragma once

#include "formats/io/files.h"
#include "graph/tensors/tensor.h"

class SndfileHandle;

namespace nncv {

bool is_sound_file_name(const Path& path);

/// Gives a file's samples in order, from -1 to 1.
class SoundReader {
 public:
  explicit SoundReader(const Path& path);

  /// In samples of one channel.
  [[nodiscard]] int64_t length() const;
  [[nodiscard]] int64_t channels() const;
  [[nodiscard]] int64_t rate() const;
  [[nodiscard]] bool is_finer_than_16_bits() const;

  /// The next samples as float64 [count, channels], with silence after the end.
  Tensor read(int64_t count);

  /// A whole WAV file with the values that SciPy reads, which are not scaled.
  Tensor read_as_stored();

 private:
  std::shared_ptr<SndfileHandle> file_;
  int64_t position_ = 0;
};

/// Writes [length, channels] as WAV: in 16 bits, unless floats are asked for or a sample would be clipped.
void write_wav(const Path& path, const Tensor& sound, int64_t rate, bool as_floats);

}  // namespace nncv
