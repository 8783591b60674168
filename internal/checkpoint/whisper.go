package checkpoint

// What every Whisper hears: up to 30 s, in positions of 20 ms.
const (
	WhisperRate            = 16000
	WhisperPositions       = 1500
	WhisperPositionSamples = 320
)

// WhisperWindow is how many positions are encoded for so many samples, unless all
// are: those of the sound, and half a second more.
func WhisperWindow(samples int) int { return min(samples/WhisperPositionSamples+25, WhisperPositions) }

// Whisper is an opened model of speech.
type Whisper struct {
	Weights
	WhisperConfig
	WhisperTokens
	Pieces []string // the raw bytes of each token below End
}

// WhisperConfig is the shape of a [Whisper]. Its encoder and decoder differ only in depth.
type WhisperConfig struct {
	Mels, Width, Hidden, Heads   int
	EncoderLayers, DecoderLayers int
	Vocabulary                   int
	Context                      int // the most tokens in the decoder
}

// WhisperTokens are the tokens that steer a [Whisper]. All are in its vocabulary.
type WhisperTokens struct {
	End                    int32 // text is below it
	Start                  int32
	Transcribe             int32
	NoSpeech, NoTimestamps int32
	Languages              map[string]int32 // by code; empty if the model knows only English
	Never, NeverFirst      []int32          // what the transcript may not hold, and may not start with
}
