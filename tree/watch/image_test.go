package watch

import (
	"bytes"
	"context"
	"encoding/binary"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

// A viewer replies with the image's file.
type viewer struct{}

func (viewer) Generate(_ context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	return sapwood.Reply{Text: string(request.Prompt.Messages[0].Image.Bytes())}, nil
}

func TestAReplayTellsImagesApart(t *testing.T) {
	show := func(file string) sapwood.GenerateRequest {
		image, _ := sapwood.ReadImage(strings.NewReader(file))
		return sapwood.GenerateRequest{Prompt: sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "What is it?", Image: image})}
	}
	var recording bytes.Buffer
	w := New(&Options{Record: &recording})
	for _, file := range []string{"GIF89a dog", "GIF89a cat"} {
		_, err := w.Generator(viewer{}).Generate(t.Context(), show(file))
		must(t, err)
	}
	must(t, w.Close())
	replay, err := NewReplay(&recording)
	must(t, err)
	for file, want := range map[string]string{"GIF89a cat": "GIF89a cat", "GIF89a dog": "GIF89a dog", "GIF89a cow": "", "": ""} {
		if reply, err := replay.Generate(t.Context(), show(file)); reply.Text != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", file, reply.Text, err)
		}
	}
}

// snapshot returns a raw frame of one colour, whose first pixels hold a number.
func snapshot(t *testing.T, width, height, number int, rgb ...byte) sapwood.Image {
	pixels := bytes.Repeat(rgb, width*height)
	binary.LittleEndian.PutUint32(pixels, uint32(number))
	image, err := sapwood.Frame{Format: sapwood.RGB, Width: width, Height: height, Pix: pixels}.Image()
	must(t, err)
	return image
}

func about(image sapwood.Image) request {
	return decideRequest(sapwood.Input{Messages: []sapwood.Message{{Role: sapwood.User, Image: image}}}, sapwood.Question{Text: "Clear?"})
}

func TestKeptImagesAreBoundedAndSpareARareDecision(t *testing.T) {
	var j journal
	ask := func(place int, image sapwood.Image) { j.open(place, &call{Request: about(image)}) }
	rare := snapshot(t, 8, 8, 0, 1, 2, 3)
	ask(1, rare)
	if !j.image(nameOf(rare)).IsZero() {
		t.Error("an image is kept though no page is served")
	}
	j.startKeepingImages()
	ask(1, rare)
	before := liveHeap()
	for number := range 2000 {
		ask(2, snapshot(t, 32, 32, number, 9, 9, 9))
	}
	if len(j.images) != recentCalls+1 {
		t.Errorf("%d images are kept", len(j.images))
	}
	var newest sapwood.Image
	for number := range recentCalls {
		newest = snapshot(t, 640, 480, number, 9, 9, 9)
		ask(2, newest)
	}
	if grown := liveHeap() - before; grown > keptImageBytes+4<<20 {
		t.Errorf("the journal holds %d MiB", grown>>20)
	}
	if j.image(nameOf(rare)) != rare || j.image(nameOf(newest)) != newest {
		t.Error("a node's latest image is gone")
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestACallNeitherEncodesNorRecordsPixels(t *testing.T) {
	var recording bytes.Buffer
	w := New(&Options{Record: &recording})
	defer w.Close()
	serve(t, w)
	frame := snapshot(t, 640, 480, 0, 1, 2, 3)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w.follow(t.Context(), about(frame), func(*answer) error { return nil })
	runtime.ReadMemStats(&after)
	if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > frame.Len()/2 || recording.Len() > 1000 {
		t.Errorf("a call allocated %d bytes, and recorded %d", allocated, recording.Len())
	}
}

// awaitColour waits for a canvas whose middle is red, green or blue, as 0, 1 or 2.
func (p page) awaitColour(selector string, channel int) {
	p.T.Helper()
	const strongest = `[...document.querySelectorAll(arguments[0])].map(canvas => {
		const probe = new OffscreenCanvas(1, 1).getContext('2d');
		probe.drawImage(canvas, 0, 0, 1, 1);
		return probe.getImageData(0, 0, 1, 1).data.findIndex(level => level > 200);
	}).join()`
	eventually(p.T, selector+" to have its colour", func() bool { return p.Evaluate(strongest, selector) == strconv.Itoa(channel) })
}

func testCamera(t *testing.T, w *Watcher, open func() page) {
	camera := tree.NewKey[sapwood.Image]("camera", "")
	page := open()
	guard := agent.AskImage(w.Chooser(script{}), camera, "Is someone in the way?")
	robot := attach(t, w, tree.ReactiveFallback("patrol", guard, tree.Sleep("drive", time.Hour)))
	start(t, robot)

	file, err := sapwood.ReadImage(bytes.NewReader(snapshot(t, 1280, 720, 0, 255, 0, 0).Bytes()))
	must(t, err)
	camera.Set(robot.Board(), file)
	page.awaitColour("#decision canvas", 0)
	page.Await("#decision .outcome", "Decided: no")

	broken, err := sapwood.ReadImage(strings.NewReader("GIF89a cut short"))
	must(t, err)
	camera.Set(robot.Board(), broken)
	page.Await("#decision figure", "read the image/gif")

	camera.Set(robot.Board(), snapshot(t, 640, 480, 0, 0, 255, 0))
	page.awaitColour("#decision canvas", 1)
	page.awaitColour(".entry canvas", 1)
	page.Await(".entry", "frame of 640x480 pixels")
	page.Screenshot("camera")
	page.Click(".call:last-child")
	page.awaitColour("#decision canvas", 0)

	must(t, w.Close())
	page.Await("#state", "Ended")
	page.Click(".call:first-child")
	page.awaitColour("#decision canvas", 1)
}
