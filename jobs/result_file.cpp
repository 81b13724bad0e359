#include "jobs/result_file.h"

#include "formats/images/pixel_convention.h"
#include "formats/io/words.h"
#include "formats/tensors/tensor_files.h"
#include "inputs/settings.h"
#include "inputs/sound.h"
#include "jobs/records/output_fields.h"

namespace nncv {

ResultFile::ResultFile(const Model& model, const RunRequest& request, const Values& outputs) : request_(request) {
  if (!is_media_file_name(request.out)) {
    check_tensor_target(request.out, outputs);
    return;
  }

  // A result is taken to be of the kind that the inputs are.
  for (const InputSetting& setting : settings_of(model, request.inputs))
    if (setting.kind != InputSetting::Kind::values && is_sound_file_name(setting.source))
      recording_.emplace(setting.source);
  const ImageOptions& images = request.inputs.images;
  const int64_t usual_rate = recording_ ? recording_->rate() : stated_rate(model, {}).value_or(0);
  media_ = {.range = request.out_range.empty() && images.range ? Reals{0, *images.range} : request.out_range,
            .is_bgr = images.bgr || (stored_pixels(model.metadata).is_bgr && !images.rgb),
            .sample_rate = request.sample_rate > 0 ? request.sample_rate : static_cast<int>(usual_rate),
            .has_fine_samples = recording_ && recording_->is_finer_than_16_bits()};
  check_media_target(request.out, outputs, media_);
}

void ResultFile::write(const Values& outputs, const Data& data) const {
  const std::string& path = request_.out;
  if (extension_of(path) == ".png") return save_picture(path, outputs[0], data[0].tensor(), media_);
  if (extension_of(path) == ".wav") return save_sound(path, as_sound(outputs[0], data[0].tensor()), media_);
  write_tensor_files(path, outputs, data);
}

void ResultFile::write_records(const Values& outputs, const Data& data) const {
  const TableOptions& cutting = request_.inputs.tables;
  if (extension_of(request_.out) != ".wav" || cutting.frame == 0) return write(outputs, data);

  const Tensor& frames = data[0].tensor();
  const auto pieces =
      mapped(iota(0, frames.extents()[0]), [&](int64_t k) { return as_sound(outputs[0], rows_of(frames, k, 1)); });
  const int64_t hop = cutting.hop > 0 ? cutting.hop : cutting.frame, length = pieces[0].extents()[0];
  if (request_.selection.shard || length * recording_->rate() != hop * media_.sample_rate)
    fail(code::usage,
         "frames start every {} samples and give {}, so they do not join up; see --hop, --shard and --sample-rate", hop,
         length);

  // The silence that filled up the last frame goes again.
  const Tensor sound = concatenated(pieces, outputs[0].name());
  save_sound(request_.out, rows_of(sound, 0, std::min(sound.extents()[0], recording_->length() * length / hop)),
             media_);
}

}  // namespace nncv
