package decide

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sapwood/sapwood"
)

// This file asks about images. They come first, so all the questions about a frame share them.
// Examples and lessons are texts, and are left out.

// blankLogOdds are the least that None should have against any option, for a blank image.
const blankLogOdds = 2

var blank = sync.OnceValue(func() *input {
	const side, grey = 64, 128 // some servers refuse a smaller image
	image, _ := sapwood.Frame{Format: sapwood.Gray, Width: side, Height: side, Pix: slices.Repeat([]byte{grey}, side*side)}.Image()
	return &input{images: []sapwood.Image{image}}
})

// finishImage corrects one bias: SmolVLM-500M never chooses None, even for a blank image. Taking the
// answer to that out of the other options did not help, and nor did it for yes and no.
func (r *reading) finishImage(choices []sapwood.Choice) {
	if r.emptyAt >= 0 {
		empty := logarithms(choices[r.emptyAt].Probabilities)
		r.empty.Store(&empty)
	}
	logits := logarithms(choices[r.inputAt].Probabilities)
	if r.HasNone {
		empty, none := *r.empty.Load(), r.options()
		logOdds := empty[none] - slices.Max(empty[:none])
		logits[none] += max(blankLogOdds-logOdds, 0)
	}
	r.probabilities = softmax(logits)
}

const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// imageRequest words a question as small vision models were trained to read it. Each completion starts
// with a space, which a server would not add after their template's "Assistant:".
func (q *question) imageRequest(in *input, asChat bool) sapwood.ChooseRequest {
	var request sapwood.ChooseRequest
	var asked string
	var labels []string
	switch {
	case q.Kind == sapwood.Predicate:
		asked = q.inFull() + " Answer yes or no."
		labels = q.labels
	case len(q.Answers) <= len(letters):
		asked = q.lettered()
		labels = strings.Split(letters[:len(q.Answers)], "")
		if !asChat {
			request.Prompt.ReplyStart = " Answer:"
		}
	default:
		for answer := range q.Answers {
			labels = append(labels, q.imageLabel(answer))
		}
		asked = q.wording() + " Options: " + strings.Join(labels, ", ")
		labels = distinctStarts(labels)
	}
	for _, label := range labels {
		request.Completions = append(request.Completions, " "+label)
	}

	for _, image := range in.images {
		request.Prompt.Messages = append(request.Prompt.Messages, sapwood.Message{Role: sapwood.User, Image: image})
	}
	said := in.earlier
	if in.text != "" {
		said += "Text: " + in.shown + "\n"
	}
	request.Prompt.Messages[len(in.images)-1].Content = said + asked
	return request
}

func (q *question) lettered() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Question: %s\nChoices:\n", q.wording())
	for i, answer := range q.Answers {
		fmt.Fprintf(&text, "%c. %s", letters[i], q.imageLabel(i))
		if answer.Description != "" && answer.Description != q.nameOf(answer) {
			fmt.Fprintf(&text, " (%s)", answer.Description)
		}
		text.WriteString("\n")
	}
	return text.String() + "Answer with the letter."
}

func (q *question) imageLabel(answer int) string {
	if answer == q.options() {
		return noneOfThese
	}
	return q.labels[answer]
}
