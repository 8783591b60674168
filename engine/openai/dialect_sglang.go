package openai

import "context"

// sglang is as vLLM, but for how it spells tokens.
type sglang struct{ vllm }

func newSGLang(s *remote) dialect { return &tokenizing{remote: s, server: sglang{vllm{s}}} }

func (s sglang) detokenize(ctx context.Context, ids []int) (string, error) {
	var answer struct{ Text string }
	err := s.ask(ctx, s.root+"/detokenize", fields{"model": s.name, "tokens": ids, "skip_special_tokens": false}, &answer)
	return answer.Text, err
}
