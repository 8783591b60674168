package tokenizer

// The parts of the patterns that descend from GPT-4's.
const (
	clitics = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|`
	words   = clitics + leading + `\p{L}+|`
	signs   = `| ?[^\s\p{L}\p{N}]+[\r\n]*`
	spaces  = `|\s*[\r\n]+|\s+(?!\S)|\s+`
	upper   = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`
	lower   = `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
	leading = `[^\r\n\p{L}\p{N}]?`
)

// The patterns of our families. GPT-2's is the one that the ByteLevel pre-tokenizer implies.
const (
	GPT2Pattern   = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
	Llama3Pattern = words + `\p{N}{1,3}` + signs + spaces
	Qwen2Pattern  = words + `\p{N}` + signs + spaces
	Qwen35Pattern = clitics + leading + `[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*` + spaces
	TekkenPattern = leading + upper + `*` + lower + `+|` + leading + upper + `+` + lower + `*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*` + spaces
)

// familiar patterns are known to end on any text.
var familiar = []string{GPT2Pattern, Llama3Pattern, Qwen2Pattern, Qwen35Pattern, TekkenPattern, `\p{N}`, `\p{N}+`, "▁[^▁]*"}
