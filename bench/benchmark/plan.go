// Package benchmark has what package bench takes and gives: a plan, and a report
// with its table and chart.
package benchmark

import "time"

// A Plan says what to measure.
type Plan struct {
	// Worker is the command line of a program that calls bench.Serve.
	Worker []string

	Models   []string // names for engine.Open
	Bits     []int    // each model is measured at each; the default is the engine's
	Together bool     // keep all the models open in one process

	// Recognizer is the Whisper model of the rows that hear, or "" for the default.
	Recognizer string
	// Encoder is that of the rows that embed or start to decide, or "" for the default.
	Encoder string
	// Vision is the model of the rows that see, or "" for the default.
	Vision string

	// Only names rows, or families of them such as "prefill", or "all".
	Only []string
	// Time is how long a row keeps making trials on each side, and Trials is how
	// many it makes however long they take: by default 1, or 5 against a peer.
	Time   time.Duration
	Trials int

	Peers []Peer
	Data  Data

	// Status, if not nil, is told what is about to be measured.
	Status func(string)
}

// A Peer is another engine behind a driver.
type Peer struct {
	Name string
	// Command is for sh, and finds the model's name, without "shape:", in $MODEL.
	Command string
}

// Data is a labelled CSV file to classify. Without a Path there is none.
type Data struct {
	Path                    string
	TextColumn, LabelColumn string // by default, found by their usual names
	Question                string
	// Yes, if set, is the label whose texts Question is true of. Otherwise the
	// model chooses among all the labels.
	Yes string
	// Limit, if positive, is the size of a sample, the same on every run.
	Limit int
}
