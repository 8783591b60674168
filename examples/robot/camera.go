package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood"
)

// A camera keeps only its newest frame, so a slow model never works through a backlog.
type camera struct{ newest atomic.Pointer[shot] }

type shot struct {
	image sapwood.Image
	taken time.Time
}

// take drops a frame that equals the last. A sensor has noise, so such a camera has frozen.
func (c *camera) take(image sapwood.Image) {
	last := c.newest.Load()
	if last == nil || last.image != image {
		c.newest.Store(&shot{image, time.Now()})
	}
}

// film takes frames until there are no more. The source is a folder, a pipe, or "-" for standard input.
func (c *camera) film(ctx context.Context, source string) error {
	if source == "-" {
		return c.readStream(os.Stdin)
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		return c.playFolder(ctx, source)
	}
	return c.readStream(file)
}

const folderPeriod = 500 * time.Millisecond

// playFolder shows a folder's pictures once, in the order of their names.
func (c *camera) playFolder(ctx context.Context, folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		isPicture := slices.Contains([]string{".png", ".jpg", ".jpeg", ".webp", ".gif"}, strings.ToLower(filepath.Ext(entry.Name())))
		if !isPicture || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := c.takeFile(filepath.Join(folder, entry.Name())); err != nil {
			return fmt.Errorf("%s: %w", entry.Name(), err)
		}
		select {
		case <-time.After(folderPeriod):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errors.New("the folder has no more pictures")
}

func (c *camera) takeFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	image, err := sapwood.ReadImage(file)
	if err != nil {
		return err
	}
	c.take(image)
	return nil
}

// readStream reads what "ffmpeg -f image2pipe -c:v ppm -pix_fmt rgb24" writes: each frame's size, and then its pixels.
func (c *camera) readStream(stream io.Reader) error {
	input := bufio.NewReader(stream)
	frame := sapwood.Frame{Format: sapwood.RGB}
	for {
		if _, err := input.Peek(1); err != nil {
			return fmt.Errorf("the frames have ended: %w", err)
		}
		if _, err := fmt.Fscanf(input, "P6\n%d %d\n255\n", &frame.Width, &frame.Height); err != nil {
			return fmt.Errorf("this is not what ffmpeg writes with -f image2pipe -c:v ppm -pix_fmt rgb24: %w", err)
		}
		if frame.Width < 1 || frame.Height < 1 || frame.Width > sapwood.MaxImagePixels/frame.Height {
			return fmt.Errorf("a frame cannot have %dx%d pixels", frame.Width, frame.Height)
		}
		size := 3 * frame.Width * frame.Height
		frame.Pix = slices.Grow(frame.Pix[:0], size)[:size] // Image copies it, so one buffer serves every frame
		if _, err := io.ReadFull(input, frame.Pix); err != nil {
			return fmt.Errorf("the last frame is cut short: %w", err)
		}
		image, err := frame.Image()
		if err != nil {
			return err
		}
		c.take(image)
	}
}
