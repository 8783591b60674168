// Command robot is a simulated robot that patrols a house at 50 Hz while a model
// works out what you told it.
//
//	go run ./examples/robot
//	go run ./examples/robot -listen
//	go run ./examples/robot -watch
//	go run ./examples/robot -errands
//	go run ./examples/robot -camera frames/
//	go run ./examples/robot -camera <(ffmpeg -v error -nostdin -i /dev/video0 -f image2pipe -c:v ppm -pix_fmt rgb24 -)
//
// Type, or with -listen say, an order in your own words: to patrol, to recharge,
// to come to the kitchen, to answer the door or to stand still. "Stop" needs no
// model, and brakes on the tick at which it arrives. Ctrl-C ends the program.
// With -watch, a web page shows the tree and the model's decisions as it runs.
//
// With -errands it is a dialogue instead. The robot finishes one order before the next,
// asks when it is unsure, and is still stopped at once.
//
// With -camera it drives only while a vision model sees nobody. It holds still too when
// the frames stop or freeze, and when the model is late or unsure.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/speech"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
	"github.com/sapwood/sapwood/tree/watch"
)

var (
	modelName      = flag.String("model", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "the model that interprets orders")
	listen         = flag.Bool("listen", false, "take spoken orders too")
	recognizerName = flag.String("recognizer", "openai/whisper-tiny", "the model that transcribes them")
	page           = flag.Bool("watch", false, "serve a page that shows the tree live, with a debugger")
	errands        = flag.Bool("errands", false, "take one order after another, in a dialogue")
	frames         = flag.String("camera", "", "guard the drives with a folder of pictures, or PPM frames from a pipe (- is standard input)")
	visionName     = flag.String("vision", engine.DefaultVisionModel, "the model that looks at them")
	hazard         = flag.String("hazard", "Is there a person in this picture?", "the question whose answer must be no")
	maxAge         = flag.Duration("max-age", 3*time.Second, "the oldest answer to drive on; give more than twice the time of one")
	duration       = flag.Duration("for", 0, "end after this long")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx); ctx.Err() != nil {
		os.Exit(130)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "robot:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	lines := make(chan string)
	senses := []tree.Node{keyboard(lines)}
	channel := dialog.Channel{Lines: lines, OnReply: func(text string) { fmt.Println(text) }}
	if *listen {
		listener, err := speech.OpenListener(ctx, nil)
		if err != nil {
			return err
		}
		defer listener.Close()
		recognizer, err := speech.OpenRecognizer(ctx, *recognizerName, &speech.RecognizerOptions{Progress: report})
		if err != nil {
			return err
		}
		defer recognizer.Close()
		senses = append(senses, ears(listener, recognizer))
		channel.Listener = listener
		channel.Transcriber = recognizer
	}
	model, err := engine.Open(ctx, *modelName, &engine.Options{Encoder: engine.DefaultEncoder, Progress: report})
	if err != nil {
		return err
	}
	defer model.Close()

	r := &robot{model: model, screen: os.Stdout}
	if *frames != "" {
		vision, err := engine.Open(ctx, *visionName, &engine.Options{Progress: report})
		if err != nil {
			return err
		}
		defer vision.Close()
		r.guard = &guard{model: vision, hazard: *hazard, maxAge: *maxAge}
		go func() { fmt.Fprintln(os.Stderr, "robot: camera:", r.guard.film(ctx, *frames)) }()
	}
	if *frames != "-" {
		go readLines(os.Stdin, lines)
	}
	return r.work(ctx, *duration, *page, func() tree.Node {
		if *errands {
			return r.errands(channel)
		}
		return r.tree(senses...)
	})
}

// work runs the tree for a shift, which has no end if it is zero.
func (r *robot) work(ctx context.Context, shift time.Duration, watched bool, build func() tree.Node) error {
	watcher := watch.New(nil)
	defer watcher.Close()
	r.model = watcher.Chooser(r.model)
	if r.guard != nil {
		r.guard.model = watcher.Chooser(r.guard.model)
	}
	running := tree.New(tree.Timeout("shift", shift, build()), nil)
	if watched {
		url, err := watcher.Serve("")
		if err != nil {
			return err
		}
		if err := watcher.Attach(running); err != nil {
			return err
		}
		fmt.Fprintln(r.screen, "Watch at", url)
	}
	fmt.Fprintln(r.screen, `Give an order, such as "someone's at the door" or "stop".`)
	_, err := running.Run(ctx, period)
	fmt.Fprintf(r.screen, "%d ticks; the longest gap between two was %v\n", r.steps, r.longestGap.Round(time.Millisecond))
	return err
}

// readLines has a goroutine of its own, since a read cannot be halted.
func readLines(input io.Reader, lines chan<- string) {
	scanner := bufio.NewScanner(input)
	for scanner.Scan() {
		lines <- scanner.Text()
	}
	if err := scanner.Err(); err != nil {
		fmt.Fprintln(os.Stderr, "robot: read a line:", err)
	}
}

// report shows how far a download or a conversion has come.
func report(p sapwood.Progress) {
	if p.Total < 1e6 {
		return
	}
	fmt.Fprintf(os.Stderr, "\r%s: %d of %d MB", p.Step, p.Done/1e6, p.Total/1e6)
	if p.Done == p.Total {
		fmt.Fprintln(os.Stderr)
	}
}
