R"c(
/* `count` products of a `rows` by `depth` and a `depth` by `columns` matrix. The views say where each starts. */
typedef struct {
  long count, rows, depth, columns;
  long a_steps[2], b_steps[2];
  nn_view a, b, bias;
} nn_product;

static void nn_matmul_T(T *y, const T *a, const T *b, const T *bias, const nn_product *s) {
  for (long n = 0, at = 0; n < s->count; ++n) {
    const T *left = a + nn_at(&s->a, n), *right = b + nn_at(&s->b, n);
    for (long i = 0; i < s->rows; ++i) {
      for (long j = 0; j < s->columns; ++j, ++at) {
        const T *row = left + i * s->a_steps[0], *column = right + j * s->b_steps[1];
        T sum = 0;
        for (long k = 0; k < s->depth; ++k) sum = nn_add_T(sum, nn_mul_T(row[k * s->a_steps[1]], column[k * s->b_steps[0]]));
        y[at] = bias ? nn_add_T(sum, bias[nn_at(&s->bias, at)]) : sum;
      }
    }
  }
}

/* Gaussian elimination, with the largest pivot of each column. */
static void nn_determinant_T(T *y, double *m, const T *x, long count, long size) {
  for (long n = 0; n < count; ++n) {
    double result = 1;
    for (long i = 0; i < size * size; ++i) m[i] = *x++;
    for (long k = 0; k < size && result != 0; ++k) {
      long pivot = k;
      for (long row = k + 1; row < size; ++row)
        if (fabs(m[row * size + k]) > fabs(m[pivot * size + k])) pivot = row;
      for (long column = k; column < size; ++column) {
        const double kept = m[k * size + column];
        m[k * size + column] = m[pivot * size + column];
        m[pivot * size + column] = kept;
      }
      result *= pivot == k ? m[k * size + k] : -m[k * size + k];
      for (long row = k + 1; row < size; ++row)
        for (long column = k + 1; column < size; ++column)
          m[row * size + column] -= m[row * size + k] / m[k * size + k] * m[k * size + column];
    }
    y[n] = (T)result;
  }
}
)c"
