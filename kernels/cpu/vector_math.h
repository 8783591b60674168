// Arithmetic on top of an instruction set's vector, and the end of a product.
#include <math.h>
#include <string.h>

#include "isa.h"

INLINE vec v_zero(void) { return v_all(0); }
INLINE vec v_abs(vec x) { return v_max(x, v_sub(v_zero(), x)); }
INLINE vec v_clamp(vec x, float low, float high) { return v_min(v_max(x, v_all(low)), v_all(high)); }

// 1/x, or 0 where x is too small to have one.
INLINE vec v_reciprocal(vec x) { return v_if_less(v_abs(x), v_all(1e-30f), v_zero(), v_div(v_all(1), x)); }

INLINE void v_store_finite_half(uint16_t *p, vec x) { v_store_half(p, v_clamp(x, -65504, 65504)); }

// Within 2e-7 of e^x, and exactly 0 below -40, which keeps slow subnormal numbers
// out of attention and lets -infinity mask a key.
INLINE vec v_exp(vec x) {
    vec y = v_clamp(x, -41, 88);
    vec n = v_round(v_mul(y, v_all(1.44269504f)));
    vec r = v_fma(n, v_all(2.12194440e-4f), v_fma(n, v_all(-0.693359375f), y)); // y - n ln 2, in two exact parts
    vec p = v_fma(r, v_all(1 / 720.f), v_all(1 / 120.f));
    p = v_fma(p, r, v_all(1 / 24.f));
    p = v_fma(p, r, v_all(1 / 6.f));
    p = v_fma(p, r, v_all(0.5f));
    p = v_fma(p, r, v_all(1));
    p = v_fma(p, r, v_all(1));
    return v_if_less(x, v_all(-40), v_zero(), v_mul(p, v_power_of_two(n)));
}

// Within 2e-6 × |x|. The tail of the normal distribution is the sixteenth power of
// a polynomial's reciprocal (Abramowitz and Stegun, 26.2.19), which needs no exponential.
INLINE vec v_gelu(vec x) {
    vec a = v_min(v_abs(x), v_all(8));
    vec p = v_fma(a, v_all(5.3830e-6f), v_all(4.88906e-5f));
    p = v_fma(p, a, v_all(3.80036e-5f));
    p = v_fma(p, a, v_all(3.2776263e-3f));
    p = v_fma(p, a, v_all(2.11410061e-2f));
    p = v_fma(p, a, v_all(4.98673470e-2f));
    p = v_fma(p, a, v_all(1));
    for (int i = 0; i < 4; i++) p = v_mul(p, p);
    return v_fma(v_div(a, p), v_all(-0.5f), v_max(x, v_zero()));
}

// x × sigmoid(of).
INLINE vec v_gated(vec x, vec of) { return v_div(x, v_add(v_all(1), v_exp(v_sub(v_zero(), of)))); }
INLINE vec v_silu(vec x) { return v_gated(x, x); }

// (1 + tanh(y)) / 2 is sigmoid(2y), and here y is sqrt(2/π) × (x + 0.044715x³).
INLINE vec v_gelu_tanh(vec x) { return v_gated(x, v_mul(x, v_fma(v_mul(x, x), v_all(0.0713548163f), v_all(1.59576912f)))); }

// Hands a token's results for a panel to the output, as the product's mode says.
INLINE void finish(const struct product *p, int panel, float *out, int token, vec low, vec high) {
    out += (size_t)token * p->out_stride;
    if (p->bias) {
        low = v_add(low, v_load(p->bias + panel * PANEL));
        high = v_add(high, v_load(p->bias + panel * PANEL + LANES));
    }
    switch (p->mode) {
    case SWIGLU:
        v_store(out, v_mul(v_silu(low), high));
        return;
    case GEGLU:
        v_store(out, v_mul(v_gelu_tanh(low), high));
        return;
    case GELU:
        low = v_gelu(low);
        high = v_gelu(high);
        break;
    case GELU_TANH:
        low = v_gelu_tanh(low);
        high = v_gelu_tanh(high);
        break;
    case GATE:
        low = v_gated(v_load(out), low);
        high = v_gated(v_load(out + LANES), high);
        break;
    case ADD:
        low = v_add(low, v_load(out));
        high = v_add(high, v_load(out + LANES));
        break;
    }
    v_store(out, low);
    v_store(out + LANES, high);
}

// Finishes the sums of some tokens over quantised weights, [count][PANEL].
KERNEL void finish_sums(const struct product *p, int panel, float *out, int first, int count, const float *sums) {
    vec unit = v_all(p->weight->format == Q4 ? 0.25f : 1); // 4-bit weights are multiplied in quarters
    for (int t = 0; t < count; t++, sums += PANEL)
        finish(p, panel, out, first + t, v_mul(v_load(sums), unit), v_mul(v_load(sums + LANES), unit));
}

// What multiplies each value in RMS normalisation. x is padded with zeros to whole vectors.
INLINE float norm_scale(const float *x, int width, float epsilon) {
    vec squares = v_zero();
    for (int i = 0; i < width; i += LANES) squares = v_fma(v_load(x + i), v_load(x + i), squares);
    return 1 / sqrtf(v_sum(squares) / (float)width + epsilon);
}
