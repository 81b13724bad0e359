#pragma once

#include "formats/tensors/sound.h"
#include "jobs/media.h"
#include "jobs/run.h"

namespace nncv {

/// Where the outputs of a run go, if that is no table: arrays, a picture or a sound.
class ResultFile {
 public:
  /// Refuses a file that cannot hold these outputs. The request must outlive this.
  ResultFile(const Model& model, const RunRequest& request, const Values& outputs);

  void write(const Values& outputs, const Data& data) const;
  /// For outputs whose first axis runs over records. The sounds of frames are joined into one.
  void write_records(const Values& outputs, const Data& data) const;

 private:
  const RunRequest& request_;
  MediaOptions media_;
  /// The sound that the model is given.
  std::optional<SoundReader> recording_;
};

}  // namespace nncv
