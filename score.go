package sapwood

import "context"

// A Scorer says how likely each of some completions is.
type Scorer interface {
	// Score returns one score for each completion, in order.
	Score(ctx context.Context, request ScoreRequest) ([]Score, error)
}

// A ScoreRequest asks for the probability of completions after a prompt.
type ScoreRequest struct {
	Prompt Prompt
	// Completions are joined to the prompt as they are, so a word after
	// literal text usually starts with a space. None may be empty.
	Completions []string
	// EndOfTurn scores the model's end-of-turn token after each completion.
	// Without it, the Score of "go home" is never above that of "go".
	EndOfTurn bool
	// Pin names the prompt, and keeps the latest prompt of that name cached
	// however much other work the model does.
	Pin string
	// Keep says that the prompt and completions are part of the program, and hold nothing that a
	// person said. What is computed for them may then be kept on disk, for the next start.
	Keep bool
}

// A Score is the probability of one completion.
type Score struct {
	Text string
	// LogProb is the sum over Tokens. It favours short completions; divide by
	// len(Tokens) for the mean.
	LogProb float64
	// Tokens are those of prompt and completion together, from the first that
	// is not one of the prompt's own. Where a token spans the join, it is the
	// first of them.
	Tokens []Token
}

// A Chooser picks one of several answers.
type Chooser interface {
	Choose(ctx context.Context, request ChooseRequest) (Choice, error)
}

// A ChooseRequest asks which of some completions follows a prompt. Its fields
// mean what those of [ScoreRequest] do.
//
// Where one completion begins another, the shorter one's share leaves out its going
// on into the longer. So after "7, 8, 9, " the choice between "1" and "10" is "10".
type ChooseRequest struct {
	Prompt      Prompt
	Completions []string
	EndOfTurn   bool
	Pin         string
	Keep        bool
}

// A Choice is the likeliest completion, the first of equals.
type Choice struct {
	Index int
	Text  string
	// Probabilities has one entry for each completion, and sums to 1.
	Probabilities []float64
	Usage         Usage
}
