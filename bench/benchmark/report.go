package benchmark

// A Report is the result of a [Plan]. Times are in milliseconds.
type Report struct {
	Machine Machine `json:"machine"`
	// Together says that the models shared a process, whose peak RAM each one gives.
	Together bool     `json:"together,omitempty"`
	Results  []Result `json:"results"`
}

// A Machine is where a report was made. Its limits are measured only for rows
// that are stated against them.
type Machine struct {
	CPU            string  `json:"cpu"`
	Cores          int     `json:"cores"`
	BytesPerSecond float64 `json:"bytes_per_second,omitempty"`
	MACsPerSecond  float64 `json:"int8_macs_per_second,omitempty"`
}

// A Result is the figures of one model at one width.
type Result struct {
	Model string `json:"model"`
	Bits  int    `json:"bits"`
	Footprint
	CacheUsedBytes int64 `json:"cache_used_bytes"`
	PeakVRAMBytes  int64 `json:"peak_vram_bytes"`
	// As in engine.Stats.
	DriverContextBytes int64 `json:"driver_context_bytes,omitempty"`

	Rows     []Row       `json:"rows"`
	Accuracy *Accuracy   `json:"accuracy,omitempty"`
	Peers    []Footprint `json:"peers,omitempty"`
}

// A Footprint is where one side ran, and the memory that it took.
type Footprint struct {
	Engine       string `json:"engine"`
	Device       string `json:"device"`
	WeightBytes  int64  `json:"weight_bytes"`
	PeakRAMBytes int64  `json:"peak_ram_bytes"`
}

// A Row is one measurement. With under 100 Samples, P99 is just the slowest.
type Row struct {
	Name    string  `json:"name"`
	Title   string  `json:"title"`
	Skipped string  `json:"skipped,omitempty"` // why there are no figures
	Samples int     `json:"samples"`
	P50     float64 `json:"p50_ms"`
	P99     float64 `json:"p99_ms"`
	Rate    float64 `json:"per_second,omitempty"`
	Unit    string  `json:"unit,omitempty"` // what Rate counts

	Figures map[string]float64 `json:"figures,omitempty"` // those particular to the row
	Note    string             `json:"note,omitempty"`    // the same, in words
	Versus  []Comparison       `json:"versus,omitempty"`  // fastest first
}

// A Comparison is another side's time over ours, round by round: above 1, we are faster.
type Comparison struct {
	Name   string  `json:"name"`
	P50    float64 `json:"p50_ms"`
	Rounds int     `json:"rounds"`
	Ratio  float64 `json:"ratio"` // the median
	Low    float64 `json:"ratio_p10"`
	High   float64 `json:"ratio_p90"`
}

// Accuracy is how a model did on labelled data.
type Accuracy struct {
	Examples int `json:"examples"`
	Correct  int `json:"correct"`
	// Baseline is how many are correct for always giving the commonest answer.
	Baseline int     `json:"baseline"`
	P50      float64 `json:"p50_ms"`
	P99      float64 `json:"p99_ms"`
	// Detection is set for a question with a yes or a no.
	Detection *Detection `json:"detection,omitempty"`
}

// Detection splits the answers to a question by what they should have been.
type Detection struct {
	Positives   int `json:"positives"`
	Caught      int `json:"caught"`
	FalseAlarms int `json:"false_alarms"`
}

// Add counts one answer.
func (d *Detection) Add(positive, saidYes bool) {
	if positive {
		d.Positives++
	}
	switch {
	case saidYes && positive:
		d.Caught++
	case saidYes:
		d.FalseAlarms++
	}
}
