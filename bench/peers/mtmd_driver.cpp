// A driver that puts llama.cpp's mtmd library, or with -DIK_LLAMA ik_llama.cpp's, behind the
// line protocol of "sapwood bench", for SmolVLM. docs/vision.md says how to compile it.
//
// mtmd always cuts an image into slices and an overview. Only the overview is encoded here, so
// that the peer too has one tile. The text before it stays cached, and clearing the rest is free.

#include <chrono>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <unistd.h>

#include "llama.h"
#include "mtmd-helper.h"
#include "mtmd.h"

// llama.cpp has deprecated llama_decode, the one call for a batch that both libraries have.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

// Where the two libraries differ.
#ifdef IK_LLAMA
constexpr const char *library = "ik_llama.cpp";
void configure(llama_model_params &p) { p.repack_tensors = true, p.use_mmap = false; }
void configure(llama_context_params &p, bool flash) { p.flash_attn = flash; }
void forget_from(llama_context *c, int position) { llama_kv_cache_seq_rm(c, -1, position, -1); }
mtmd_input_text marker() { return {mtmd_default_marker(), false, true}; }
#else
constexpr const char *library = "llama.cpp";
void configure(llama_model_params &p) { p.load_mode = LLAMA_LOAD_MODE_NONE; }
void configure(llama_context_params &p, bool flash) {
    p.flash_attn_type = flash ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
}
void forget_from(llama_context *c, int position) { llama_memory_seq_rm(llama_get_memory(c), -1, position, -1); }
mtmd_input_text marker() { return {mtmd_default_marker(), std::strlen(mtmd_default_marker()), false, true}; }
#endif

constexpr int width = 640, height = 480, max_batch = 256;
constexpr const char *before = "<|im_start|>User:<fake_token_around_image><global-img>";
constexpr const char *after = "<fake_token_around_image>Is there a person in the image?<end_of_utterance>\nAssistant:";

void require(bool held, const char *otherwise) {
    if (!held) throw std::runtime_error(otherwise);
}

class Work {
  public:
    Work(const char *decoder, const char *tower, int threads, bool flash) {
        llama_model_params weights = llama_model_default_params();
        weights.n_gpu_layers = 0;
        configure(weights);
        model = llama_model_load_from_file(decoder, weights);
        require(model, "cannot load the decoder");

        llama_context_params settings = llama_context_default_params();
        settings.n_ctx = settings.n_batch = settings.n_ubatch = max_batch;
        settings.n_threads = settings.n_threads_batch = threads;
        configure(settings, flash);
        context = llama_init_from_model(model, settings);
        require(context, "cannot make a context");

        mtmd_context_params eyes = mtmd_context_params_default();
        eyes.use_gpu = eyes.print_timings = false;
        eyes.n_threads = threads;
        eyes.flash_attn_type = flash ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
        vision = mtmd_init_from_file(tower, model, eyes);
        require(vision, "cannot load the tower");
        cached = feed(tokenize(before), 0);
    }

    // Returns the milliseconds from the pixels of a new frame to the answer.
    double trial() {
        std::vector<unsigned char> pixels(3 * width * height);
        for (auto &value : pixels) value = static_cast<unsigned char>(random());
        forget_from(context, cached);
        const auto question = tokenize(after);
        const llama_token yes = tokenize(" Yes")[0], no = tokenize(" No")[0];

        const auto start = std::chrono::steady_clock::now();
        feed(question, look(pixels));
        const float *logits = llama_get_logits_ith(context, -1);
        const float margin = logits[yes] - logits[no];
        const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
        require(margin == margin, "the answer is not a number");
        return elapsed.count();
    }

  private:
    // Returns the position after the image.
    int look(const std::vector<unsigned char> &pixels) {
        std::unique_ptr<mtmd_bitmap, decltype(&mtmd_bitmap_free)> bitmap(mtmd_bitmap_init(width, height, pixels.data()), mtmd_bitmap_free);
        std::unique_ptr<mtmd_input_chunks, decltype(&mtmd_input_chunks_free)> chunks(mtmd_input_chunks_init(), mtmd_input_chunks_free);
        const mtmd_input_text text = marker();
        const mtmd_bitmap *bitmaps[] = {bitmap.get()};
        require(mtmd_tokenize(vision, chunks.get(), &text, bitmaps, 1) == 0, "cannot prepare the frame");
        const mtmd_input_chunk *overview = nullptr;
        for (size_t i = 0; i < mtmd_input_chunks_size(chunks.get()); i++) {
            const mtmd_input_chunk *chunk = mtmd_input_chunks_get(chunks.get(), i);
            if (mtmd_input_chunk_get_type(chunk) == MTMD_INPUT_CHUNK_TYPE_IMAGE) overview = chunk;
        }
        require(overview, "the frame has no tile");
        llama_pos end = cached;
        require(mtmd_helper_eval_chunk_single(vision, context, overview, cached, 0, max_batch, false, &end) == 0, "cannot encode the frame");
        return end;
    }

    std::vector<llama_token> tokenize(const char *text) {
        std::vector<llama_token> tokens(max_batch);
#ifdef IK_LLAMA
        const llama_model *vocabulary = model;
#else
        const llama_vocab *vocabulary = llama_model_get_vocab(model);
#endif
        tokens.resize(llama_tokenize(vocabulary, text, int(std::strlen(text)), tokens.data(), max_batch, false, true));
        return tokens;
    }

    // Returns the position after the tokens. Only the last has logits.
    int feed(const std::vector<llama_token> &tokens, int position) {
        batch.n_tokens = int(tokens.size());
        for (int i = 0; i < batch.n_tokens; i++) {
            batch.token[i] = tokens[i];
            batch.pos[i] = position + i;
            batch.n_seq_id[i] = 1;
            batch.seq_id[i][0] = 0;
            batch.logits[i] = i == batch.n_tokens - 1;
        }
        require(llama_decode(context, batch) == 0, "llama_decode failed");
        return position + batch.n_tokens;
    }

    llama_model *model;
    llama_context *context;
    mtmd_context *vision;
    llama_batch batch = llama_batch_init(max_batch, 0, 1);
    int cached;
    std::minstd_rand random;
};

void log_errors(ggml_log_level level, const char *text, void *) {
    if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
}

} // namespace

int main(int count, char **arguments) {
    const bool flash = count == 3;
    if (!flash && (count != 4 || arguments[1] != std::string("--no-flash"))) {
        std::fprintf(stderr, "usage: %s [--no-flash] MODEL.gguf MMPROJ.gguf\n", arguments[0]);
        return 2;
    }
    const char *decoder = arguments[count - 2], *tower = arguments[count - 1];
    // The libraries print to standard output too, so the replies get a copy of it.
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    llama_log_set(log_errors, nullptr);
#ifndef IK_LLAMA
    mtmd_helper_log_set(log_errors, nullptr);
#endif
    llama_backend_init();

    std::unique_ptr<Work> work;
    for (std::string verb, argument; std::cin >> verb && std::getline(std::cin, argument); std::fflush(out)) try {
        if (verb == "open") {
            const int threads = std::stoi(argument);
            work = std::make_unique<Work>(decoder, tower, threads, flash);
            const unsigned long long bytes = std::filesystem::file_size(decoder) + std::filesystem::file_size(tower);
            std::fprintf(out, "{\"weight_bytes\": %llu, \"device\": \"cpu (%s, flash attention %s, %d threads)\"}\n",
                         bytes, library, flash ? "on" : "off", threads);
        } else if (verb == "prepare") {
            std::fputs(argument == " frame 0 1" ? "{}\n" : "{\"unsupported\": \"only one question about a frame is driven\"}\n", out);
        } else {
            require(verb == "trial" && work, "a line is unknown or out of order");
            std::fprintf(out, "{\"ms\": [%.6f]}\n", work->trial());
        }
    } catch (const std::exception &failure) {
        std::fprintf(out, "{\"error\": \"%s\"}\n", failure.what());
    }
}
