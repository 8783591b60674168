//go:build full

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestFullASpokenDialogueIsInterruptedAndKeepsWhatWasPlayed(t *testing.T) {
	story := strings.Repeat("The robot rolled slowly down the long hall. ", 40) + "That was all."
	folder := t.TempDir()
	file := filepath.Join(folder, "tree.xml")
	nodes := `<Conversation><Sequence><Tell text="` + story + `"/><Question><Otherwise><Tell text="Sorry."/></Otherwise></Question></Sequence></Conversation>`
	if err := os.WriteFile(file, []byte(`<root BTCPP_format="4"><BehaviorTree ID="Main">`+nodes+`</BehaviorTree></root>`), 0o600); err != nil {
		t.Fatal(err)
	}
	server := startSoundServer(t)
	server.learn("stop", "Please stop talking now.")
	saved := []string{"--resume", "a", "--database", filepath.Join(folder, "a.db")}
	talk := server.start(append([]string{"tree", "run", file, "--listen", "--microphone", "mouth", "--log", "--voice", steadyVoice(t, "en_US-ljspeech-medium")}, saved...)...)
	talk.await("tell")
	time.Sleep(10 * time.Second)
	server.control("play-sample", "stop", "mouth")
	talk.await("[interrupted]", "stop")
	talk.end(0)

	recording, err := filepath.Abs("testdata/recording-1/chat.jsonl") // so that no model is opened
	if err != nil {
		t.Fatal(err)
	}
	memory, _ := execute(t, 0, "/memory\n", append([]string{"chat", "--mute", "--model", "./absent", "--replay", recording, "--memory", "plain"}, saved...)...)
	if !strings.Contains(memory, "assistant: Sorry.") || strings.Contains(memory, "That was all.") {
		t.Errorf("the memory is\n%s", memory)
	}
	t.Log(memory)
}
