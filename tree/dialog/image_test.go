package dialog

import (
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

func TestAHistorysImagesReachThePrompt(t *testing.T) {
	image, _ := sapwood.ReadImage(strings.NewReader("GIF89a puppy"))
	history := []sapwood.Message{{Role: sapwood.User, Content: "Look."}, {Role: sapwood.User, Content: "Here.", Image: image}}
	if got := chatOf("Be kind.", history, "").Messages[1:]; !slices.Equal(got, history) {
		t.Errorf("the prompt has %v", got)
	}
	if got := turn.Quote(history); !strings.Contains(got, "(shows an image) Here.") {
		t.Errorf("the summariser is given %s", got)
	}
}
