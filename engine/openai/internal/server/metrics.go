package server

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sapwood/sapwood/engine/internal/prometheus"
)

// metrics are kept by their labels, of which a client can make only a few.
type metrics struct {
	mutex                  sync.Mutex
	requests               map[string]float64
	durations, firstTokens map[string]prometheus.Histogram
	generatedTokens        int
}

func newMetrics() *metrics {
	return &metrics{requests: map[string]float64{}, durations: map[string]prometheus.Histogram{}, firstTokens: map[string]prometheus.Histogram{}}
}

func (m *metrics) count(x *exchange) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	route := fmt.Sprintf("route=%q", x.route.path)
	observe := func(histograms map[string]prometheus.Histogram, took time.Duration) {
		h := histograms[route]
		h.Observe(took)
		histograms[route] = h
	}
	m.requests[fmt.Sprintf(`%s,status="%d"`, route, x.status)]++
	m.generatedTokens += x.usage.CompletionTokens
	if x.status == http.StatusOK && x.request.Method == http.MethodPost {
		observe(m.durations, time.Since(x.began))
	}
	if x.firstToken > 0 {
		observe(m.firstTokens, x.firstToken)
	}
}

func (m *metrics) write(page *prometheus.Page) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	page.Family("counter", "sapwood_requests_total", "Requests, by how they ended; 499 is a client that left.")
	for _, labels := range slices.Sorted(maps.Keys(m.requests)) {
		page.Sample("sapwood_requests_total", labels, m.requests[labels])
	}
	histograms := func(name, help string, all map[string]prometheus.Histogram) {
		page.Family("histogram", name, help)
		for _, labels := range slices.Sorted(maps.Keys(all)) {
			page.Histogram(name, labels, all[labels])
		}
	}
	histograms("sapwood_request_duration_seconds", "From a request to the end of its answer, for those that succeeded.", m.durations)
	histograms("sapwood_first_token_seconds", "From a request to the first piece of its reply.", m.firstTokens)
	page.Single("counter", "sapwood_generated_tokens_total", "Tokens of replies.", float64(m.generatedTokens))
}

var metricsRoute = route{http.MethodGet, "/metrics", "", (*handler).report}

func (h *handler) report(x *exchange) error {
	var page prometheus.Page
	h.metrics.write(&page)
	page.Family("gauge", "sapwood_queue_length", "Requests that are running or waiting to.")
	for _, name := range slices.Sorted(maps.Keys(h.queues)) {
		page.Sample("sapwood_queue_length", fmt.Sprintf("queue=%q", name), float64(len(h.queues[name])))
	}
	page.Single("gauge", "go_goroutines", "Goroutines that exist.", float64(runtime.NumGoroutine()))

	var size, resident int                      // pages
	statm, _ := os.ReadFile("/proc/self/statm") // only Linux has it
	if _, err := fmt.Sscan(string(statm), &size, &resident); err == nil {
		page.Single("gauge", "process_resident_memory_bytes", "The process's memory, with its mapped weights.", float64(resident)*float64(os.Getpagesize()))
	}
	if model, ok := h.model.(interface{ WriteMetrics(io.Writer) error }); ok {
		if err := model.WriteMetrics(&page); err != nil {
			return err
		}
	}
	return x.write(http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", page.Bytes())
}
