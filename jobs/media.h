// Writes a model's output as a picture or as sound.
#pragma once

#include "formats/io/files.h"
#include "graph/model.h"

namespace nncv {

struct MediaOptions {
  /// Black and white in a picture. By default 0 and 1 for floats, and 0 and 255 for integers.
  Reals range = {};
  bool is_bgr = false;
  /// Of sound; 0 if nothing says it.
  int sample_rate = 0;
  bool has_fine_samples = false;
};

bool is_media_file_name(const Path& path);

/// Refuses what can be seen to be wrong before the model runs.
void check_media_target(const Path& path, const Values& outputs, const MediaOptions& options);

/// An output as [length, channels].
Tensor as_sound(const Value& output, const Tensor& values);

/// These write all or nothing.
void save_sound(const Path& path, const Tensor& sound, const MediaOptions& options);
void save_picture(const Path& path, const Value& output, const Tensor& values, const MediaOptions& options);

}  // namespace nncv
