R"c(
static void nn_softmax_T(T *y, const T *x, long lanes, long size, long step, bool logarithm) {
  for (long i = 0; i < lanes; ++i) {
    const long start = nn_lane(i, size, step), end = start + size * step;
    T most = -INFINITY;
    double sum = 0;
    for (long at = start; at < end; at += step) most = nn_max_T(most, x[at]);
    for (long at = start; at < end; at += step) sum += expf(x[at] - most);
    for (long at = start; at < end; at += step)
      y[at] = logarithm ? x[at] - most - logf((T)sum) : expf(x[at] - most) / (T)sum;
  }
}

static void nn_lp_normalize_T(T *y, const T *x, long lanes, long size, long step, T p) {
  for (long i = 0; i < lanes; ++i) {
    const long start = nn_lane(i, size, step), end = start + size * step;
    double sum = 0;
    for (long at = start; at < end; at += step) sum += pow(fabs(x[at]), p);
    const double norm = pow(sum, 1.0 / p);
    for (long at = start; at < end; at += step) y[at] = sum == 0 ? 0 : (T)(x[at] / norm);
  }
}

static void nn_local_response_T(T *y, const T *x, long lanes, long size, long step, long span, T alpha, T beta,
    T bias) {
  for (long i = 0; i < lanes; ++i) {
    const long start = nn_lane(i, size, step);
    for (long channel = 0; channel < size; ++channel) {
      T sum = 0;
      for (long k = channel - (span - 1) / 2; k <= channel + span / 2; ++k)
        if (k >= 0 && k < size) sum += x[start + k * step] * x[start + k * step];
      y[start + channel * step] = x[start + channel * step] / powf(bias + alpha / (T)span * sum, beta);
    }
  }
}

typedef struct {
  long rows, width;
  double epsilon;
  nn_view scale, bias;
} nn_rows;

/* Gives each row a mean of 0 and a variance of 1, then scales and shifts it. */
static void nn_normalize_T(T *y, const T *x, const T *scale, const T *bias, const nn_rows *s) {
  for (long row = 0; row < s->rows; ++row) {
    const long start = row * s->width, end = start + s->width;
    double mean = 0, variance = 0;
    for (long i = start; i < end; ++i) mean += x[i];
    mean /= s->width;
    for (long i = start; i < end; ++i) variance += (x[i] - mean) * (x[i] - mean);
    const double factor = 1 / sqrt(variance / s->width + s->epsilon);
    for (long i = start; i < end; ++i)
      y[i] = (T)((x[i] - mean) * factor) * scale[nn_at(&s->scale, i)] + bias[nn_at(&s->bias, i)];
  }
}
)c"
