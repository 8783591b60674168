package decide

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
)

// A lesson shows the model one answer.
type lesson struct{ asked, answer string }

// A quiz is a task, some lessons, and one more of their kind that is left for the model to answer.
type quiz struct {
	task    string
	lessons []lesson
	asked   string
	labels  []string
}

// request writes the quiz as a list in the model's own reply, which a small model continues
// best, and in fewest tokens. As a chat, each lesson is a turn.
func (z quiz) request(asChat bool) sapwood.ChooseRequest {
	starts := distinctStarts(z.labels)
	if asChat {
		return sapwood.ChooseRequest{Prompt: z.chat(), Completions: starts}
	}
	var list strings.Builder
	for _, l := range z.lessons {
		fmt.Fprintf(&list, "%s %s\n", l.asked, l.answer)
		if strings.Contains(l.asked, "\n") {
			list.WriteString("\n")
		}
	}
	list.WriteString(z.asked)
	for i := range starts {
		starts[i] = " " + starts[i]
	}
	prompt := sapwood.Prompt{Messages: []sapwood.Message{{Role: sapwood.User, Content: z.task}}, ReplyStart: list.String()}
	return sapwood.ChooseRequest{Prompt: prompt, Completions: starts}
}

func (z quiz) chat() sapwood.Prompt {
	messages := []sapwood.Message{{Role: sapwood.System, Content: z.task}}
	for _, l := range z.lessons {
		messages = append(messages, sapwood.Message{Role: sapwood.User, Content: l.asked})
		messages = append(messages, sapwood.Message{Role: sapwood.Assistant, Content: l.answer})
	}
	messages = append(messages, sapwood.Message{Role: sapwood.User, Content: z.asked})
	return sapwood.Chat(messages...)
}

// distinctStarts returns the fewest words of each label that no other starts with. The rest
// would only cost tokens.
func distinctStarts(labels []string) (starts []string) {
	sorted := slices.Sorted(slices.Values(labels))
	for _, label := range labels {
		at, _ := slices.BinarySearch(sorted, label)
		shared := 0 // the most bytes that another label starts with too
		if at > 0 {
			shared = sharedBytes(label, sorted[at-1])
		}
		if at+1 < len(sorted) {
			shared = max(shared, sharedBytes(label, sorted[at+1]))
		}
		if shared == len(label) {
			starts = append(starts, label+"\n")
			continue
		}
		restOfWord, _, _ := strings.Cut(label[shared+1:], " ")
		starts = append(starts, label[:shared+1]+restOfWord)
	}
	return starts
}

// sharedBytes returns the length of the start that two texts have in common.
func sharedBytes(a, b string) (count int) {
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return count
}

// quiz asks which of some options an input has, after the question's own lessons and some examples.
func (q *question) quiz(in *input, options []int, examples []example) quiz {
	z := quiz{task: q.task(options), lessons: slices.Clip(q.lessons()), asked: q.ask(in)}
	for _, e := range examples {
		z.lessons = append(z.lessons, q.lessonOf(e))
	}
	for _, option := range options {
		z.labels = append(z.labels, q.labels[option])
	}
	z.labels = append(z.labels, q.noneLabels()...)
	return z
}

// spellsOut reports whether each lesson has its question in it. Otherwise the task has it, once.
func (q *question) spellsOut() bool { return q.shape == inputFirst || q.Kind == sapwood.Predicate }

func (q *question) task(options []int) string {
	if q.spellsOut() {
		return "Answer each question about what a person said, with Yes or No, or with one of its options."
	}
	if q.shape == shortlisted && len(options) < q.options() {
		return cmp.Or(q.Text, "Say what each person wants.")
	}
	if !q.isRequest() {
		return fmt.Sprintf("%s Label each text as one of these: %s.", q.wording(), q.listing())
	}
	task := fmt.Sprintf("A person is talking near a robot. Say what they want the robot to do now, as one of these: %s.", q.listing())
	if q.HasNone {
		task += fmt.Sprintf(" If they want none of these, say which it is: %s, %s, %s.", pastEvent, forAnother, q.described(q.options()))
	}
	return task
}

func (q *question) wording() string { return cmp.Or(q.Text, "Which fits best?") }

// listing names the answers. A request's task has its own words for None.
func (q *question) listing() string {
	var parts []string
	for i := range q.Answers {
		if i < q.options() || !q.isRequest() {
			parts = append(parts, q.described(i))
		}
	}
	return strings.Join(parts, ", ")
}

func (q *question) described(answer int) string {
	description := q.Answers[answer].Description
	isLabel := description == q.nameOf(q.Answers[answer])
	isLeftOut := q.shape == shortlisted && answer < q.options()
	if description == "" || isLeftOut || isLabel && answer < q.options() {
		return q.labelOf(answer)
	}
	return fmt.Sprintf("%s (%s)", q.labelOf(answer), description)
}

// ask returns the words before the answer for an input.
func (q *question) ask(in *input) string {
	switch {
	case q.spellsOut():
		return in.earlier + spellOut(in, q.inFull())
	case q.isRequest():
		return in.earlier + in.shown + " means:"
	}
	return in.earlier + in.shown + " is:"
}

func spellOut(in *input, question string) string {
	return fmt.Sprintf("Text: %s\nQuestion: %s\nAnswer:", in.shown, question)
}

func (q *question) inFull() string {
	if q.Kind != sapwood.Predicate {
		return q.wording() + " Options: " + q.listing()
	}
	text := q.Text
	for i, answer := range q.Answers {
		if answer.Description != "" {
			text += fmt.Sprintf(" (%s: %s)", q.labels[i], answer.Description)
		}
	}
	return text
}

func (q *question) lessonOf(e example) lesson {
	return lesson{q.ask(textInput(e.text)), q.labelOf(e.answer)}
}

// The most that a question shows of its own examples. The encoder uses them all.
const (
	shownExamples   = 64
	shownSpelledOut = 16
	shownBytes      = 4000
)

func (q *question) fixedLessons() []lesson {
	var lessons []lesson
	switch {
	case q.shape == inputFirst:
		return generalLessons()
	case q.shape == shortlisted:
		return q.strayLessons(0, 3, 5)
	case q.spellsOut():
		lessons = q.ownLessons(shownSpelledOut)
	default:
		lessons = slices.Concat(q.ownLessons(shownExamples), q.twistedLessons(), q.strayLessons(0, 1, 2, 3, 4))
	}
	// A run of one label pulls a small model towards it.
	random := rand.New(rand.NewPCG(1, 0))
	random.Shuffle(len(lessons), func(i, j int) { lessons[i], lessons[j] = lessons[j], lessons[i] })
	if q.spellsOut() {
		return append(generalLessons(), lessons...)
	}
	return lessons
}

// ownLessons takes an example of each answer in turn, while they fit.
func (q *question) ownLessons(most int) (lessons []lesson) {
	rounds := make([]float64, len(q.examples))
	for i, e := range q.examples {
		if i > 0 && e.answer == q.examples[i-1].answer {
			rounds[i] = rounds[i-1] - 1
		}
	}
	room := shownBytes
	for _, i := range best(rounds, len(rounds)) {
		e := q.examples[i]
		if len(lessons) < most && len(e.text) <= room {
			room -= len(e.text)
			lessons = append(lessons, q.lessonOf(e))
		}
	}
	return lessons
}
