R"c(
/* Each of `count` results comes from `length` items, which lie alike around each origin. */
typedef struct {
  long count, length;
  nn_view origins, items;
} nn_groups;

static void nn_reduce_F(T *y, const T *x, const nn_groups *s) {
  for (long i = 0; i < s->count; ++i) {
    const T *group = x + nn_at(&s->origins, i);
    y[i] = group[0];
    for (long k = 1; k < s->length; ++k) y[i] = nn_F(y[i], group[nn_at(&s->items, k)]);
  }
}

/* A long sum of floats would lose its small terms. */
static double nn_total_T(const T *x, long i, const nn_groups *s) {
  const T *group = x + nn_at(&s->origins, i);
  double total = 0;
  for (long k = 0; k < s->length; ++k) total += group[nn_at(&s->items, k)];
  return total;
}

static int64_t nn_integer_total_T(const T *x, long i, const nn_groups *s) {
  const T *group = x + nn_at(&s->origins, i);
  uint64_t total = 0;
  for (long k = 0; k < s->length; ++k) total += (uint64_t)group[nn_at(&s->items, k)];
  return (int64_t)total;
}

static void nn_sum_T(T *y, const T *x, const nn_groups *s) {
  for (long i = 0; i < s->count; ++i) y[i] = (T)nn_total_T(x, i, s);
}

/* A product of floats could overflow on its way to a small result. */
static void nn_multiply_all_T(T *y, const T *x, const nn_groups *s) {
  for (long i = 0; i < s->count; ++i) {
    const T *group = x + nn_at(&s->origins, i);
    double product = 1;
    for (long k = 0; k < s->length; ++k) product *= group[nn_at(&s->items, k)];
    y[i] = (T)product;
  }
}

static void nn_mean_T(T *y, const T *x, const nn_groups *s) {
  for (long i = 0; i < s->count; ++i) y[i] = (T)(nn_total_T(x, i, s) / s->length);
}

static void nn_log_sum_exp_T(T *y, const T *x, const nn_groups *s) {
  for (long i = 0; i < s->count; ++i) {
    const T *group = x + nn_at(&s->origins, i);
    T most = -INFINITY;
    double sum = 0;
    for (long k = 0; k < s->length; ++k) most = nn_max_T(most, group[nn_at(&s->items, k)]);
    for (long k = 0; k < s->length; ++k) sum += expf(group[nn_at(&s->items, k)] - most);
    y[i] = isinf(most) ? most : most + logf((T)sum);
  }
}

/* Where a lane starts: the `size` elements along one axis, which lie `step` apart. */
static long nn_lane(long index, long size, long step) { return index / step * size * step + index % step; }

/* The first NaN wins. */
static void nn_find_F(int64_t *y, const T *x, long lanes, long size, long step) {
  for (long i = 0; i < lanes; ++i) {
    const T *lane = x + nn_lane(i, size, step);
    long best = 0;
    for (long k = 1; k < size && !nn_is_nan_T(lane[best * step]); ++k)
      if (nn_is_nan_T(lane[k * step]) || nn_F(lane[k * step], lane[best * step])) best = k;
    y[i] = best;
  }
}

/* Whether item a of a lane is sorted before item b. NaN is above every number, and equals keep their order. */
static bool nn_precedes_T(const T *lane, long step, long a, long b, bool largest) {
  const T x = lane[a * step], y = lane[b * step];
  if (nn_is_nan_T(x) != nn_is_nan_T(y)) return nn_is_nan_T(x) == largest;
  return x < y || x > y ? (x > y) == largest : a < b;
}

static void nn_top_T(T *y, int64_t *indices, const T *x, long lanes, long size, long step, long count, bool largest) {
  for (long i = 0; i < lanes; ++i) {
    const T *lane = x + nn_lane(i, size, step);
    for (long place = 0, previous = -1; place < count; ++place) {
      long best = -1;
      for (long k = 0; k < size; ++k) {
        const bool is_left = previous < 0 || nn_precedes_T(lane, step, previous, k, largest);
        if (is_left && (best < 0 || nn_precedes_T(lane, step, k, best, largest))) best = k;
      }
      const long at = nn_lane(i, count, step) + place * step;
      y[at] = lane[best * step];
      if (indices) indices[at] = best;
      previous = best;
    }
  }
}

static void nn_scan_F(T *y, const T *x, long lanes, long size, long step, T neutral, bool exclusive, bool reverse) {
  for (long i = 0; i < lanes; ++i) {
    T total = neutral;
    for (long k = 0; k < size; ++k) {
      const long at = nn_lane(i, size, step) + (reverse ? size - 1 - k : k) * step;
      const T before = total;
      total = nn_F(total, x[at]);
      y[at] = exclusive ? before : total;
    }
  }
}
)c"
