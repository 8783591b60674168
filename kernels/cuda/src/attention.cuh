// Flash attention over the paged cache.
//
// The heads that share a key head are stacked as extra queries, so keys are read once
// for all of them. A warp takes 16 such pairs of a query and a head, and a lane holds
// parts of two: rows g and g + 8 of the tensor instruction. Scores are in powers of two.
#pragma once

struct Query {
  int index, head;  // the index is -1 past the span's end
  int row;
  Node node;
};

// Returns the first or the second of a lane's queries.
DEVICE Query find_query(const AttendArgs& a, const Span& span, int which) {
  const int pair = 16 * warp_index() + lane_index() / 4 + 8 * which;
  const int sharing = a.cache.heads / a.cache.kv_heads, at = span.first_pair + min(pair, span.pairs - 1);
  const int index = at / sharing, row = a.rows ? load(a.rows + index) : index;
  return {pair < span.pairs ? index : -1, int(blockIdx.y) * sharing + at % sharing, row, load(a.nodes + row)};
}

// Returns two of a query's values, or zeros past the head's end.
DEVICE uint32_t load_query(const AttendArgs& a, const Query& query, int column) {
  if (column >= a.cache.head_size) return 0;
  const float2 x = load(as<float2>(row_of(a.qkv, query.row) + query.head * a.cache.head_size + column));
  return make_pair(finite_half(x.x), finite_half(x.y));
}

// Eight threads copy a key, a cache line at a time, so the block copies 16 keys at once.
// Their slots are fetched a step early, to keep that wait out of the loop.
template <int Keys> DEVICE void find_slots(int (&slots)[Keys / 16], const AttendArgs& a, const Span& span, int first) {
  UNROLL for (int j = 0; j < Keys / 16; j++) slots[j] = load(a.slots + span.first_key + min(first + 16 * j + int(threadIdx.x / 8), span.keys - 1));
}

// Starts copying Keys keys, and then their values, to rows of Size + 8 halves; the 8 keep
// ldmatrix clear of bank conflicts. Columns past the head's end are zero.
template <int Size, int Keys> DEVICE void copy_keys(uint16_t* to, const Cache& cache, const int (&slots)[Keys / 16]) {
  UNROLL for (int j = 0; j < Keys / 16; j++) {
    const size_t entry = size_t(blockIdx.y * cache.slots + slots[j]) * cache.stride;
    UNROLL for (int i = 0; i < Size; i += 64) {
      const int column = i + 8 * (threadIdx.x % 8), key = 16 * j + threadIdx.x / 8;
      const bool exists = column < cache.stride;
      copy_async_or_zero(to + key * (Size + 8) + column, cache.keys + entry + (exists ? column : 0), exists);
      copy_async_or_zero(to + (Keys + key) * (Size + 8) + column, cache.values + entry + (exists ? column : 0), exists);
    }
  }
}

// Hides the keys that are not a query's ancestors, or are outside its window.
template <int Keys> DEVICE void mask(float (&scores)[Keys / 8][4], const AttendArgs& a, const Span& span, const Query (&queries)[2], int first) {
  UNROLL for (int j = 0; j < Keys / 4; j++) {
    const int key = first + 8 * (j / 2) + 2 * (lane_index() % 4) + j % 2;
    Node node = {key, 0, 0, key < span.context ? INT32_MAX : 0};
    if (key >= span.context && key < span.keys) node = load(a.nodes + span.first_row + key - span.context);
    UNROLL for (int r = 0; r < 2; r++) {
      const Node& mine = queries[r].node;
      const bool seen = node.enter <= mine.enter && mine.enter < node.leave && mine.position - node.position < a.window;
      if (!seen) scores[j / 2][2 * r + j % 2] = minus_infinity();
    }
  }
}

// Adds a head's bias for each key's distance from the query. The scores are not scaled yet.
template <int Keys> DEVICE void add_bias(float (&scores)[Keys / 8][4], const AttendArgs& a, const Span& span, const Query (&queries)[2], int first) {
  const float unscale = divide(1, inverse_root(float(a.cache.head_size)));
  const int first_slot = load(a.slots + span.first_key) + first;  // a source's slots are consecutive
  UNROLL for (int r = 0; r < 2; r++) {
    const float* middle = a.bias + queries[r].head * (2 * a.reach + 1) + a.reach;
    UNROLL for (int j = 0; j < Keys / 4; j++) {
      const int distance = first_slot + 8 * (j / 2) + 2 * (lane_index() % 4) + j % 2 - queries[r].node.slot;
      float& score = scores[j / 2][2 * r + j % 2];
      score = fmaf(load(middle + min(max(distance, -a.reach), a.reach)), unscale, score);
    }
  }
}

// Turns scores into weights against the running peak, and rescales what came before.
template <int Size, int Keys> DEVICE void soften(float (&scores)[Keys / 8][4], float (&sums)[Size / 8][4], Mass (&masses)[2], float scale) {
  UNROLL for (int r = 0; r < 2; r++) {
    float peak = minus_infinity();
    UNROLL for (int j = 0; j < Keys / 8; j++) peak = fmaxf(peak, fmaxf(scores[j][2 * r], scores[j][2 * r + 1]));
    peak = fmaxf(masses[r].peak, lanes_max<4>(peak) * scale);
    const float fade = power_of_2(masses[r].peak - peak);
    masses[r] = {peak, masses[r].sum * fade};
    UNROLL for (int i = 2 * r; i < 2 * r + 2; i++) {
      UNROLL for (int j = 0; j < Keys / 8; j++) masses[r].sum += scores[j][i] = power_of_2(fmaf(scores[j][i], scale, -peak));
      UNROLL for (int j = 0; j < Size / 8; j++) sums[j][i] *= fade;
    }
  }
}

// Below any score, and finite so that a query which has seen no key yet makes no NaN.
constexpr float NoPeak = -1e30f;

// The grid is [span][key head][split of the keys]. Size is the head size, rounded up.
// Shared memory: two stages of Keys keys and values.
template <int Size, int Keys, bool Biased = false> DEVICE void attend_span(const AttendArgs& a) {
  constexpr int Row = Size + 8, Stage = 2 * Keys * Row;
  const int lane = lane_index(), t = lane % 4;
  const Span* own_span = a.spans + (gridDim.x - 1 - blockIdx.x);  // later spans see more keys, so they start first
  const Span span = load(own_span);
  const bool live = 16 * uniform(warp_index()) < span.pairs;  // other warps only copy
  const Query queries[2] = {find_query(a, span, 0), find_query(a, span, 1)};
  const int start = min(span.context, max(0, span.least_position - a.window + 1));
  const int steps = (span.keys - start + Keys - 1) / Keys;
  const int begin = start + steps * blockIdx.z / a.splits * Keys, end = start + steps * (blockIdx.z + 1) / a.splits * Keys;
  uint16_t* shared = as<uint16_t>(shared_memory());
  int slots[Keys / 16];
  find_slots<Keys>(slots, a, span, begin);
  follow();

  if (begin < end) copy_keys<Size, Keys>(shared, a.cache, slots);
  commit_copies();
  find_slots<Keys>(slots, a, span, begin + Keys);
  uint4 q[Size / 16];
  UNROLL for (int i = 0; i < Size / 16; i++)
    q[i] = {load_query(a, queries[0], 16 * i + 2 * t), load_query(a, queries[1], 16 * i + 2 * t),
            load_query(a, queries[0], 16 * i + 2 * t + 8), load_query(a, queries[1], 16 * i + 2 * t + 8)};

  const float scale = Log2E * inverse_root(float(a.cache.head_size));
  float sums[Size / 8][4] = {};
  Mass masses[2] = {{NoPeak, 0}, {NoPeak, 0}};  // a sum is of the lane's own keys
  ROLLED for (int first = begin, stage = 0; first < end; first += Keys, stage ^= 1) {
    await_copies<0>();
    sync_block();
    if (first + Keys < end) copy_keys<Size, Keys>(shared + (stage ^ 1) * Stage, a.cache, slots);
    commit_copies();
    find_slots<Keys>(slots, a, span, first + 2 * Keys);
    if (!live) continue;

    const uint16_t* keys = shared + stage * Stage + lane % 8 * Row + lane / 8 * 8;
    float scores[Keys / 8][4] = {};
    UNROLL for (int i = 0; i < Size / 32; i++)
      UNROLL for (int j = 0; j < Keys / 8; j++) {
        const uint4 k = load_matrices(keys + 8 * j * Row + 32 * i);
        mma(scores[j], q[2 * i], k.x, k.y);
        mma(scores[j], q[2 * i + 1], k.z, k.w);
      }
    if (Biased) add_bias<Keys>(scores, a, span, queries, first);
    if (first + Keys > span.context || span.greatest_position - first >= a.window) mask<Keys>(scores, a, span, queries, first);
    soften<Size, Keys>(scores, sums, masses, scale);

    const uint16_t* values = shared + stage * Stage + (Keys + lane % 16) * Row + lane / 16 * 8;
    UNROLL for (int j = 0; j < Keys / 16; j++) {
      const float(&left)[4] = scores[2 * j], (&right)[4] = scores[2 * j + 1];
      const uint4 weights = {make_pair(left[0], left[1]), make_pair(left[2], left[3]), make_pair(right[0], right[1]), make_pair(right[2], right[3])};
      UNROLL for (int i = 0; i < Size / 16; i++) {
        const uint4 v = load_matrices_transposed(values + 16 * j * Row + 16 * i);
        mma(sums[2 * i], weights, v.x, v.y);
        mma(sums[2 * i + 1], weights, v.z, v.w);
      }
    }
  }

  UNROLL for (int r = 0; r < 2; r++) {
    const Query query = find_query(a, load(own_span), r);  // again, to spare the loop registers
    const float total = lanes_sum<4>(masses[r].sum), factor = a.splits > 1 ? 1.f : divide(1, total);
    if (query.index < 0) continue;
    const size_t part = (size_t(query.index) * a.cache.heads + query.head) * a.splits + blockIdx.z;
    float* out = a.splits > 1 ? a.partials + part * a.cache.head_size : row_of(a.out, query.index) + query.head * a.cache.head_size;
    if (a.splits > 1 && t == 0) store(a.masses + part, Mass{masses[r].peak, total});
    UNROLL for (int j = 0; j < Size / 8; j++)
      if (8 * j + 2 * t < a.cache.head_size) store(as<float2>(out + 8 * j + 2 * t), float2{sums[j][2 * r] * factor, sums[j][2 * r + 1] * factor});
  }
}

// Joins the splits of one query and head, a value in each thread.
DEVICE void merge_splits(const AttendArgs& a) {
  follow();
  const int size = a.cache.head_size, column = threadIdx.x;
  if (column >= size) return;
  const size_t first = (size_t(blockIdx.x) * a.cache.heads + blockIdx.y) * a.splits;
  float peak = NoPeak, total = 0, sum = 0;
  // Eight loads at a time, since their latency is all that this kernel costs.
  ROLLED for (int split = 0; split < a.splits; split += 8) {
    Mass masses[8];
    float parts[8];
    UNROLL for (int i = 0; i < 8; i++) {
      const size_t part = first + min(split + i, a.splits - 1);
      masses[i] = load(a.masses + part), parts[i] = load(a.partials + part * size + column);
    }
    UNROLL for (int i = 0; i < 8; i++) {
      const float higher = fmaxf(peak, masses[i].peak), fade = power_of_2(peak - higher);
      const float weight = split + i < a.splits ? power_of_2(masses[i].peak - higher) : 0.f;
      peak = higher, total = total * fade + masses[i].sum * weight, sum = sum * fade + parts[i] * weight;
    }
  }
  store(row_of(a.out, blockIdx.x) + blockIdx.y * size + column, divide(sum, total));
}
