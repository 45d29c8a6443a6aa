package service

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func define(t *testing.T, system, userID string) Service {
	s, err := Define(Program{
		Args: []string{"/opt/a b&<c>/yoke", "serve", "--model", `50% "$X"`}, Env: []string{"YOKE_HOME=/home/a/100% $y"},
		System: system, UserID: userID, UserName: "ana", Home: "/home/a", Folder: "/home/a/yoke",
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSystemdUnit(t *testing.T) {
	user, root := define(t, "linux", "1000"), define(t, "linux", "0")
	for _, line := range []string{
		`ExecStart="/opt/a b&<c>/yoke" "serve" "--model" "50%% \"$$X\""`, `Environment="YOKE_HOME=/home/a/100%% $y"`, "WantedBy=default.target",
	} {
		if !bytes.Contains(user.Content, []byte("\n"+line+"\n")) {
			t.Errorf("no line %s in\n%s", line, user.Content)
		}
	}
	if last := user.start[len(user.start)-1].args; last[0] != "loginctl" || !bytes.Contains(root.Content, []byte("multi-user.target")) {
		t.Error("it would not start at boot")
	}
	if _, err := Define(Program{System: "linux", Args: []string{"yoke"}, Env: []string{"A=b\nExecStart=c"}}); err == nil {
		t.Error("a line break was accepted")
	}
}

func TestXMLDefinitionsKeepTheirText(t *testing.T) {
	task, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(define(t, "windows", "S-1").Content)
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range [][]byte{task, define(t, "darwin", "501").Content} {
		decoder := xml.NewDecoder(bytes.NewReader(content))
		decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
		var text strings.Builder
		for {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%v in\n%s", err, content)
			}
			if data, ok := token.(xml.CharData); ok {
				text.Write(data)
			}
		}
		if !strings.Contains(text.String(), "/opt/a b&<c>/yoke") || !strings.Contains(text.String(), "serve") {
			t.Errorf("the command is lost in\n%s", content)
		}
	}
}
