package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// The most that a command reads as one line, and as one text.
const (
	maxLine = 1 << 20
	maxText = 16 << 20
)

// decoded reads UTF-8, or what a byte-order mark says.
func decoded(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	// BOMOverride waits for three bytes, and a first line may have only two.
	if first, _ := buffered.Peek(1); len(first) == 1 && first[0] < utf8.RuneSelf {
		return transform.NewReader(buffered, unicode.UTF8.NewDecoder())
	}
	return transform.NewReader(buffered, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// readLines sends the lines of standard input. Once the channel is closed, the
// function says what went wrong, if anything. A read cannot be interrupted, so it
// is left behind when the command ends.
func readLines() (<-chan string, func() error) {
	lines := make(chan string)
	failure := make(chan error, 1)
	go func() {
		scanner := bufio.NewScanner(decoded(os.Stdin))
		scanner.Buffer(nil, maxLine)
		for number := 1; scanner.Scan(); number++ {
			if strings.ContainsRune(scanner.Text(), utf8.RuneError) {
				notice("line %d is not UTF-8, so some of its characters are lost", number)
			}
			for line := range strings.SplitSeq(scanner.Text(), "\r") {
				lines <- norm.NFC.String(line)
			}
		}
		failure <- scanner.Err()
		close(lines)
	}()
	return lines, func() (err error) {
		select {
		case err = <-failure:
		default:
		}
		if errors.Is(err, bufio.ErrTooLong) {
			return fmt.Errorf("a line of the input is longer than the limit of %d bytes", maxLine)
		}
		return err
	}
}

// eachLine hands over each line of standard input as it comes, without the space around it.
func eachLine(ctx context.Context, take func(line string) error) error {
	lines, readErr := readLines()
	for number := 1; ; number++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case line, more := <-lines:
			if !more {
				return readErr()
			}
			if err := take(strings.TrimSpace(line)); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
}

// textOf joins the arguments or, given none or "-", reads standard input.
func textOf(ctx context.Context, args []string) (string, error) {
	if len(args) > 1 || len(args) == 1 && args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	text, err := readText(ctx, os.Stdin)
	return strings.TrimRight(text, "\n"), err
}

func readFile(ctx context.Context, name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(ctx, file)
}

// readText reads all of a file, with Windows line ends made plain.
func readText(ctx context.Context, file *os.File) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(decoded(file), maxText+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if len(data) > maxText {
			return "", fmt.Errorf("%s is longer than the limit of %d bytes", file.Name(), maxText)
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n"), err
	}
}
