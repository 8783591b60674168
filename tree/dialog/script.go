package dialog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/sapwood/sapwood/tree"
)

// A Script is a conversation to test a tree with, one step on a line:
//
//	# a comment
//	What's your age?     the agent says this; * stands for any text
//	> fifteen            the user says this
//	(silence 12s)        nobody speaks, on a simulated clock
//	(end)                the conversation is over
//
// Spacing does not count. In the agent's lines, a backslash makes the next character
// an ordinary one.
type Script struct{ steps []scriptStep }

type scriptStep struct {
	line    int
	text    string // as written
	user    bool
	expect  *regexp.Regexp
	silence time.Duration
}

const (
	maxScriptLine = 64 << 10 // bytes; a regular expression holds only so much
	maxSilence    = 24 * time.Hour
	// patience is how long a tree may run without a word, in real time.
	patience = 10 * time.Minute
)

var (
	direction = regexp.MustCompile(`(?i)^\(\s*(?:end|(silence)\b\s*(.*?))\s*\)$`)
	glob      = regexp.MustCompile(`\\.?|\s*\*\s*|[^\\*]`)
)

// ParseScript reads a script.
func ParseScript(text string) (*Script, error) {
	s := &Script{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), "\n") {
		step := scriptStep{line: i + 1, text: spaced(line)}
		parts := direction.FindStringSubmatch(step.text)
		switch {
		case step.text == "" || step.text[0] == '#':
			continue
		case len(step.text) > maxScriptLine:
			return nil, fmt.Errorf("line %d is longer than the limit of %d KiB", step.line, maxScriptLine>>10)
		case step.text[0] == '>':
			step.user = true
			step.text = strings.TrimSpace(step.text[1:])
			if step.text == "" {
				return nil, fmt.Errorf("line %d: the user says nothing; for that, write (silence 5s)", step.line)
			}
		case parts == nil:
			step.expect = regexp.MustCompile("^" + glob.ReplaceAllStringFunc(step.text, globPart) + "$")
		case strings.EqualFold(parts[1], "silence"):
			var err error
			if step.silence, err = time.ParseDuration(strings.ReplaceAll(parts[2], " ", "")); err != nil || step.silence <= 0 || step.silence > maxSilence {
				return nil, fmt.Errorf("line %d: %q is not a time of up to 24h, such as 12s", step.line, parts[2])
			}
		}
		s.steps = append(s.steps, step)
	}
	if len(s.steps) == 0 {
		return nil, errors.New("the script has no steps")
	}
	return s, nil
}

// spaced also makes plain the quotes that editors curl.
func spaced(text string) string {
	text = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`).Replace(strings.ToValidUTF8(text, "\ufffd"))
	return strings.Join(strings.Fields(norm.NFC.String(text)), " ")
}

func globPart(part string) string {
	if strings.TrimSpace(part) == "*" {
		return ".*"
	}
	return regexp.QuoteMeta(cmp.Or(strings.TrimPrefix(part, `\`), part))
}

// Play runs the tree that build makes for a channel and a clock, and returns the first
// difference from the script, with its line. The tree must hold a [Conversation].
func (s *Script) Play(ctx context.Context, build func(Channel, tree.Clock) (*tree.Tree, error)) (err error) {
	p := &player{lines: make(chan string, len(s.steps)), status: tree.Running}
	var text string
	p.tree, err = build(Channel{Lines: p.lines, OnText: func(piece string) { text += piece }, OnReply: func(string) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.said = append(p.said, spaced(text))
		text = ""
	}}, p)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.tree.Halt(), p.tree.Wait(context.WithoutCancel(ctx))) }()
	p.conversation = conversationKey.Get(p.tree.Board())
	if p.conversation == nil {
		return errors.New("the tree has no Conversation")
	}
	for _, step := range s.steps {
		if err := p.play(ctx, step); err != nil {
			return fmt.Errorf("line %d: %w", step.line, err)
		}
	}
	if said, err := p.settle(ctx, false); err != nil || said != "" {
		return fmt.Errorf("after the last line: %w", unexpected(err, "nothing more", p.describe(said)))
	}
	if len(p.lines) > 0 {
		unread := p.typed[len(p.typed)-len(p.lines)]
		return fmt.Errorf("line %d: the agent never read %q, since no question was waiting", unread.line, unread.text)
	}
	return nil
}

// A player is also the tree's clock, which runs in real time but for silences.
type player struct {
	tree         *tree.Tree
	conversation *conversation
	lines        chan string  // with room for all, as a terminal has
	typed        []scriptStep // those that were put in lines
	status       tree.Status
	failure      error // of the tree, which is reported after what was said before it

	mutex   sync.Mutex
	skipped time.Duration
	said    []string
}

func (p *player) Now() time.Time {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return time.Now().Add(p.skipped)
}

func (p *player) After(wait time.Duration) <-chan time.Time { return time.After(wait) }

func (p *player) play(ctx context.Context, step scriptStep) error {
	said, err := p.settle(ctx, step.user)
	over := p.status != tree.Running
	switch {
	case step.expect != nil && (said == "" || !step.expect.MatchString(said)):
		return unexpected(err, fmt.Sprintf("%q", step.text), p.describe(said))
	case step.expect != nil:
		return nil
	case !step.user && step.silence == 0:
		if said != "" || !over || err != nil {
			return unexpected(err, "the end", p.describe(said))
		}
	case said != "" || over || err != nil:
		return unexpected(err, "the agent to wait", p.describe(said))
	case step.user:
		p.typed = append(p.typed, step)
		p.lines <- step.text
	default:
		return p.beSilent(ctx, step.silence)
	}
	return nil
}

func (p *player) idle() bool { return p.conversation.waiting && !p.conversation.working }

// beSilent stops early if the agent has something to do.
func (p *player) beSilent(ctx context.Context, duration time.Duration) (err error) {
	stride := max(duration/1000, time.Millisecond)
	for ; duration > 0 && err == nil && p.status == tree.Running && p.idle(); duration -= stride {
		p.mutex.Lock()
		p.skipped += min(stride, duration)
		p.mutex.Unlock()
		p.status, err = p.tree.Tick(ctx)
	}
	return err
}

// settle ticks until the agent has said something, or waits, or the tree ends. A user need not
// wait for the end of a route that can be pre-empted.
func (p *player) settle(ctx context.Context, forUser bool) (said string, err error) {
	for began, settled := time.Now(), false; ; time.Sleep(time.Millisecond) {
		p.mutex.Lock()
		if len(p.said) > 0 {
			said = p.said[0]
			p.said = p.said[1:]
		}
		p.mutex.Unlock()
		if said != "" {
			return said, nil
		}
		if settled || p.status != tree.Running {
			return "", p.failure
		}
		if time.Since(began) > patience {
			return "", fmt.Errorf("the agent neither spoke nor waited for %v", patience)
		}
		p.status, p.failure = p.tree.Tick(ctx)
		settled = p.idle() || forUser && p.conversation.overhearing && !p.conversation.working
	}
}

func (p *player) describe(said string) string {
	if said != "" {
		return fmt.Sprintf("the agent said %q", said)
	}
	if p.status != tree.Running {
		return fmt.Sprintf("the conversation ended in %v", p.status)
	}
	return "the agent waited"
}

func unexpected(err error, wanted, got string) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("expected %s, but %s", wanted, got)
}
