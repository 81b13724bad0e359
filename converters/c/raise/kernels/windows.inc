R"c(
/* A kernel that slides over `rank` axes of an image, and stops at `places` places along each. */
typedef struct {
  long batch, channels, filters, groups;
  int rank;
  long image[4], places[4], kernel[4], strides[4], dilations[4], pads_before[4], pads_after[4];
} nn_window;

static long nn_count(const long *sizes, int rank) {
  long count = 1;
  for (int axis = 0; axis < rank; ++axis) count *= sizes[axis];
  return count;
}

/* The position in the image that a tap of the kernel meets at a place, counting only the first `rank` axes.
   It is -1 in the padding, and -2 beyond even that. */
static long nn_meet(const nn_window *s, int rank, long place, long tap) {
  long position = 0, step = 1, outside = 0;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const long index = place % s->places[axis] * s->strides[axis] + tap % s->kernel[axis] * s->dilations[axis] -
                       s->pads_before[axis];
    if (index >= s->image[axis] + s->pads_after[axis]) return -2;
    if (index < 0 || index >= s->image[axis]) outside = -1;
    position += index * step;
    step *= s->image[axis];
    place /= s->places[axis];
    tap /= s->kernel[axis];
  }
  return outside ? outside : position;
}

/* Adds one row of a kernel, slid along one row of an image. With no row, it slides along padding. */
static void nn_slide_T(T *y, const T *row, const T *weights, const nn_window *s) {
  const int axis = s->rank - 1;
  const long places = s->places[axis], stride = s->strides[axis], width = row ? s->image[axis] : 0;
  for (long tap = 0; tap < s->kernel[axis]; ++tap) {
    const T weight = weights[tap];
    long at = tap * s->dilations[axis] - s->pads_before[axis];
    for (long place = 0; place < places; ++place, at += stride) y[place] += weight * (at >= 0 && at < width ? row[at] : 0);
  }
}

static void nn_convolve_T(T *y, const T *x, const T *weights, const T *bias, const nn_window *s) {
  const int last = s->rank - 1;
  const long rows = nn_count(s->places, last), kernel_rows = nn_count(s->kernel, last);
  const long image_size = nn_count(s->image, s->rank), depth = s->channels / s->groups;
  for (long plane = 0; plane < s->batch * s->filters; ++plane) {
    const long filter = plane % s->filters;
    const T *images = x + plane / (s->filters / s->groups) * depth * image_size;
    for (long row = 0; row < rows; ++row, y += s->places[last]) {
      for (long place = 0; place < s->places[last]; ++place) y[place] = bias ? bias[filter] : 0;
      for (long tap = 0; tap < kernel_rows; ++tap) {
        const long met = nn_meet(s, last, row, tap);
        for (long channel = 0; channel < depth; ++channel)
          nn_slide_T(y, met < 0 ? NULL : images + channel * image_size + met * s->image[last],
              weights + ((filter * depth + channel) * kernel_rows + tap) * s->kernel[last], s);
      }
    }
  }
}

/* The kernel slides over the result here, and each element of the input is one of its places. */
static void nn_convolve_transposed_T(T *y, const T *x, const T *weights, const T *bias, const nn_window *s) {
  const long image_size = nn_count(s->image, s->rank), places = nn_count(s->places, s->rank);
  const long taps = nn_count(s->kernel, s->rank), filters = s->filters / s->groups;
  for (long i = 0; i < s->batch * s->filters * image_size; ++i) y[i] = bias ? bias[i / image_size % s->filters] : 0;
  for (long plane = 0; plane < s->batch * s->channels; ++plane) {
    T *images = y + plane / (s->channels / s->groups) * filters * image_size;
    const T *kernels = weights + plane % s->channels * filters * taps;
    for (long place = 0; place < places; ++place, ++x) {
      for (long tap = 0; tap < taps; ++tap) {
        const long met = nn_meet(s, s->rank, place, tap);
        for (long filter = 0; met >= 0 && filter < filters; ++filter)
          images[filter * image_size + met] += kernels[filter * taps + tap] * *x;
      }
    }
  }
}

/* The first NaN wins. A window that holds only padding gives `*lowest`. */
static void nn_max_pool_T(T *y, int64_t *winners, const T *x, const T *lowest, const nn_window *s) {
  const long image_size = nn_count(s->image, s->rank), places = nn_count(s->places, s->rank);
  const long taps = nn_count(s->kernel, s->rank);
  for (long i = 0; i < s->batch * s->channels * places; ++i) {
    long best = -1;
    for (long tap = 0; tap < taps && (best < 0 || !nn_is_nan_T(x[best])); ++tap) {
      const long met = nn_meet(s, s->rank, i % places, tap), at = i / places * image_size + met;
      if (met >= 0 && (best < 0 || x[at] > x[best] || nn_is_nan_T(x[at]))) best = at;
    }
    y[i] = best < 0 ? *lowest : x[best];
    if (winners) winners[i] = best;
  }
}

/* The sum of the window at place i of the result, and how many of its taps meet a position of at least `least`. */
static T nn_window_sum_T(const T *x, long i, long least, long *count, const nn_window *s) {
  const long places = nn_count(s->places, s->rank), taps = nn_count(s->kernel, s->rank);
  const T *image = x + i / places * nn_count(s->image, s->rank);
  T sum = 0;
  *count = 0;
  for (long tap = 0; tap < taps; ++tap) {
    const long met = nn_meet(s, s->rank, i % places, tap);
    if (met >= 0) sum += image[met];
    if (met >= least) ++*count;
  }
  return sum;
}

static void nn_average_pool_T(T *y, const T *x, const uint8_t *counts_padding, const nn_window *s) {
  for (long i = 0, count; i < s->batch * s->channels * nn_count(s->places, s->rank); ++i) {
    y[i] = nn_window_sum_T(x, i, *counts_padding ? -1 : 0, &count, s);
    y[i] /= (T)count;
  }
}

static void nn_sum_pool_T(T *y, const T *x, const nn_window *s) {
  for (long i = 0, count; i < s->batch * s->channels * nn_count(s->places, s->rank); ++i)
    y[i] = nn_window_sum_T(x, i, 0, &count, s);
}
)c"
