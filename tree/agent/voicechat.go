package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// VoiceChatOptions configure [VoiceChat]. The zero value works, and so does nil.
type VoiceChatOptions struct {
	// ChatOptions are as for a typed chat, except that OnReady is called once,
	// before it listens. The Speaker must obey [sapwood.SpeakRequest.Hold].
	ChatOptions
	// Language is the person's, such as "en". If empty, it is detected in each turn.
	Language string

	OnHeard     func(line string)   // the person has finished, and this is being answered
	OnInterrupt func(played string) // after OnReply: the answer was cut off, and only this is kept
	// OnActivity hears of each change. Unlike the others it is called during a
	// tick, so it must not block.
	OnActivity func(Activity)
}

// An Activity is what a [VoiceChat] is doing, as the person sees it.
type Activity string

// The activities of a voice chat.
const (
	Listening Activity = "listening"
	Thinking  Activity = "thinking"
	Speaking  Activity = "speaking"
)

// VoiceChat returns a [Chat] with a person who speaks. It succeeds after saying
// goodbye. Every step of an answer waits for a tick, so run it at about 5 ms.
//
// It starts on the answer at each pause, and shows and says none of it before the
// turn has ended. Any speech holds its voice. If that speech has words, the answer
// stops, and the history keeps what was played; if not, the answer goes on. Words
// to which nothing was played are answered together with the next.
func VoiceChat(model sapwood.Generator, classifier sapwood.Chooser, listener sapwood.Listener, transcriber sapwood.Transcriber, options *VoiceChatOptions) tree.Node {
	options = cmp.Or(options, &VoiceChatOptions{})
	v := &voiceChat{newChat(model, nil, &options.ChatOptions), *options, NewFarewell(classifier)}
	return tree.Sequence("voice chat",
		tree.Background("warm up", v.warmUp).Passive(),
		tree.Parallel("duplex", 1, 1,
			tree.Define("Follow", "listen", func() tree.Behavior { return &follower{listener: listener} }).Passive(),
			tree.Until("hear", overKey,
				tree.ReactiveSequence("pause",
					tree.Condition("new sound", hasNewSound),
					tree.Fallback("make out",
						tree.Sequence("words",
							Transcribe("transcribe", transcriber, options.Language, soundKey, wordsKey),
							note("note words", wordsKey),
						),
						note("note noise", tree.Key[string]{}),
					),
				),
			),
			tree.Until("chat", overKey,
				tree.Sequence("turn",
					tree.Action("take words", v.takeWords).Passive(),
					tree.Fallback("respond",
						tree.ReactiveSequence("answer",
							tree.Condition("words stand", wordsStand),
							tree.Action("give way", giveWay),
							v.converse(v.farewell, cueKey).After(settleAnswer),
						),
						defineSlow("Recall", "keep what was played", v.recall, v.keepPlayed),
					),
				),
			),
		).After(v.showActivity),
	).Guard(ownBoard)
}

var (
	soundKey    = tree.NewKey[sapwood.Audio]("chat.sound", "the person's newest turn, up to its last pause")
	wordsKey    = tree.NewKey[string]("chat.words", "the last words that were made out")
	floorKey    = tree.NewKey[floor]("chat.floor", "what awaits an answer, and whether more may come")
	cueKey      = tree.NewKey[*cue]("chat.cue", "directs the answer in progress")
	activityKey = tree.NewKey[Activity]("chat.activity", "listening, thinking or speaking")
)

type voiceChat struct {
	*chat
	options  VoiceChatOptions
	farewell *Farewell
}

// warmUp computes what every turn's prompts begin with, so that the first answer
// is as quick as the rest.
func (v *voiceChat) warmUp(ctx context.Context, board *tree.Blackboard) (tree.Status, error) {
	activityKey.Set(board, "")
	request := (&turn{chat: v.chat, heard: "Hello"}).request(v.past(board))
	request.MaxTokens, request.Stream = 1, func(sapwood.Chunk) error { return nil }
	_, err := v.model.Generate(ctx, request)
	if err == nil {
		_, _, err = v.farewell.Check(ctx, "Hello")
	}
	if _, tooLong := errors.AsType[*sapwood.ContextError](err); err != nil && !tooLong { // a turn deals with that
		return tree.Idle, err
	}
	return v.ready(ctx, board)
}

func hasNewSound(place *tree.Place) bool {
	now := floorKey.Get(place.Board())
	return now.unread && now.stage != sapwood.TurnSpeaking
}

func note(name string, words tree.Key[string]) tree.Node {
	return tree.Action(name, func(place *tree.Place) (tree.Status, error) {
		text := words.Get(place.Board())
		floorKey.Update(place.Board(), func(f floor) floor { return f.read(text) })
		return tree.Success, nil
	})
}

func (v *voiceChat) takeWords(place *tree.Place) (tree.Status, error) {
	now := floorKey.Get(place.Board())
	if now.unread || now.line() == "" {
		return tree.Running, nil
	}
	heardKey.Set(place.Board(), now.line())
	cueKey.Set(place.Board(), newCue(now.line(), v.options.OnHeard))
	return tree.Success, nil
}

// wordsStand fails once the person has gone on, or has said something new.
func wordsStand(place *tree.Place) bool {
	return floorKey.Get(place.Board()).line() == heardKey.Get(place.Board())
}

func giveWay(place *tree.Place) (tree.Status, error) {
	cueKey.Get(place.Board()).allow(floorKey.Get(place.Board()).free())
	return tree.Success, nil
}

func settleAnswer(place *tree.Place, status tree.Status) {
	if status == tree.Success {
		markAnswered(place.Board())
	}
}

func markAnswered(board *tree.Blackboard) {
	line := heardKey.Get(board)
	floorKey.Update(board, func(f floor) floor { return f.answered(line) })
}

// recall waits for a halted answer to fall silent, and returns what it played.
func (v *voiceChat) recall(board *tree.Blackboard) work[string] {
	halted := cueKey.Get(board)
	halted.hold.Store(true)
	return func(ctx context.Context) (string, error) {
		halted.busy <- struct{}{}
		defer func() { <-halted.busy }()
		if halted.shown && !halted.replied {
			v.OnReply(halted.played)
		}
		if halted.shown && v.options.OnInterrupt != nil {
			v.options.OnInterrupt(halted.played)
		}
		if halted.remembered {
			return halted.played, nil
		}
		return halted.played, v.remember(ctx, halted.line, halted.played)
	}
}

func (v *voiceChat) keepPlayed(board *tree.Blackboard, played string) {
	if played == "" {
		return
	}
	v.History.Set(board, withTurn(v.History.Get(board), heardKey.Get(board), played))
	markAnswered(board)
}

func (v *voiceChat) showActivity(place *tree.Place, status tree.Status) {
	board := place.Board()
	now, answer, activity := floorKey.Get(board), cueKey.Get(board), Thinking
	switch {
	case now.stage != sapwood.TurnEnded, !now.unread && now.line() == "":
		activity = Listening
	case answer != nil && answer.line == now.line() && answer.sounded.Load() && !answer.hold.Load():
		activity = Speaking
	}
	if status == tree.Running && activity != activityKey.Get(board) {
		activityKey.Set(board, activity)
		if v.options.OnActivity != nil {
			v.options.OnActivity(activity)
		}
	}
}
