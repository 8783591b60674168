// The short convolution and the gated delta rule. Package replay says how states follow the forest.
#pragma once

DEVICE float load_half(const uint16_t* from) { return split_pair(load(from)).x; }

DEVICE Run load_run(const Run* from) {
  const int32_t* words = as<int32_t>(from);
  return {load(words),     load(words + 1), load(words + 2), load(words + 3), load(words + 4),
          load(words + 5), load(words + 6), load(words + 7), load(words + 8)};
}

DEVICE const uint16_t* trace_at(const RecurrentArgs& a, const Run& run, int position) {
  const int at = position < run.context ? run.context_at + position : run.branch_at + position - run.context;
  return a.traces + size_t(load(a.slots + at)) * a.slot_width;
}

// Adds the convolution at a position to Count sums, of the channels first, first + 32... that are below end.
template <int Count>
DEVICE void convolve(float (&sums)[Count], const RecurrentArgs& a, const Run& run, int position, int first, int end) {
  UNROLL_4 for (int tap = max(0, a.tap_count - 1 - position); tap < a.tap_count; tap++) {
    const uint16_t* trace = trace_at(a, run, position + 1 - a.tap_count + tap);
    UNROLL for (int i = 0; i < Count; i++) {
      const int channel = first + 32 * i;
      if (channel < end) sums[i] = fmaf(load_half(trace + channel), load(a.taps + channel * a.tap_count + tap), sums[i]);
    }
  }
}

// A thread takes one value of a row's trace. That of a short convolution is a product.
template <bool Product> DEVICE void keep_trace_value(const RecurrentArgs& a) {
  const int row = blockIdx.x, i = blockIdx.y * blockDim.x + threadIdx.x;
  const Node node = load(a.nodes + row);
  follow();
  if (i >= a.trace_width) return;
  const float* in = row_of(a.in, row);
  const float value = Product ? load(in + i) * load(in + 2 * a.trace_width + i) : load(in + i);
  store(a.traces + size_t(node.slot) * a.slot_width + i, uint16_t(make_pair(finite_half(value), 0)));
}

// A thread takes one channel of a row.
DEVICE void short_conv_channel(const RecurrentArgs& a) {
  const int row = blockIdx.x, channel = blockIdx.y * blockDim.x + threadIdx.x, width = a.out.width;
  const Run run = load_run(a.runs + load(a.run_of + row));
  follow();
  if (channel >= width) return;
  float sum[1] = {a.bias ? load(a.bias + channel) : 0.f};
  convolve(sum, a, run, run.fed + row - run.row, channel, width);
  store(row_of(a.out, row) + channel, sum[0] * load(row_of(a.in, row) + width + channel));
}

constexpr int LaneValues = MaxDelta / 32;  // of a head, when a warp takes it

// A warp convolves and activates a head's channels, pads them with zeros, and scales them to a length unless that is zero.
DEVICE void activate_head(float* to, const RecurrentArgs& a, const Run& run, int position, int first, int size, float length) {
  float x[LaneValues] = {}, squares = 0;
  convolve(x, a, run, position, first + lane_index(), first + size);
  UNROLL for (int i = 0; i < LaneValues; i++) {
    x[i] = silu(x[i]);
    squares = fmaf(x[i], x[i], squares);
  }
  const float scale = length == 0 ? 1.f : length * inverse_root(lanes_sum(squares) + 1e-6f);
  UNROLL for (int i = 0; i < LaneValues; i++) store(to + lane_index() + 32 * i, x[i] * scale);
}

// A warp readies a token for the block's value head.
DEVICE void read_token(DeltaToken* token, const RecurrentArgs& a, const Run& run, int position) {
  const int head = blockIdx.x, keys = a.key_heads * a.key_size, shared = head / (a.value_heads / a.key_heads) * a.key_size;
  activate_head(token->query, a, run, position, shared, a.key_size, inverse_root(float(a.key_size)));
  activate_head(token->key, a, run, position, keys + shared, a.key_size, 1);
  activate_head(token->value, a, run, position, 2 * keys + head * a.value_size, a.value_size, 0);
  if (lane_index() != 0) return;

  const uint16_t* gates = trace_at(a, run, position) + 2 * keys + a.out.width + head;
  const float x = load_half(gates + a.value_heads) + load(a.bias + head);
  const float step = x > 20 ? x : log1pf(power_of_2(x * Log2E));
  store(&token->decay, power_of_2(-power_of_2(load(a.log_rates + head) * Log2E) * step * Log2E));
  store(&token->strength, gated(1, load_half(gates)));
}

// A thread takes its column of the state past a token, and leaves what the query finds in place of the value.
DEVICE void step_column(float (&column)[MaxDelta], DeltaToken* token, int key_size) {
  float held[4] = {}, found[4] = {};
  UNROLL for (int d = 0; d < MaxDelta; d += 4) {
    if (d % 32 == 0 && d >= key_size) break;
    const float4 k = load(as<float4>(token->key + d));
    const float key[4] = {k.x, k.y, k.z, k.w};
    UNROLL for (int i = 0; i < 4; i++) held[i] = fmaf(column[d + i], key[i], held[i]);
  }
  const float decay = load(&token->decay);
  const float error = load(token->value + threadIdx.x) - decay * (held[0] + held[1] + held[2] + held[3]);
  const float correction = error * load(&token->strength);
  UNROLL for (int d = 0; d < MaxDelta; d += 4) {
    if (d % 32 == 0 && d >= key_size) break;
    const float4 k = load(as<float4>(token->key + d)), q = load(as<float4>(token->query + d));
    const float key[4] = {k.x, k.y, k.z, k.w}, query[4] = {q.x, q.y, q.z, q.w};
    UNROLL for (int i = 0; i < 4; i++) {
      column[d + i] = fmaf(key[i], correction, decay * column[d + i]);
      found[i] = fmaf(column[d + i], query[i], found[i]);
    }
  }
  store(token->value + threadIdx.x, found[0] + found[1] + found[2] + found[3]);
}

// A warp normalises and gates what the head found for a row.
DEVICE void write_head(const RecurrentArgs& a, const float* found, int row) {
  float squares = 0;
  ROLLED for (int i = lane_index(); i < a.value_size; i += 32) squares = fmaf(load(found + i), load(found + i), squares);
  const float factor = norm_factor(a.norm, lanes_sum(squares), a.value_size);
  const float* gates = row_of(a.in, row) + a.trace_width + blockIdx.x * a.value_size;
  float* out = row_of(a.out, row) + blockIdx.x * a.value_size;
  UNROLL_4 for (int i = lane_index(); i < a.value_size; i += 32)
    store(out + i, load(found + i) * factor * load(a.norm.gain + i) * silu(load(gates + i)));
}

// A block takes one value head through all the runs. Each thread has a column of the state in
// its registers, so a token's step needs no sum across threads. Shared memory: DeltaTokens tokens.
DEVICE void delta_head(const RecurrentArgs& a) {
  follow();
  DeltaToken* tokens = as<DeltaToken>(shared_memory());
  const int columns = blockDim.x, warps = blockDim.x / 32;
  float* states = a.states + size_t(blockIdx.x) * a.key_size * columns + threadIdx.x;

  ROLLED for (const Run* next = a.runs;; next++) {
    const Run run = load_run(next);
    if (run.end == 0) return;
    float column[MaxDelta];
    UNROLL for (int d = 0; d < MaxDelta; d++)
      column[d] = run.from >= 0 && d < a.key_size ? load(states + size_t(run.from) * a.state_size + d * columns) : 0.f;

    ROLLED for (int first = run.start; first < run.end; first += DeltaTokens) {
      const int count = min(int(DeltaTokens), run.end - first);
      ROLLED for (int t = warp_index(); t < count; t += warps) read_token(tokens + t, a, run, first + t);
      sync_block();
      ROLLED for (int t = 0; t < count; t++) step_column(column, tokens + t, a.key_size);
      sync_block();
      ROLLED for (int t = warp_index(); t < count; t += warps)
        if (first + t >= run.fed) write_head(a, tokens[t].value, run.row + first + t - run.fed);
      sync_block();
    }

    if (run.to < 0) continue;
    UNROLL for (int d = 0; d < MaxDelta; d++)
      if (d < a.key_size) store(states + size_t(run.to) * a.state_size + d * columns, column[d]);
  }
}
