R"c(
/* Adds rows `from` to `to` of a matrix's product with x, and of a bias if there is one, to `sums`. */
static void nn_project_T(T *sums, long from, long to, const T *weights, const T *bias, const T *x, long width) {
  for (long row = from; row < to; ++row) {
    T sum = bias ? bias[row] : 0;
    for (long k = 0; k < width; ++k) sum += weights[row * width + k] * x[k];
    sums[row] += sum;
  }
}

/* One sample's states, and the weights that act on them. `sums` holds what the input adds to each gate, and then
   room for one gate more. */
typedef struct {
  long size;
  T *hidden, *cell, *sums;
  const T *weights, *bias;
} nn_state_T;

static void nn_tanh_step_T(const nn_state_T *s) {
  nn_project_T(s->sums, 0, s->size, s->weights, s->bias, s->hidden, s->size);
  for (long k = 0; k < s->size; ++k) s->hidden[k] = tanhf(s->sums[k]);
}

static void nn_relu_step_T(const nn_state_T *s) {
  nn_project_T(s->sums, 0, s->size, s->weights, s->bias, s->hidden, s->size);
  for (long k = 0; k < s->size; ++k) s->hidden[k] = nn_relu_T(s->sums[k]);
}

static void nn_gru_update_T(const nn_state_T *s) {
  for (long k = 0; k < s->size; ++k) {
    const T share = nn_sigmoid_T(s->sums[k]);
    s->hidden[k] = (1 - share) * tanhf(s->sums[2 * s->size + k]) + share * s->hidden[k];
  }
}

/* The reset gate acts on the state. */
static void nn_gru_step_T(const nn_state_T *s) {
  const long n = s->size;
  T *reset_state = s->sums + 3 * n;
  nn_project_T(s->sums, 0, 2 * n, s->weights, s->bias, s->hidden, n);
  for (long k = 0; k < n; ++k) reset_state[k] = nn_sigmoid_T(s->sums[n + k]) * s->hidden[k];
  nn_project_T(s->sums, 2 * n, 3 * n, s->weights, s->bias, reset_state, n);
  nn_gru_update_T(s);
}

/* The reset gate acts on the state's product with the weights. */
static void nn_linear_gru_step_T(const nn_state_T *s) {
  const long n = s->size;
  nn_project_T(s->sums, 0, 2 * n, s->weights, s->bias, s->hidden, n);
  nn_project_T(s->sums + n, 2 * n, 3 * n, s->weights, s->bias, s->hidden, n);
  for (long k = 0; k < n; ++k) s->sums[2 * n + k] += nn_sigmoid_T(s->sums[n + k]) * s->sums[3 * n + k];
  nn_gru_update_T(s);
}

static void nn_lstm_step_T(const nn_state_T *s) {
  const long n = s->size;
  const T *input = s->sums, *output = input + n, *forget = output + n, *candidate = forget + n;
  nn_project_T(s->sums, 0, 4 * n, s->weights, s->bias, s->hidden, n);
  for (long k = 0; k < n; ++k) {
    s->cell[k] = nn_sigmoid_T(forget[k]) * s->cell[k] + nn_sigmoid_T(input[k]) * tanhf(candidate[k]);
    s->hidden[k] = nn_sigmoid_T(output[k]) * tanhf(s->cell[k]);
  }
}

typedef struct {
  long steps, directions, batch, features, size, gates;
  bool reverse;
} nn_sequence;

/* `hidden` and `cell` come in as the first states, and go out as the last. */
static void nn_recur_F(T *y, T *hidden, T *cell, T *sums, const T *x, const T *input_weights, const T *state_weights,
    const T *bias, const nn_sequence *s) {
  const long rows = s->gates * s->size, slots = s->directions * s->batch;
  for (long slot = 0; slot < slots; ++slot) {
    const long direction = slot / s->batch;
    const T *input_bias = bias ? bias + 2 * direction * rows : NULL;
    const nn_state_T state = {s->size, hidden + slot * s->size, cell ? cell + slot * s->size : NULL, sums,
        state_weights + direction * rows * s->size, bias ? input_bias + rows : NULL};
    for (long step = 0; step < s->steps; ++step) {
      const long time = direction == 1 || s->reverse ? s->steps - 1 - step : step;
      for (long k = 0; k < rows + s->size; ++k) sums[k] = 0;
      nn_project_T(sums, 0, rows, input_weights + direction * rows * s->features, input_bias,
          x + (time * s->batch + slot % s->batch) * s->features, s->features);
      nn_F(&state);
      for (long k = 0; k < s->size; ++k) y[(time * slots + slot) * s->size + k] = state.hidden[k];
    }
  }
}
)c"
