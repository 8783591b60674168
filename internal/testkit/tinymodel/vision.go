package tinymodel

import (
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

// Vision is the name of the small vision model, which testdata/vision.py makes. A tile is 26 pixels
// along its side, and 9 tokens.
const Vision = "idefics3"

// RealVision is the id of the real vision model that has references.
const RealVision = "HuggingFaceTB/SmolVLM-256M-Instruct"

// A Sight is a reply to a conversation with images, as transformers scores it.
type Sight struct {
	Turns    [][2]any // a role, and a list of texts and names of photographs
	Detail   int
	Reply    string
	IDs      []int32   // of the conversation and the reply
	LogProbs []float64 `json:"log_probs"` // of the reply
}

// Sights returns the references of a vision model.
func Sights(t testing.TB, name string) []Sight {
	t.Helper()
	return read(t, name).Sights
}

// Prompt returns the conversation, with a message for each part.
func (s Sight) Prompt(t testing.TB) (prompt sapwood.Prompt) {
	t.Helper()
	for _, turn := range s.Turns {
		for _, part := range turn[1].([]any) {
			message := sapwood.Message{Role: sapwood.Role(turn[0].(string))}
			if text := part.(string); strings.Contains(text, ".png") {
				message.Image = Photograph(t, text)
			} else {
				message.Content = text
			}
			prompt.Messages = append(prompt.Messages, message)
		}
	}
	return prompt
}

// Photograph returns astronaut.png, cat.png or coffee.png. A name such as "cat.png#40x2" is that
// much of its top left corner.
func Photograph(t testing.TB, name string) sapwood.Image {
	t.Helper()
	name, size, cropped := strings.Cut(name, "#")
	file, err := os.Open(filepath.Join(Dir(t, "photographs"), name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var photograph sapwood.Image
	if cropped {
		photograph, err = crop(file, size)
	} else {
		photograph, err = sapwood.ReadImage(file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return photograph
}

func crop(file *os.File, size string) (sapwood.Image, error) {
	var corner image.Rectangle
	if _, err := fmt.Sscanf(size, "%dx%d", &corner.Max.X, &corner.Max.Y); err != nil {
		return sapwood.Image{}, err
	}
	whole, err := png.Decode(file)
	if err != nil {
		return sapwood.Image{}, err
	}
	return sapwood.ImageOf(whole.(*image.RGBA).SubImage(corner))
}
