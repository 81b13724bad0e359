R"c(
typedef struct {
  long count;
  nn_view from, to;
} nn_move;

static void nn_copy_T(T *y, const T *x, const nn_move *s) {
  for (long i = 0; i < s->count; ++i) y[nn_at(&s->to, i)] = x[nn_at(&s->from, i)];
}

/* Counts a negative index back from the end. Gives -1 for one that is out of range. */
static long nn_index(int64_t index, long size) {
  if (index < -size || index >= size) return -1;
  return (long)(index < 0 ? index + size : index);
}

/* Takes `count` of the `size` rows of each block. */
static bool nn_gather_T_S(T *y, const T *x, const S *rows, long blocks, long size, long count, long width) {
  for (long block = 0; block < blocks; ++block) {
    for (long k = 0; k < count; ++k) {
      const long row = nn_index(rows[k], size);
      if (row < 0) return false;
      for (long i = 0; i < width; ++i) *y++ = x[(block * size + row) * width + i];
    }
  }
  return true;
}

static void nn_scatter_F(T *y, const T *updates, const int32_t *rows, long count, long width) {
  for (long k = 0; k < count; ++k) {
    T *row = y + rows[k] * width;
    for (long i = 0; i < width; ++i) row[i] = nn_F(row[i], *updates++);
  }
}

typedef struct {
  long count;
  nn_view origins;
  /* The axes that each tuple of indices moves along from its origin. */
  int rank;
  long size[8], step[8];
} nn_tuples;

static bool nn_locate_T(int32_t *positions, const T *indices, const nn_tuples *s) {
  for (long k = 0; k < s->count; ++k) {
    long position = nn_at(&s->origins, k);
    for (int axis = 0; axis < s->rank; ++axis) {
      const long index = nn_index(*indices++, s->size[axis]);
      if (index < 0) return false;
      position += index * s->step[axis];
    }
    positions[k] = (int32_t)position;
  }
  return true;
}

static void nn_one_hot_T(T *y, const T *off_on, const int64_t *indices, long lanes, long size, long step) {
  for (long i = 0; i < lanes; ++i) {
    T *lane = y + nn_lane(i, size, step);
    const long hot = nn_index(indices[i], size);
    for (long k = 0; k < size; ++k) lane[k * step] = off_on[k == hot];
  }
}

/* Row k of each block of the result is a weighted sum of the rows that are listed from ends[k] to ends[k + 1]. */
static void nn_blend_T(T *y, const T *x, const T *weights, const int32_t *rows, const int32_t *ends, long blocks,
    long size, long count, long width) {
  for (long block = 0; block < blocks; ++block) {
    for (long k = 0; k < count; ++k) {
      for (long i = 0; i < width; ++i) {
        T sum = 0;
        for (long tap = ends[k]; tap < ends[k + 1]; ++tap) sum += weights[tap] * x[(block * size + rows[tap]) * width + i];
        *y++ = sum;
      }
    }
  }
}
)c"
