#include "formats/records/sound_frames.h"

#include "formats/tensors/sound.h"

namespace nncv {
namespace {

class FrameReader : public RecordReader {
 public:
  FrameReader(const Path& path, int64_t frame, int64_t hop) : sound_(path), frame_(frame), hop_(hop) {
    schema.names = {std::string(time_column), "sound"};
    schema.place = [](int64_t number) { return fmt::format("frame {}", number); };
  }

  bool read(Record& record) override {
    const int64_t start = count_ * hop_, channels = sound_.channels();
    if (start >= sound_.length() || end_ >= sound_.length()) return false;

    const Tensor both = Tensor::joined({latest_, sound_.read(start + frame_ - end_)});
    latest_ = both.strided({frame_, channels}, {channels, 1}, both.count() - (frame_ * channels));
    end_ = start + frame_;

    const double seconds = static_cast<double>(start) / static_cast<double>(sound_.rate());
    record.fields = {{fmt::to_string(seconds), Field::Form::json}, {}};
    record.sound = latest_;
    record.line = record.last_line = ++count_;
    return true;
  }

  [[nodiscard]] std::optional<double> share_read() const override {
    return std::min(static_cast<double>(end_) / static_cast<double>(sound_.length()), 1.0);
  }

 private:
  SoundReader sound_;
  int64_t frame_, hop_, count_ = 0;
  /// The last frame, and where it ends.
  Tensor latest_{DType::float64};
  int64_t end_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> read_sound_frames(const Path& path, int64_t frame, int64_t hop) {
  return std::make_unique<FrameReader>(path, frame, hop);
}

}  // namespace nncv
