// A driver that puts llama.cpp, or with -DIK_LLAMA ik_llama.cpp, behind the line
// protocol of "sapwood bench". docs/bench.md says how to compile it.
//
// Each row gets a context of its own, no larger than it needs, and only the work
// that gives the answer is timed: clearing the cache between trials is free.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <memory>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <unistd.h>

#include "llama.h"

#if !defined(__FAST_MATH__) || !defined(_OPENMP)
#error "compile with -O3 -march=native -ffast-math -fopenmp, or the peer's log-sum-exp is not vectorised"
#endif

// llama.cpp has deprecated llama_decode, the one call for a batch that both libraries have.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

struct Settings {
    std::string path;
    bool flash = true;      // flash attention
    bool merge_qkv = false; // ik_llama.cpp only
    bool separate = false;  // llama.cpp only: a cache for each completion, rather than one tree
    int threads = 1;
};

// Where the two libraries differ.
#ifdef IK_LLAMA
constexpr const char *library = "ik_llama.cpp";
void configure(llama_model_params &p, const Settings &s) {
    p.repack_tensors = true;
    p.merge_qkv = s.merge_qkv;
    p.use_mmap = false;
    p.flash_attn = s.flash;
}
void configure(llama_context_params &p, const Settings &s) { p.flash_attn = s.flash; }
void forget_from(llama_context *c, int position) { llama_kv_cache_seq_rm(c, -1, position, -1); }
void forget_all(llama_context *c) { llama_kv_cache_clear(c); }
void share_prompt(llama_context *c, int sequence) { llama_kv_cache_seq_cp(c, 0, sequence, -1, -1); }
constexpr const char *own_flag = "--merge-qkv";
constexpr auto own_setting = &Settings::merge_qkv;
#else
constexpr const char *library = "llama.cpp";
// It repacks by default. Mapped, the file would stay resident beside the repacked copy.
void configure(llama_model_params &p, const Settings &) { p.load_mode = LLAMA_LOAD_MODE_NONE; }
void configure(llama_context_params &p, const Settings &s) {
    p.flash_attn_type = s.flash ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    p.kv_unified = !s.separate;
    p.no_perf = true;
}
void forget_from(llama_context *c, int position) { llama_memory_seq_rm(llama_get_memory(c), -1, position, -1); }
void forget_all(llama_context *c) { llama_memory_clear(llama_get_memory(c), false); }
void share_prompt(llama_context *c, int sequence) { llama_memory_seq_cp(llama_get_memory(c), 0, sequence, -1, -1); }
constexpr const char *own_flag = "--separate";
constexpr auto own_setting = &Settings::separate;
#endif

constexpr int max_batch = 512;

float largest(const float *logits, int count) {
    float most = logits[0];
#pragma omp simd reduction(max : most)
    for (int i = 0; i < count; i++) most = std::max(most, logits[i]);
    return most;
}

float log_sum_exp(const float *logits, int count) {
    float most = largest(logits, count), sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++) sum += std::exp(logits[i] - most);
    return most + std::log(sum);
}

// By its bits, since -ffast-math lets the compiler assume that std::isfinite holds.
bool is_finite(float value) {
    uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return (bits >> 23 & 0xff) != 0xff;
}

// A Row is one work, with its cached prompt.
class Row {
  public:
    Row(llama_model *model, Settings settings, const std::string &line) : threads(settings.threads) {
        std::istringstream(line) >> work >> cached >> size >> length;
        bool scoring = work == "score";
        if (!(work == "prefill" || work == "decode" || work == "decide" || scoring) || (settings.separate && !scoring)) return;
        int fresh = scoring ? size * (length - 1) : size;
        if (fresh < 1 || fresh > max_batch || cached < (scoring ? 1 : 0)) throw std::runtime_error("the sizes are out of range");

        llama_context_params p = llama_context_default_params();
        p.n_seq_max = scoring ? size : 1;
        p.n_ctx = settings.separate ? size * (cached + length) : cached + fresh;
        p.n_ctx = (p.n_ctx + 255) / 256 * 256;
        p.n_batch = p.n_ubatch = max_batch;
        p.n_threads = p.n_threads_batch = threads;
        configure(p, settings);
        context.reset(llama_init_from_model(model, p));
        if (!context) throw std::runtime_error("cannot make a context");
        vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));

        for (int done = 0; done < cached; done += max_batch) feed(done, std::min(max_batch, cached - done));
        if (scoring) { // the prompt's last logits are kept, so no trial computes them again
            after_prompt.assign(logits(-1), logits(-1) + vocabulary);
            after_prompt_sum = log_sum_exp(logits(-1), vocabulary);
            for (int sequence = 1; sequence < size; sequence++) share_prompt(context.get(), sequence);
        }
        if (llama_model_is_hybrid(model)) { // a recurrent state cannot go back to an earlier token
            saved.resize(llama_state_get_size(context.get()));
            saved.resize(llama_state_get_data(context.get(), saved.data(), saved.size()));
        }
    }
    ~Row() { llama_batch_free(batch); }

    bool supported() const { return context != nullptr; }

    // Returns milliseconds: for decode, those of one token.
    double trial() {
        rewind();
        auto start = std::chrono::steady_clock::now();
        float answer = work == "score" ? score() : work == "decide" ? decide() : work == "decode" ? decode() : prefill();
        std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
        if (!is_finite(answer)) throw std::runtime_error("the model's output is not finite, so its speed means nothing");
        return elapsed.count() / (work == "decode" ? size : 1);
    }

  private:
    void rewind() {
        if (cached == 0) return forget_all(context.get());
        if (saved.empty()) return forget_from(context.get(), cached);
        size_t restored = llama_state_set_data(context.get(), saved.data(), saved.size());
        if (restored == 0) throw std::runtime_error("cannot restore the prompt's state");
    }

    float prefill() {
        feed(cached, size);
        return largest(logits(-1), vocabulary);
    }

    float decode() {
        float sum = 0;
        for (int i = 0; i < size; i++) {
            feed(cached + i, 1);
            sum += largest(logits(-1), vocabulary);
        }
        return sum;
    }

    float decide() {
        feed(cached, size);
        return logits(-1)[1] - logits(-1)[2];
    }

    // One batch holds every completion but for its last token, which nothing follows.
    float score() {
        std::vector<llama_token> targets;
        float total = 0;
        batch.n_tokens = 0;
        for (int sequence = 0; sequence < size; sequence++) {
            llama_token token = any_token();
            total += after_prompt[token] - after_prompt_sum;
            for (int i = 0; i < length - 1; i++) {
                add(token, cached + i, sequence, true);
                targets.push_back(token = any_token());
            }
        }
        run();
        std::vector<const float *> rows;
        for (int i = 0; i < batch.n_tokens; i++) rows.push_back(logits(i));
#pragma omp parallel for num_threads(threads) reduction(+ : total)
        for (size_t i = 0; i < rows.size(); i++) total += rows[i][targets[i]] - log_sum_exp(rows[i], vocabulary);
        return total;
    }

    void feed(int position, int count) {
        batch.n_tokens = 0;
        for (int i = 0; i < count; i++) add(any_token(), position + i, 0, i == count - 1);
        run();
    }

    void add(llama_token token, int position, int sequence, bool read) {
        int i = batch.n_tokens++;
        batch.token[i] = token;
        batch.pos[i] = position;
        batch.n_seq_id[i] = 1;
        batch.seq_id[i][0] = sequence;
        batch.logits[i] = read;
    }

    void run() {
        if (int status = llama_decode(context.get(), batch)) throw std::runtime_error("llama_decode returned " + std::to_string(status));
    }

    const float *logits(int row) { return llama_get_logits_ith(context.get(), row); }
    llama_token any_token() { return static_cast<llama_token>(random() % vocabulary); }

    std::string work;
    int cached = 0, size = 0, length = 0, threads, vocabulary = 0;
    std::unique_ptr<llama_context, decltype(&llama_free)> context{nullptr, llama_free};
    llama_batch batch = llama_batch_init(max_batch, 0, 1);
    std::vector<uint8_t> saved;
    std::vector<float> after_prompt;
    float after_prompt_sum = 0;
    std::minstd_rand random;
};

void serve(Settings settings, FILE *out) {
    llama_model *model = nullptr;
    std::unique_ptr<Row> row;
    for (std::string verb, argument; std::cin >> verb && std::getline(std::cin, argument); std::fflush(out)) try {
        if (verb == "open") {
            settings.threads = std::stoi(argument);
            llama_model_params p = llama_model_default_params();
            p.n_gpu_layers = 0;
            configure(p, settings);
            model = llama_model_load_from_file(settings.path.c_str(), p);
            if (!model) throw std::runtime_error("cannot load the GGUF file");
            // The file's size, since ik_llama.cpp's own figure counts a tied head twice.
            std::fprintf(out, "{\"weight_bytes\": %llu, \"device\": \"cpu (%s, flash attention %s, %d threads)\"}\n",
                         static_cast<unsigned long long>(std::filesystem::file_size(settings.path)), library, settings.flash ? "on" : "off", settings.threads);
        } else if (verb == "prepare" && model) {
            row.reset(); // first, so that two contexts never count towards the peak
            row = std::make_unique<Row>(model, settings, argument);
            std::fputs(row->supported() ? "{}\n" : "{\"unsupported\": \"no such work\"}\n", out);
        } else if (verb == "trial" && row && row->supported()) {
            std::fprintf(out, "{\"ms\": [%.6f]}\n", row->trial());
        } else {
            throw std::runtime_error("a line is unknown or out of order");
        }
    } catch (const std::exception &failure) {
        std::fprintf(out, "{\"error\": \"%s\"}\n", failure.what());
    }
}

void log_errors(ggml_log_level level, const char *text, void *) {
    if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
}

} // namespace

int main(int count, char **arguments) {
    Settings settings;
    bool understood = true;
    for (int i = 1; i < count; i++) {
        std::string argument = arguments[i];
        if (argument == "--no-flash") settings.flash = false;
        else if (argument == own_flag) settings.*own_setting = true;
        else if (argument[0] != '-' && settings.path.empty()) settings.path = argument;
        else understood = false;
    }
    if (!understood || settings.path.empty()) {
        std::fprintf(stderr, "usage: %s [--no-flash] [%s] MODEL.gguf\n", arguments[0], own_flag);
        return 2;
    }
    // The libraries print to standard output too, so the replies get a copy of it.
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    llama_log_set(log_errors, nullptr);
    llama_backend_init();
    serve(settings, out);
}
