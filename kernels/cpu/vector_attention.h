// Rope and attention over the paged cache.
//
// A query's score for a key is one chain of multiply-adds over the head, and its
// output is one chain over positions. So neither depends on where the keys lie in
// the cache, nor on which queries are taken together.

INLINE void rotate(float *restrict turned, const float *restrict from, const float *cosines, int half) {
    const float *sines = cosines + half;
    for (int d = 0; d < half; d++) {
        turned[d] = from[d] * cosines[d] - from[d + half] * sines[d];
        turned[d + half] = from[d + half] * cosines[d] + from[d] * sines[d];
    }
}

KERNEL void rope(const struct program *m, const struct pass *pass, const struct op *op, int row) {
    int size = m->head_size, slot = pass->slots[row];
    float *head = op->in.data + (size_t)row * op->in.stride;
    float x[MAX_HEAD] = {0}, turned[MAX_HEAD] = {0};
    uint16_t halves[MAX_HEAD];

    for (int h = 0; h < m->heads + m->kv_heads; h++, head += size) {
        int is_query = h < m->heads;
        struct norm norm = is_query ? op->norm : op->key_norm;
        const float *restrict from = head;
        if (norm.gain) {
            memcpy(x, head, size * sizeof(float));
            float scale = norm_scale(x, size, norm.epsilon);
            for (int d = 0; d < size; d++) x[d] = x[d] * scale * norm.gain[d];
            from = x;
        }
        if (op->rotations) rotate(turned, from, op->rotations + (size_t)row * size, size / 2);
        else memcpy(turned, from, size * sizeof(float));
        if (is_query) {
            memcpy(head, turned, size * sizeof(float));
            continue;
        }
        for (int d = 0; d < size; d += LANES) v_store_finite_half(halves + d, v_load(turned + d));
        uint16_t *page = m->keys + (first_slot(m, op->layer, h - m->heads) + slot / PAGE * PAGE) * size;
        for (int d = 0; d < size; d++) page[d * PAGE + slot % PAGE] = halves[d];
    }
    for (int h = 0; h < m->kv_heads; h++, head += size) {
        uint16_t *value = m->values + (first_slot(m, op->layer, h) + slot) * m->value_stride;
        memcpy(x, head, size * sizeof(float));
        for (int d = 0; d < size; d += LANES) v_store_finite_half(value + d, v_load(x + d));
    }
}

// Some queries of one key head, on their way through attention.
struct sweep {
    float queries[QUERIES][MAX_HEAD], outs[QUERIES][MAX_HEAD];
    float *scores; // [query][position]
    const uint16_t *keys, *values;
    int size, value_stride, score_stride;
    int start; // no query sees a position before this
};

// A stretch of the path of count queries, from the first'th.
struct stretch {
    const struct span *spans, *end;
    int position, first, count;
};

INLINE void score_tile(struct sweep *s, struct stretch on, int first, const int count) {
    for (int position = on.position; on.spans < on.end; position += on.spans++->count) {
        if (position + on.spans->count <= s->start) continue;
        int lane = on.spans->slot % PAGE;
        const uint16_t *keys = s->keys + (size_t)(on.spans->slot - lane) * s->size;
        const uint16_t *values = s->values + (size_t)(on.spans->slot - lane) * s->value_stride;
        vec sums[SCORE_QUERIES];
        UNROLLED for (int q = 0; q < count; q++) sums[q] = v_zero();
        for (int d = 0; d < s->size; d += 2) {
            __builtin_prefetch(values + d * PAGE, 0, 2); // wanted next, and memory is idle now
            UNROLLED for (int e = d; e < d + 2; e++) {
                vec key = v_load_half(keys + e * PAGE);
                UNROLLED for (int q = 0; q < count; q++) sums[q] = v_fma(key, v_all(s->queries[first + q][e]), sums[q]);
            }
        }
        // Lanes past the span land on later positions, which are written later.
        UNROLLED for (int q = 0; q < count; q++)
            v_store(s->scores + (size_t)(first + q) * s->score_stride + position, v_from_lane(sums[q], lane));
    }
}

KERNEL void score(struct sweep *s, struct stretch on) {
    for (int q = 0; q < on.count; q += SCORE_QUERIES) {
#define CALL(n) score_tile(s, on, on.first + q, n)
        WITH_CONSTANT(min_int(SCORE_QUERIES, on.count - q), SCORE_QUERIES, CALL)
#undef CALL
    }
}

// Turns the scores of positions [from, end) into weights, and those of [start,
// from) into zeros. Returns the sum of the weights.
INLINE float soften(float *scores, int start, int from, int end, float scale) {
    start -= start % LANES; // a position keeps its lane, whatever the start
    for (int i = start; i < from; i++) scores[i] = -INFINITY;
    v_store(scores + end, v_all(-INFINITY));
    vec highest = v_all(-INFINITY), sum = v_zero();
    for (int i = start; i < end; i += LANES) highest = v_max(highest, v_load(scores + i));
    vec most = v_all(v_most(highest));
    for (int i = start; i < end; i += LANES) {
        vec weight = v_exp(v_mul(v_sub(v_load(scores + i), most), v_all(scale)));
        v_store(scores + i, weight);
        sum = v_add(sum, weight);
    }
    return v_sum(sum);
}

// Adds weighted values to some vectors of the outputs, from value d on.
INLINE void mix_tile(struct sweep *s, struct stretch on, int first, const int count, int d, const int vectors) {
    vec sums[MIX_QUERIES][MIX_VECTORS];
    UNROLLED for (int q = 0; q < count; q++)
        UNROLLED for (int v = 0; v < vectors; v++) sums[q][v] = v_load(s->outs[first + q] + d + v * LANES);
    const float *weights = s->scores + (size_t)first * s->score_stride;
    for (int position = on.position; on.spans < on.end; position += on.spans++->count) {
        for (int i = s->start > position ? s->start - position : 0; i < on.spans->count; i++) {
            const uint16_t *value = s->values + (size_t)(on.spans->slot + i) * s->value_stride + d;
            vec x[MIX_VECTORS];
            UNROLLED for (int v = 0; v < vectors; v++) x[v] = v_load_half(value + v * LANES);
            UNROLLED for (int q = 0; q < count; q++) {
                vec weight = v_all(weights[(size_t)q * s->score_stride + position + i]);
                UNROLLED for (int v = 0; v < vectors; v++) sums[q][v] = v_fma(weight, x[v], sums[q][v]);
            }
        }
    }
    UNROLLED for (int q = 0; q < count; q++)
        UNROLLED for (int v = 0; v < vectors; v++) v_store(s->outs[first + q] + d + v * LANES, sums[q][v]);
}

KERNEL void mix(struct sweep *s, struct stretch on) {
    for (int q = 0; q < on.count; q += MIX_QUERIES) {
        int count = min_int(MIX_QUERIES, on.count - q), d = 0;
#define WIDE(n) mix_tile(s, on, on.first + q, n, d, MIX_VECTORS)
#define SLIM(n) mix_tile(s, on, on.first + q, n, d, 1)
        for (; d + MIX_VECTORS * LANES <= s->value_stride; d += MIX_VECTORS * LANES) WITH_CONSTANT(count, MIX_QUERIES, WIDE)
        for (; d < s->value_stride; d += LANES) WITH_CONSTANT(count, MIX_QUERIES, SLIM)
#undef WIDE
#undef SLIM
    }
}

// The stretch of some spans, which starts at *position and moves it to its end.
INLINE struct stretch stretch_of(const struct attention *a, struct range r, int *position, int first, int count) {
    struct stretch on = {a->spans + r.first, a->spans + r.first + r.count, *position, first, count};
    for (const struct span *span = on.spans; span < on.end; span++) *position += span->count;
    return on;
}

// Attends with some heads of each viewer of a tile: at most QUERIES in all.
KERNEL void attend_heads(const struct op *op, const struct attention *a,
                         const struct tile *tile, struct sweep *s, int first_head, int heads) {
    const struct viewer *viewers = a->viewers + tile->viewers.first;
    int count = tile->viewers.count * heads, stretch_count = 2, shared = 0;
    int froms[QUERIES], ends[QUERIES];
    struct stretch stretches[2 + QUERIES];
    stretches[0] = stretch_of(a, tile->context, &shared, 0, count);
    stretches[1] = stretch_of(a, tile->common, &shared, 0, count);
    s->start = INT32_MAX;
    for (int v = 0; v < tile->viewers.count; v++) {
        int position = shared;
        if (viewers[v].tail.count) stretches[stretch_count++] = stretch_of(a, viewers[v].tail, &position, v * heads, heads);
        ends[v] = position;
        froms[v] = op->window && ends[v] > op->window ? ends[v] - op->window : 0;
        s->start = min_int(s->start, froms[v]);
    }
    for (int q = 0; q < count; q++) {
        const float *row = op->in.data + (size_t)viewers[q / heads].row * op->in.stride;
        memcpy(s->queries[q], row + (first_head + q % heads) * s->size, s->size * sizeof(float));
        memset(s->outs[q], 0, s->value_stride * sizeof(float));
    }

    float totals[QUERIES], scale = 1 / sqrtf((float)s->size);
    for (int i = 0; i < stretch_count; i++) score(s, stretches[i]);
    for (int q = 0; q < count; q++)
        totals[q] = soften(s->scores + (size_t)q * s->score_stride, s->start, froms[q / heads], ends[q / heads], scale);
    for (int i = 0; i < stretch_count; i++) mix(s, stretches[i]);

    for (int q = 0; q < count; q++) {
        float *row = op->out.data + (size_t)(tile->viewers.first + q / heads) * op->out.stride;
        float *out = row + (first_head + q % heads) * s->size, inverse = 1 / totals[q];
        for (int d = 0; d < s->size; d++) out[d] = s->outs[q][d] * inverse;
    }
}

KERNEL void attend(const struct program *m, const struct op *op,
                   const struct attention *a, int tile, int kv_head, float *scores) {
    _Alignas(64) struct sweep s; // too large to clear
    s.keys = m->keys + first_slot(m, op->layer, kv_head) * m->head_size;
    s.values = m->values + first_slot(m, op->layer, kv_head) * m->value_stride;
    s.size = m->head_size, s.value_stride = m->value_stride, s.score_stride = m->score_stride, s.scores = scores;
    int heads = m->heads / m->kv_heads;
    for (int h = 0; h < heads; h += QUERIES)
        attend_heads(op, a, &a->tiles[tile], &s, kv_head * heads + h, min_int(QUERIES, heads - h));
}
