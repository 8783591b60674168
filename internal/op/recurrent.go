package op

// The operations of this file mix tokens as attention does, but with no keys or values, and
// no layer of the program's. Each has a trace in every slot of the cache: the part of
// the token's row that later tokens depend on, as float16 clamped to be finite. A token reads
// its own trace too, so a result is the same whether or not its ancestors were cached.
// They come before any [Narrow].

// The largest shapes.
const (
	MaxTaps      = 8   // of a convolution
	MaxDeltaSize = 128 // of a [Delta]'s keys and values
)

// ShortConv is LFM2's gated convolution. A row of In is b, c and x, each as wide as Out.
// The trace is b × x, and Out = c × (convolution of the traces + Bias).
type ShortConv struct {
	Out, In Buffer
	// Taps is [channel][tap]. A channel's last tap weighs the token's own trace, the one
	// before it the parent's, and so on. Before the first token are zeros.
	Taps []float32
	Bias []float32 // nil, or one for each channel
}

// Delta is the gated delta rule of Qwen3.5, with its convolution and its gated norm.
//
// A row of In is the query heads, the key heads, the value heads, b and a (one of each for
// a value head), and z (as wide as Out). The trace is all but z. Queries, keys and values pass
// through the convolution and silu. Queries and keys are then divided by sqrt(Σx² + 1e-6).
//
// Each value head has a state S of KeySize × ValueSize, which is zero before the first
// token. Consecutive value heads share a query q and a key k. A token does this:
//
//	S   = S × exp(−exp(LogRate) × softplus(a + StepBias))
//	S   = S + k ⊗ (v − kS) × sigmoid(b)
//	Out = Norm(qS / sqrt(KeySize)) × silu(z)
type Delta struct {
	Out, In Buffer
	DeltaShape
	Taps              []float32 // as a [ShortConv]'s, for the queries, keys and values
	LogRate, StepBias []float32 // for each value head: A_log and dt_bias
	Norm              Norm      // of one head
}

// A DeltaShape is the heads of a [Delta]. ValueHeads is a multiple of KeyHeads.
type DeltaShape struct{ KeyHeads, ValueHeads, KeySize, ValueSize int }

// Channels is how many values pass through the convolution.
func (s DeltaShape) Channels() int { return 2*s.KeyHeads*s.KeySize + s.OutWidth() }

// TraceWidth is how many values the trace has.
func (s DeltaShape) TraceWidth() int { return s.Channels() + 2*s.ValueHeads }

// InWidth is the width of a [Delta]'s In.
func (s DeltaShape) InWidth() int { return s.TraceWidth() + s.OutWidth() }

// OutWidth is the width of a [Delta]'s Out.
func (s DeltaShape) OutWidth() int { return s.ValueHeads * s.ValueSize }

func (ShortConv) isOp() {}
func (Delta) isOp()     {}
