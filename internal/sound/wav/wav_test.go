package wav

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"
)

const format = "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x22\x56\x00\x00\x44\xac\x00\x00\x02\x00\x10\x00data"

func TestFileAppearsWholeWithItsSizes(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "a.wav")
	draft, err := NewDraft(folder, 22050)
	if err != nil {
		t.Fatal(err)
	}
	for _, samples := range [][]int16{{2, -3}, {256}} {
		if err := draft.Write(samples); err != nil {
			t.Fatal(err)
		}
	}
	if err := draft.Commit(path); err != nil {
		t.Fatal(err)
	}
	draft.Discard()
	want := "RIFF\x2a\x00\x00\x00" + format + "\x06\x00\x00\x00\x02\x00\xfd\xff\x00\x01"
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestStreamSaysItsLengthIsUnknown(t *testing.T) {
	var out bytes.Buffer
	if err := NewStream(&out, 22050).Write([]int16{2}); err != nil {
		t.Fatal(err)
	}
	if want := "RIFF\xff\xff\xff\xff" + format + "\xff\xff\xff\xff\x02\x00"; out.String() != want {
		t.Errorf("got  %q\nwant %q", out.String(), want)
	}
}

func TestTooLongAFileIsRefusedAndLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	draft, err := NewDraft(folder, 22050)
	if err != nil {
		t.Fatal(err)
	}
	draft.dataBytes = math.MaxUint32 - 100
	if err := draft.Write(make([]int16, 100)); err == nil {
		t.Error("the size wrapped round")
	}
	draft.Discard()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
