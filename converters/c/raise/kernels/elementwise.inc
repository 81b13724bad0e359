R"c(
/* Elements of an array in some order: where the first lies, and for each axis its size and the step along it. */
typedef struct {
  long start;
  int rank;
  long size[8], step[8];
} nn_view;

static long nn_at(const nn_view *view, long index) {
  long position = view->start;
  for (int axis = view->rank - 1; axis > 0; --axis) {
    position += index % view->size[axis] * view->step[axis];
    index /= view->size[axis];
  }
  return position + index * view->step[0];
}

static void nn_map_F(R *y, const T *x, long count) {
  for (long i = 0; i < count; ++i) y[i] = nn_F(x[i]);
}

typedef struct {
  long count;
  nn_view a, b;
} nn_pair;

static void nn_zip_F(R *y, const T *a, const S *b, const nn_pair *s) {
  for (long i = 0; i < s->count; ++i) y[i] = nn_F(a[nn_at(&s->a, i)], b[nn_at(&s->b, i)]);
}

typedef struct {
  long count;
  nn_view a, b, c;
} nn_triple;

static void nn_zip3_F(T *y, const T *a, const T *b, const T *c, const nn_triple *s) {
  for (long i = 0; i < s->count; ++i) y[i] = nn_F(a[nn_at(&s->a, i)], b[nn_at(&s->b, i)], c[nn_at(&s->c, i)]);
}

static void nn_where_T(T *y, const T *a, const T *b, const uint8_t *c, const nn_triple *s) {
  for (long i = 0; i < s->count; ++i) y[i] = c[nn_at(&s->c, i)] ? a[nn_at(&s->a, i)] : b[nn_at(&s->b, i)];
}

static bool nn_can_divide_by_T(const T *x, long count) {
  for (long i = 0; i < count; ++i)
    if (x[i] == 0) return false;
  return true;
}
)c"
