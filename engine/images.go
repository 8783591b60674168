package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/engine/internal/vision"
)

// DefaultVisionModel is the model to see with on a CPU. It is a download of 1.0 GB.
const DefaultVisionModel = "HuggingFaceTB/SmolVLM-500M-Instruct"

// An image reaches the decoder in three steps. With two rows to a tile:
//
//	the chat template writes   User: <image> Is it open?
//	expandImages makes that    User: <fake_token_around_image> <global-img> <image> <image> <fake_token_around_image> Is it open?
//	look encodes the image     User: <fake_token_around_image> <global-img> -129 -130 <fake_token_around_image> Is it open?
//
// The second is what transformers' processor gives, and is enough to check the context. The
// prefix cache sees the third, where each negative token stands for one row of one image.

func imagesOf(prompt sapwood.Prompt) (images []sapwood.Image) {
	for _, message := range prompt.Messages {
		if !message.Image.IsZero() {
			images = append(images, message.Image)
		}
	}
	return images
}

// expandImages gives each of a prompt's images all its tokens.
func (m *Model) expandImages(prompt []int32, images []sapwood.Image) ([]int32, error) {
	if images == nil {
		return prompt, nil
	}
	mark := m.tower.Config.ImageToken
	var expanded []int32
	for _, image := range images {
		at := slices.Index(prompt, mark)
		if at < 0 {
			return nil, errors.New("the model's chat template leaves out an image; show it in a message of the user's")
		}
		tokens, err := m.imageTokens(image)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, prompt[:at]...)
		expanded = append(expanded, tokens...)
		prompt = prompt[at+1:]
	}
	if slices.Contains(prompt, mark) {
		return nil, errors.New("the prompt has more <image> markers than images; the chat template writes one for each, so type none")
	}
	return append(expanded, prompt...), nil
}

func (m *Model) imageTokens(image sapwood.Image) (tokens []int32, _ error) {
	grid, err := m.sights.Grid(image)
	if err != nil {
		return nil, err
	}
	c := &m.tower.Config
	tiles := 0
	for _, token := range m.spellAfter(sapwood.Prompt{Text: "a", ControlTokens: true}, grid.Layout()) {
		count := 1
		if token == c.ImageToken {
			count = c.Tokens()
			tiles++
		}
		tokens = append(tokens, slices.Repeat([]int32{token}, count)...)
	}
	if tiles != grid.Tiles() {
		return nil, fmt.Errorf("the tokenizer's <image> is not image_token_id, %d; check that both are of the same model", c.ImageToken)
	}
	return tokens, nil
}

// A gaze is the images that one call holds, until its jobs have ended or been cancelled.
type gaze []*vision.Sight

func (g *gaze) release() {
	for _, sight := range *g {
		sight.Release()
	}
}

// look encodes the images in a job's trunk, unless they are remembered, and gives the job their rows.
func (m *Model) look(ctx context.Context, g *gaze, job *schedule.Job, images []sapwood.Image) error {
	if images == nil {
		return nil
	}
	rows := map[int32][]float32{}
	job.Row = func(token int32) []float32 { return rows[token] }
	job.Trunk = slices.Clone(job.Trunk)
	rest := job.Trunk
	for _, image := range images {
		sight, err := m.sights.See(ctx, image)
		if err != nil {
			return err
		}
		*g = append(*g, sight)
		for i := range sight.Len() {
			token, row := sight.Row(i)
			rows[token] = row
			rest = rest[slices.Index(rest, m.tower.Config.ImageToken):]
			rest[0] = token
		}
	}
	return nil
}
