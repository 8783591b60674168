// Rows of activations: where they come from, and how they become a matmul's float16.
//
// Real models reach tens of thousands in some rows and thousandths in others, so a row
// whose peak does not suit float16 is converted again, scaled by a power of two. That
// scale and the norm's divisor are both applied to the product, in float32.
#pragma once

struct Eight {
  float at[8];
};

DEVICE Eight load_floats(const float* row, int chunk) {
  const float4 a = load(as<float4>(row) + 2 * chunk), b = load(as<float4>(row) + 2 * chunk + 1);
  return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

DEVICE Eight split_pairs(uint4 pairs) {
  const float2 a = split_pair(pairs.x), b = split_pair(pairs.y), c = split_pair(pairs.z), d = split_pair(pairs.w);
  return {{a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y}};
}

struct Extent {
  float squares;  // before the gain
  float peak;     // after it, and before the scale
};

// Writes a row's chunks first, first + step... of eight values as float16, with the row's
// groups `tokens` groups apart. Two chunks go at a time, to wait for memory half as often.
DEVICE Extent convert(uint16_t* to, int tokens, const float* row, const Norm& norm, float scale, int first, int end, int step) {
  Extent extent = {0, 0};
  ROLLED for (int chunk = first; chunk < end; chunk += 2 * step) {
    const int chunks[2] = {chunk, chunk + step < end ? chunk + step : chunk};
    Eight xs[2], gains[2];
    UNROLL for (int j = 0; j < 2; j++) {
      xs[j] = load_floats(row, chunks[j]);
      gains[j] = norm.gain ? load_floats(norm.gain, chunks[j]) : Eight{{1, 1, 1, 1, 1, 1, 1, 1}};
    }
    UNROLL for (int j = 0; j < 2; j++) {
      if (chunk + j * step >= end) break;
      float(&x)[8] = xs[j].at;
      UNROLL for (int i = 0; i < 8; i++) {
        extent.squares = fmaf(x[i], x[i], extent.squares);
        x[i] *= gains[j].at[i];
        extent.peak = fmaxf(extent.peak, fabsf(x[i]));
        x[i] *= scale;
      }
      store(as<uint4>(to) + (chunks[j] >> 2) * tokens * 4 + (chunks[j] & 3),
            uint4{make_pair(x[0], x[1]), make_pair(x[2], x[3]), make_pair(x[4], x[5]), make_pair(x[6], x[7])});
    }
  }
  return extent;
}

// Returns 1 if float16 holds such a peak well, or else the power of two that takes it to 2^13.
DEVICE float scale_for(float peak) {
  return 0x1p-8f <= peak && peak < 0x1p15f ? 1.f : float_of(min(267 - int(bits_of(peak) >> 23), 187) << 23);
}

DEVICE float undo_scale(float scale) { return float_of((254u << 23) - bits_of(scale)); }

DEVICE float norm_factor(const Norm& norm, float squares, int width) {
  return norm.gain ? inverse_root(divide(squares, float(width)) + norm.epsilon) : 1.f;
}

DEVICE void prepare_token(const PrepareArgs& a) {
  follow();
  const int token = blockIdx.x;
  const auto convert_at = [&](float scale) {
    return convert(a.out.halves + token * GroupSize, a.out.tokens, row_of(a.in, token), a.norm, scale, threadIdx.x, a.in.stride / 8, blockDim.x);
  };
  float* shared = as<float>(shared_memory());
  const Extent extent = convert_at(1);
  const float scale = scale_for(block_max(extent.peak, shared)), squares = block_sum(extent.squares, shared + 32);
  if (scale != 1) convert_at(scale);
  if (threadIdx.x == 0) store(a.out.factors + token, undo_scale(scale) * norm_factor(a.norm, squares, a.in.width));
}

DEVICE void embed_token(const EmbedArgs& a) {
  follow();
  const int token = load(a.tokens + blockIdx.x);
  if (token < 0) {
    const float* given = a.given + size_t(-1 - token) * a.out.width;
    ROLLED for (int i = threadIdx.x; i < a.out.width; i += blockDim.x) store(row_of(a.out, blockIdx.x) + i, load(given + i));
    return;
  }
  float4* out = as<float4>(row_of(a.out, blockIdx.x));
  ROLLED for (int chunk = threadIdx.x; chunk < a.out.stride / 8; chunk += blockDim.x) {
    Eight x = split_pairs(load_eight(a.table, token, chunk));
    UNROLL for (int i = 0; i < 8; i++) x.at[i] *= a.scale;
    store(out + 2 * chunk, float4{x.at[0], x.at[1], x.at[2], x.at[3]});
    store(out + 2 * chunk + 1, float4{x.at[4], x.at[5], x.at[6], x.at[7]});
  }
}

// Shared memory: 32 floats.
DEVICE void add_norm_row(const AddNormArgs& a) {
  follow();
  const float* in = row_of(a.in, blockIdx.x);
  float* out = row_of(a.out, blockIdx.x);
  float squares = 0;
  ROLLED for (int i = threadIdx.x; i < a.in.width; i += blockDim.x) squares = fmaf(load(in + i), load(in + i), squares);
  const float factor = norm_factor(a.norm, block_sum(squares, as<float>(shared_memory())), a.in.width);
  ROLLED for (int i = threadIdx.x; i < a.in.width; i += blockDim.x)
    store(out + i, fmaf(load(in + i) * factor, load(a.norm.gain + i), load(out + i)));
}

DEVICE void narrow_row(const NarrowArgs& a) {
  follow();
  const float4* in = as<float4>(row_of(a.in, load(a.rows + blockIdx.x)));
  float4* out = as<float4>(row_of(a.out, blockIdx.x));
  ROLLED for (int i = threadIdx.x; i < a.in.stride / 4; i += blockDim.x) store(out + i, load(in + i));
}
