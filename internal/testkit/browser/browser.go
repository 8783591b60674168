// Package browser lets tests drive Chromium.
package browser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/testkit/installed"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this `folder`")

type object = map[string]any

// A Browser is Chromium, driven through the W3C WebDriver protocol.
type Browser struct {
	T       *testing.T
	session string // its URL
}

// WebDriver's codes for keys.
const Enter, Left, Right, Down = "\ue007", "\ue012", "\ue014", "\ue015"

// Open starts a browser for the length of a test.
func Open(t *testing.T) Browser {
	installed.Need(t, "chromium and chromium-driver", "chromedriver")
	driver := exec.Command("chromedriver", "--port=0")
	output, err := driver.StdoutPipe()
	must(t, err)
	must(t, driver.Start())
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		_ = driver.Process.Kill()
		_ = driver.Wait()
	})
	b := Browser{T: t}
	for lines, started := bufio.NewScanner(output), regexp.MustCompile(`successfully on port (\d+)`); b.session == ""; {
		if !lines.Scan() {
			t.Fatal("chromedriver did not start")
		}
		if port := started.FindStringSubmatch(lines.Text()); port != nil {
			b.session = "http://127.0.0.1:" + port[1] + "/session"
		}
	}

	arguments := []string{"--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync"}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox") // or Chromium refuses to start
	}
	var created struct{ SessionID string }
	b.Do("POST", "", object{"capabilities": object{"alwaysMatch": object{
		"goog:chromeOptions": object{"args": arguments, "browserStartupTimeout": 300_000},
		"goog:loggingPrefs":  object{"browser": "SEVERE"},
		"timeouts":           object{"script": 300_000},
	}}}, &created)
	b.session += "/" + created.SessionID
	t.Cleanup(func() { b.Do("DELETE", "", object{}, nil) })
	b.Emulate("setDeviceMetricsOverride", object{"width": 1440, "height": 860, "deviceScaleFactor": 1, "mobile": false})
	return b
}

func (b Browser) Do(method, path string, parameters object, result any) {
	b.T.Helper()
	var body io.Reader
	if parameters != nil {
		text, _ := json.Marshal(parameters)
		body = bytes.NewReader(text)
	}
	request, _ := http.NewRequest(method, b.session+path, body)
	response, err := http.DefaultClient.Do(request)
	must(b.T, err)
	defer response.Body.Close()
	var answer struct{ Value json.RawMessage }
	must(b.T, json.NewDecoder(response.Body).Decode(&answer))
	if response.StatusCode != http.StatusOK {
		b.T.Fatalf("%s %s %v: %.600s", method, path, parameters, answer.Value)
	}
	if result != nil {
		must(b.T, json.Unmarshal(answer.Value, result))
	}
}

func (b Browser) Emulate(command string, parameters object) {
	b.Do("POST", "/goog/cdp/execute", object{"cmd": "Emulation." + command, "params": parameters}, nil)
}

// Visit opens a page for the length of a subtest, which fails if a script throws.
func (b Browser) Visit(t *testing.T, url string) Browser {
	b.T = t
	b.Do("POST", "/url", object{"url": url}, nil)
	t.Cleanup(func() {
		var logged []struct{ Source, Message string }
		b.Do("POST", "/se/log", object{"type": "browser"}, &logged)
		for _, line := range logged {
			if line.Source != "network" { // which complains when the program ends
				t.Error("the browser says: ", line.Message)
			}
		}
		b.Do("POST", "/url", object{"url": "about:blank"}, nil)
	})
	return b
}

func (b Browser) Evaluate(expression string, arguments ...any) (result string) {
	b.T.Helper()
	b.Do("POST", "/execute/sync", object{"script": "return String(" + expression + ")", "args": append([]any{}, arguments...)}, &result)
	return result
}

// Await returns when an element that matches the selector holds the text.
func (b Browser) Await(selector, text string) {
	b.T.Helper()
	Eventually(b.T, selector+" to hold "+text, func() bool {
		return b.Evaluate("[...document.querySelectorAll(arguments[0])].some(e => e.textContent.includes(arguments[1]))", selector, text) == "true"
	})
}

func (b Browser) Element(selector string) (reference map[string]string) {
	b.T.Helper()
	b.Do("POST", "/element", object{"using": "css selector", "value": selector}, &reference)
	return reference
}

func (b Browser) Click(selector string) {
	b.T.Helper()
	for _, id := range b.Element(selector) {
		b.Do("POST", "/element/"+id+"/click", object{}, nil)
	}
}

func (b Browser) Act(device string, actions ...object) {
	b.T.Helper()
	b.Do("POST", "/actions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (b Browser) Press(keys string) {
	b.T.Helper()
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	b.Act("key", actions...)
}

func (b Browser) Screenshot(name string) {
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		b.Emulate("setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
		var picture []byte
		b.Do("GET", "/screenshot", nil, &picture)
		must(b.T, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o644))
	}
}

// Eventually waits for something to hold. Its limit only ends a test that has failed.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
