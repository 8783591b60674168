package main

import (
	"bufio"
	"io"
	"testing"
	"testing/synctest"
)

func TestAFirstLineIsReadWithoutWaitingForMore(t *testing.T) {
	for typed, want := range map[string]string{"7\n": "7\n", "\n": "\n", "é\n": "é\n", "\ufeffy\n": "y\n", "\xff\xfey\x00\n\x00": "y\n"} {
		synctest.Test(t, func(t *testing.T) { // a read that waits is a deadlock
			reader, writer := io.Pipe()
			defer writer.Close()
			go func() { _, _ = io.WriteString(writer, typed) }()
			if got, err := bufio.NewReader(decoded(reader)).ReadString('\n'); got != want {
				t.Errorf("%q gave %q, %v", typed, got, err)
			}
		})
	}
}
