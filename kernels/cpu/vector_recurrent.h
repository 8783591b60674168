// The short convolution and the gated delta rule. Package replay says how states follow the forest.
//
// A token's step is the same chain of operations whether it is a row or is replayed, and
// wherever its run begins, so a state's bits depend only on its path.
#include "half.h"

enum {
    // A state is cut into strips of columns, which do not depend on each other. One strip
    // stays in L1 while a block of tokens passes over it.
    STRIP_VECTORS = MIX_VECTORS > 1 ? 2 : 1,
    STRIP_WIDTH = STRIP_VECTORS * LANES,
    BLOCK_TOKENS = 32,
};

// Loads up to LANES values, and fills the vector with zeros.
INLINE vec v_load_first(const float *p, int count) {
    if (count >= LANES) return v_load(p);
    float padded[LANES] = {0};
    memcpy(padded, p, count * sizeof(float));
    return v_load(padded);
}

INLINE uint16_t *trace_in(const struct program *m, const struct op *op, int slot) {
    return m->traces + (size_t)slot * m->trace_width + op->recurrence.trace;
}

INLINE const uint16_t *trace_at(const struct program *m, const struct pass *pass, const struct op *op,
                                const struct run *run, int position) {
    int at = position < run->context ? run->context_at + position : run->branch_at + position - run->context;
    return trace_in(m, op, pass->run_slots[at]);
}

KERNEL void keep_trace(const struct program *m, const struct pass *pass, const struct op *op, int row) {
    const float *in = op->in.data + (size_t)row * op->in.stride;
    uint16_t *trace = trace_in(m, op, pass->slots[row]);
    int width = op->recurrence.trace_width;
    for (int i = 0; i < width; i += LANES) {
        vec x = v_load_first(in + i, width - i);
        if (op->kind == SHORT_CONV) x = v_mul(x, v_load_first(in + 2 * width + i, width - i));
        v_store_finite_half(trace + i, x);
    }
}

// The traces that a token's convolution sees, with its own last, and their taps.
struct window {
    const uint16_t *traces[MAX_TAPS];
    const float *taps;
    int count, tap_stride;
};

INLINE struct window window_at(const struct program *m, const struct pass *pass, const struct op *op,
                               const struct run *run, int position) {
    const struct recurrence *r = &op->recurrence;
    struct window w = {.count = min_int(r->tap_count, position + 1), .tap_stride = r->tap_stride};
    w.taps = r->taps + (r->tap_count - w.count) * r->tap_stride;
    for (int i = 0; i < w.count; i++) w.traces[i] = trace_at(m, pass, op, run, position + 1 - w.count + i);
    return w;
}

INLINE vec convolve(const struct window *w, int channel) {
    vec sum = v_zero();
    for (int i = 0; i < w->count; i++)
        sum = v_fma(v_load_half(w->traces[i] + channel), v_load(w->taps + i * w->tap_stride + channel), sum);
    return sum;
}

KERNEL void short_conv(const struct program *m, const struct pass *pass, const struct op *op, int row) {
    struct window w = window_at(m, pass, op, &pass->runs[pass->run_of[row]], pass->positions[row]);
    int width = op->out.width;
    const float *gates = op->in.data + (size_t)row * op->in.stride + width;
    float *out = op->out.data + (size_t)row * op->out.stride;
    for (int i = 0; i < width; i += LANES) {
        vec mixed = convolve(&w, i);
        if (op->bias) mixed = v_add(mixed, v_load(op->bias + i));
        v_store(out + i, v_mul(mixed, v_load_first(gates + i, width - i)));
    }
}

// One token, as one value head sees it. Its vectors are padded with zeros to whole groups.
struct delta_token {
    _Alignas(64) float query[MAX_DELTA];
    float key[MAX_DELTA];
    float value[MAX_DELTA]; // and then what the query finds
    float decay, strength;
};

// Convolves and activates one head's channels.
INLINE void activate(float *head, const struct window *w, int first, int size) {
    for (int i = 0; i < size; i += LANES) v_store(head + i, v_silu(convolve(w, first + i)));
    for (int i = size; i % GROUP; i++) head[i] = 0;
}

INLINE void set_length(float *head, int size, float length) {
    vec squares = v_zero();
    for (int i = 0; i < size; i += LANES) squares = v_fma(v_load(head + i), v_load(head + i), squares);
    vec scale = v_all(length / sqrtf(v_sum(squares) + 1e-6f));
    for (int i = 0; i < size; i += LANES) v_store(head + i, v_mul(v_load(head + i), scale));
}

// Where a value head's inputs start in a trace.
struct channels {
    int query, key, value, strength, step;
};

INLINE struct channels channels_of(const struct recurrence *r, int head) {
    int keys = r->key_heads * r->key_size, shared = head / (r->value_heads / r->key_heads) * r->key_size;
    int gates = 2 * keys + r->value_heads * r->value_size;
    return (struct channels){shared, keys + shared, 2 * keys + head * r->value_size, gates + head, gates + r->value_heads + head};
}

// A head's part of one trace is far from its part of the next, so the CPU would not foresee it.
INLINE void prefetch_trace(const uint16_t *trace, struct channels at) {
    for (int i = 0; i < MAX_DELTA; i += 32) {
        __builtin_prefetch(trace + at.query + i);
        __builtin_prefetch(trace + at.key + i);
        __builtin_prefetch(trace + at.value + i);
    }
    __builtin_prefetch(trace + at.strength);
    __builtin_prefetch(trace + at.step);
}

KERNEL void read_token(struct delta_token *token, const struct recurrence *r, const struct window *w, struct channels at, int head) {
    activate(token->query, w, at.query, r->key_size);
    activate(token->key, w, at.key, r->key_size);
    activate(token->value, w, at.value, r->value_size);
    set_length(token->query, r->key_size, 1 / sqrtf((float)r->key_size));
    set_length(token->key, r->key_size, 1);

    const uint16_t *own = w->traces[w->count - 1];
    float a = from_half(own[at.step]) + r->step_bias[head];
    float log_decay = -r->rates[head] * (a > 20 ? a : log1pf(expf(a)));
    token->decay = log_decay < -40 ? 0 : expf(log_decay); // which keeps slow subnormal numbers out
    token->strength = 1 / (1 + expf(-from_half(own[at.strength])));
}

// Takes a strip, [key_size][STRIP_WIDTH], past some tokens. The sweep that updates it for one token
// also finds what it holds for that token's query, and for the next token's key.
KERNEL void sweep_strip(const float *from, float *to, int key_size, int column, struct delta_token *tokens, int count) {
    vec held[STRIP_VECTORS], found[STRIP_VECTORS], correction[STRIP_VECTORS];
    UNROLLED for (int v = 0; v < STRIP_VECTORS; v++) held[v] = v_zero();
    for (int d = 0; d < key_size; d++) {
        UNROLLED for (int v = 0; v < STRIP_VECTORS; v++) {
            const float *state = from + d * STRIP_WIDTH + v * LANES;
            __builtin_prefetch(state + key_size * STRIP_WIDTH, 0, 2); // the next strip
            held[v] = v_fma(v_load(state), v_all(tokens->key[d]), held[v]);
        }
    }
    for (int t = 0; t < count; t++, from = to) {
        struct delta_token *token = &tokens[t];
        const float *next_key = tokens[min_int(t + 1, count - 1)].key;
        vec decay = v_all(token->decay);
        UNROLLED for (int v = 0; v < STRIP_VECTORS; v++) {
            vec error = v_sub(v_load(token->value + column + v * LANES), v_mul(held[v], decay));
            correction[v] = v_mul(error, v_all(token->strength));
            held[v] = found[v] = v_zero();
        }
        for (int d = 0; d < key_size; d++) {
            vec key = v_all(token->key[d]), query = v_all(token->query[d]), next = v_all(next_key[d]);
            UNROLLED for (int v = 0; v < STRIP_VECTORS; v++) {
                vec state = v_fma(correction[v], key, v_mul(v_load(from + d * STRIP_WIDTH + v * LANES), decay));
                v_store(to + d * STRIP_WIDTH + v * LANES, state);
                found[v] = v_fma(state, query, found[v]);
                held[v] = v_fma(state, next, held[v]);
            }
        }
        UNROLLED for (int v = 0; v < STRIP_VECTORS; v++) v_store(token->value + column + v * LANES, found[v]);
    }
}

// Normalises and gates what a head found for a row.
KERNEL void write_head(const struct op *op, float *found, int row, int head) {
    int size = op->recurrence.value_size;
    const float *gates = op->in.data + (size_t)row * op->in.stride + op->recurrence.trace_width + head * size;
    vec scale = v_all(norm_scale(found, size, op->norm.epsilon));
    for (int i = 0; i < size; i += LANES) {
        vec normed = v_mul(v_mul(v_load(found + i), scale), v_load(op->norm.gain + i));
        v_store(found + i, v_mul(normed, v_silu(v_load_first(gates + i, size - i))));
    }
    memcpy(op->out.data + (size_t)row * op->out.stride + head * size, found, size * sizeof(float));
}

// Takes one value head through all the runs. A state is never copied: a run's first token
// reads it where it was, and writes it where it will stay, which may be the spare.
KERNEL void delta(const struct program *m, const struct pass *pass, const struct op *op, int head, float *spare) {
    const struct recurrence *r = &op->recurrence;
    struct channels at = channels_of(r, head);
    int columns = (r->value_size + GROUP - 1) / GROUP * GROUP;
    float *states = m->states + r->state + (size_t)head * r->key_size * columns;
    struct delta_token tokens[BLOCK_TOKENS];

    for (const struct run *run = pass->runs; run < pass->runs + pass->run_count; run++) {
        const float *from = run->from < 0 ? m->zero_state : states + run->from * m->state_size;
        float *to = run->to < 0 ? spare : states + run->to * m->state_size;
        for (int first = run->start; first < run->end; first += BLOCK_TOKENS, from = to) {
            int count = min_int(BLOCK_TOKENS, run->end - first);
            for (int t = 0; t < count; t++) {
                prefetch_trace(trace_at(m, pass, op, run, min_int(first + t + 2, run->end - 1)), at);
                struct window w = window_at(m, pass, op, run, first + t);
                read_token(&tokens[t], r, &w, at, head);
            }
            for (int column = 0; column < r->value_size; column += STRIP_WIDTH)
                sweep_strip(from + column * r->key_size, to + column * r->key_size, r->key_size, column, tokens, count);
            for (int t = 0; t < count; t++)
                if (first + t >= run->fed) write_head(op, tokens[t].value, run->row + first + t - run->fed, head);
        }
    }
}
