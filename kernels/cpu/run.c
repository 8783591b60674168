// Runs a program: cuts each operation into tasks for the pool.
#include <math.h>

#include "half.h"
#include "isa.h"
#include "pool.h"

// One operation of one pass.
struct step {
    const struct program *m;
    const struct pass *pass;
    const struct op *op;
    const struct attention *attention;
    struct product product;
};

static void each(task_fn *fn, const struct step *s, int count) { sapwood_parallel(fn, s, count, s->m->threads); }

// A token's work is so short that a few are done sooner than they are handed out.
static void each_token(task_fn *fn, const struct step *s, int tokens) {
    sapwood_parallel(fn, s, tokens, tokens < 4 ? 1 : s->m->threads);
}

static float *row_of(struct buffer b, int row) { return b.data + (size_t)row * b.stride; }

static float weight_at(const uint8_t *panel, int format, int r, int col) {
    int g = col / GROUP, k = col % GROUP;
    if (format == F16) return from_half(((const uint16_t *)panel)[col * PANEL + r]);
    if (format == Q8) {
        const uint8_t *block = panel + g * Q8_BYTES;
        return from_half(((const uint16_t *)(block + 1024))[r]) * (float)(block[128 * (k / 4) + 4 * r + k % 4] - 128);
    }
    const uint8_t *block = panel + g * Q4_BYTES;
    uint16_t word = ((const uint16_t *)(block + 512))[r];
    int q = block[128 * (k / 8) + 4 * r + k % 4] >> (k & 4) & 15;
    return from_half(word & 0xffe0) * ((float)q - (float)(word & 31) / 4);
}

static void embed_task(const void *job, int row, int thread) {
    const struct step *s = job;
    const struct matrix *table = &s->op->weight;
    int token = s->pass->tokens[row];
    float *out = row_of(s->op->out, row);
    if (token < 0) {
        memcpy(out, s->pass->input + (size_t)(-1 - token) * table->cols, table->cols * sizeof(float));
        return;
    }
    const uint8_t *panel = table->data + token / PANEL * table->panel_bytes;
    for (int col = 0; col < table->cols; col++) out[col] = weight_at(panel, table->format, token % PANEL, col) * s->op->scale;
    (void)thread;
}

static void prepare_task(const void *job, int token, int thread) {
    const struct step *s = job;
    const struct op *op = s->op;
    size_t group = (size_t)token * op->weight.groups;
    int row = op->kind == HEAD ? s->pass->reads[token].row : token;
    struct quants *quants = op->weight.format == F16 ? NULL : s->m->quants + group;
    s->m->isa->prepare(row_of(op->in, row), op->in.width, op->norm, quants, s->m->normed + group * GROUP);
    (void)thread;
}

// Every panel reads all its tokens, so they come in blocks that stay in a core's cache.
enum { BLOCK_TOKENS = 256 };

static int blocks_of(int tokens) { return (tokens + BLOCK_TOKENS - 1) / BLOCK_TOKENS; }

static void panel_task(const void *job, int task, int thread) {
    const struct step *s = job;
    const struct matrix *weight = &s->op->weight;
    int panel = task % weight->panels, first = task / weight->panels * BLOCK_TOKENS;
    struct product block = s->product;
    block.tokens = min_int(BLOCK_TOKENS, block.tokens - first);
    block.quants += (size_t)first * weight->groups;
    block.normed += (size_t)first * weight->groups * GROUP;
    int paired = s->op->mode == SWIGLU || s->op->mode == GEGLU;
    float *out = row_of(s->op->out, first) + panel * (paired ? PANEL / 2 : PANEL);
    s->m->isa->multiply(&block, panel, out, s->m->scratch[thread].panel);
}

static void rope_task(const void *job, int row, int thread) {
    const struct step *s = job;
    s->m->isa->rope(s->m, s->pass, s->op, row);
    (void)thread;
}

// A thread's run of tasks stays on one head, whose keys stay in its cache.
static void attend_task(const void *job, int task, int thread) {
    const struct step *s = job;
    int tiles = s->attention->tile_count;
    s->m->isa->attend(s->m, s->op, s->attention, task % tiles, task / tiles, s->m->scratch[thread].scores);
}

static void across_task(const void *job, int task, int thread) {
    const struct step *s = job;
    int tiles = s->pass->across_count;
    s->m->isa->across(s->m, s->pass, s->op, s->pass->across[task % tiles], task / tiles, s->m->scratch[thread].scores);
}

static void input_task(const void *job, int row, int thread) {
    const struct step *s = job;
    int width = s->op->out.width;
    const float *restrict in = s->pass->input + (size_t)row * width;
    float *restrict out = row_of(s->op->out, row);
    for (int i = 0; i < width; i++) out[i] = s->op->mode == ADD ? out[i] + in[i] : in[i];
    (void)thread;
}

static void overlap_task(const void *job, int row, int thread) {
    const struct op *op = ((const struct step *)job)->op;
    size_t shared = op->out.width - op->in.width;
    float *out = row_of(op->out, row);
    if (row == 0) memset(out, 0, shared * sizeof(float));
    else memcpy(out, row_of(op->in, row - 1) + op->in.width - shared, shared * sizeof(float));
    memcpy(out + shared, row_of(op->in, row), op->in.width * sizeof(float));
    (void)thread;
}

static void layer_norm_task(const void *job, int row, int thread) {
    const struct step *s = job;
    s->m->isa->layer_norm(s->op, row);
    (void)thread;
}

static void add_norm_task(const void *job, int row, int thread) {
    const struct step *s = job;
    s->m->isa->add_norm(s->op, row);
    (void)thread;
}

static int pages_of(int rows) { return (rows + PAGE - 1) / PAGE; }

static void keep_task(const void *job, int task, int thread) {
    const struct step *s = job;
    int pages = pages_of(s->pass->rows), first = task % pages * PAGE;
    s->m->isa->keep(s->m, s->pass, s->op, (struct range){first, min_int(PAGE, s->pass->rows - first)}, task / pages);
    (void)thread;
}

static void keep_trace_task(const void *job, int row, int thread) {
    const struct step *s = job;
    s->m->isa->keep_trace(s->m, s->pass, s->op, row);
    (void)thread;
}

static void short_conv_task(const void *job, int row, int thread) {
    const struct step *s = job;
    s->m->isa->short_conv(s->m, s->pass, s->op, row);
    (void)thread;
}

static void delta_task(const void *job, int head, int thread) {
    const struct step *s = job;
    s->m->isa->delta(s->m, s->pass, s->op, head, s->m->scratch[thread].state);
}

static int chunks_of(const struct matrix *head) { return (head->rows + HEAD_CHUNK - 1) / HEAD_CHUNK; }

// Computes one chunk of the logits and boils it down, so that a score never stores them.
static void chunk_task(const void *job, int chunk, int thread) {
    const struct step *s = job;
    const struct matrix *head = &s->op->weight;
    const struct scratch *scratch = &s->m->scratch[thread];
    int first = chunk * HEAD_CHUNK, count = min_int(HEAD_CHUNK, head->rows - first);
    for (int i = 0; i < count; i += PANEL)
        s->m->isa->multiply(&s->product, (first + i) / PANEL, scratch->logits + i, scratch->panel);
    for (int r = 0; r < s->product.tokens; r++) {
        const struct read *read = &s->pass->reads[r];
        float *logits = scratch->logits + r * HEAD_CHUNK;
        for (int i = count; i < HEAD_CHUNK; i++) logits[i] = -INFINITY;
        if (read->logits >= 0)
            memcpy(s->pass->logits + (size_t)read->logits * head->rows + first, logits, count * sizeof(float));
        if (read->normalise) s->m->chunk_sums[r * chunks_of(head) + chunk] = s->m->isa->sum_chunk(logits);
    }
}

static float log_sum(const struct chunk_sum *chunks, int count) {
    float most = -INFINITY;
    for (int c = 0; c < count; c++) most = chunks[c].most > most ? chunks[c].most : most;
    double sum = 0;
    for (int c = 0; c < count; c++) sum += (double)chunks[c].sum * expf(chunks[c].most - most);
    return most + (float)log(sum);
}

// Finishes a read. Each target costs one panel of the head, for one token.
static void read_task(const void *job, int r, int thread) {
    const struct step *s = job;
    const struct matrix *head = &s->op->weight;
    struct read *read = &s->pass->reads[r];
    if (read->normalise) read->log_sum = log_sum(s->m->chunk_sums + r * chunks_of(head), chunks_of(head));

    struct product one = s->product;
    one.tokens = 1;
    one.quants += (size_t)r * head->groups;
    one.normed += (size_t)r * head->groups * GROUP;
    for (int t = read->targets.first; t < read->targets.first + read->targets.count; t++) {
        float logits[PANEL];
        s->m->isa->multiply(&one, s->pass->targets[t] / PANEL, logits, s->m->scratch[thread].panel);
        s->pass->target_logits[t] = logits[s->pass->targets[t] % PANEL];
    }
}

int sapwood_run(const struct program *m, const struct pass *pass) {
    struct step s = {.m = m, .pass = pass, .attention = &pass->all};
    int rows = pass->rows;
    for (const struct op *op = m->ops; op < m->ops + m->op_count && rows > 0; op++) {
        if (__atomic_load_n(pass->stop, __ATOMIC_RELAXED)) return 0;
        s.op = op;
        s.product = (struct product){&op->weight, m->quants, m->normed, rows, op->mode, op->out.stride, op->bias};
        switch (op->kind) {
        case EMBED:
            each_token(embed_task, &s, rows);
            break;
        case MATMUL:
            each_token(prepare_task, &s, rows);
            each(panel_task, &s, blocks_of(rows) * op->weight.panels);
            break;
        case ROPE:
            each_token(rope_task, &s, rows);
            break;
        case ATTEND:
            each(attend_task, &s, s.attention->tile_count * m->kv_heads);
            break;
        case ACROSS:
            each(across_task, &s, pass->across_count * m->heads);
            break;
        case INPUT:
            each_token(input_task, &s, rows);
            break;
        case OVERLAP:
            each_token(overlap_task, &s, rows);
            break;
        case LAYER_NORM:
            each_token(layer_norm_task, &s, rows);
            break;
        case ADD_NORM:
            each_token(add_norm_task, &s, rows);
            break;
        case KEEP:
            each(keep_task, &s, pages_of(rows) * m->kv_heads);
            break;
        case SHORT_CONV:
            each_token(keep_trace_task, &s, rows);
            each_token(short_conv_task, &s, rows);
            break;
        case DELTA:
            each_token(keep_trace_task, &s, rows);
            each(delta_task, &s, op->recurrence.value_heads);
            break;
        case NARROW:
            rows = pass->read_count;
            s.attention = &pass->narrowed;
            for (int i = 0; i < rows; i++)
                memcpy(row_of(op->out, i), row_of(op->in, pass->read_rows[i]), op->in.width * sizeof(float));
            break;
        case HEAD:
            each_token(prepare_task, &s, rows);
            s.product.tokens = pass->whole_reads;
            s.product.out_stride = HEAD_CHUNK;
            if (pass->whole_reads) each(chunk_task, &s, chunks_of(&op->weight));
            each_token(read_task, &s, rows);
            break;
        case OUTPUT: // Go reads the rows where they lie
            break;
        }
    }
    return 1;
}
