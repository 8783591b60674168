package kept

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

const (
	writerVariable = "SAPWOOD_TEST_WRITER"
	writtenKeys    = 3
)

func valueOf(key int) []byte { return bytes.Repeat([]byte{byte(key + 1)}, testLimit/16) }

// With writerVariable set, the test binary writes the same entries until it is killed.
func TestMain(m *testing.M) {
	for i := 0; os.Getenv(writerVariable) != ""; i++ {
		key := i % writtenKeys
		put(fmt.Sprint(key), valueOf(key))
		if i == writtenKeys {
			fmt.Println("written")
		}
	}
	m.Run()
}

func startWriter(t *testing.T) *exec.Cmd {
	writer := exec.CommandContext(t.Context(), os.Args[0])
	writer.Env = append(os.Environ(), writerVariable+"=1")
	out, _ := writer.StdoutPipe()
	if err := writer.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return writer
}

func TestTwoProcessesThatAreKilledAsTheyWriteDamageNothing(t *testing.T) {
	emptyCache(t)
	wantAll := func() {
		for key := range writtenKeys {
			if data, found := open().Get(fmt.Sprint(key)); !bytes.Equal(data, valueOf(key)) {
				t.Fatalf("entry %d: found is %v, with %d bytes", key, found, len(data))
			}
		}
	}
	for range 4 {
		writers := []*exec.Cmd{startWriter(t), startWriter(t)}
		for range 20 {
			wantAll()
			time.Sleep(time.Millisecond)
		}
		for _, writer := range writers {
			_ = writer.Process.Kill()
			_ = writer.Wait() // it reports the kill
		}
		wantAll()
	}
}
