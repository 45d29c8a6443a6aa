package lend

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/paths"
)

// memoLife is how long a conversation of verbs outlasts its last call.
const memoLife = 8 * time.Hour

// memo is what one verb leaves for the next.
type memo struct {
	Profile string      `json:"profile,omitempty"` // where the map last sent it
	Gate    *gate.State `json:"gate,omitempty"`
}

type memoFile string

// Remembering runs work with a client that carries on from the last command's.
// Gated commands are all one conversation, whatever session they name.
func Remembering(ctx context.Context, options Options, work func(*Client) error) error {
	session := options.Default.Session
	var place, conversation memo
	var err error
	placeFile := memoFile(filepath.Join(paths.Run(), fmt.Sprintf("verbs-%.8x.json", sha256.Sum256([]byte(session)))))
	if len(options.Routes) > 0 {
		place, _ = placeFile.read() // Without it, calls go to the default profile.
	}
	if !options.Person {
		if conversation, err = conversationFile().read(); err != nil {
			return err
		}
	}
	options.Tools.Continues = conversation.Gate != nil
	client := New(options)
	defer client.Close()
	client.Follow(Place{Session: session, Profile: place.Profile})
	if conversation.Gate != nil {
		client.gate.Restore(*conversation.Gate)
	}

	failure := work(client)
	if profile := client.Following(session); len(options.Routes) > 0 {
		err = placeFile.write(memo{Profile: profile})
	}
	if !options.Person && !errors.Is(failure, tools.ErrUsage) {
		err = errors.Join(err, saveConversation(context.WithoutCancel(ctx), client.gate))
	}
	return cmp.Or(err, failure)
}

func conversationFile() memoFile { return memoFile(filepath.Join(paths.Run(), "agent.json")) }

// saveConversation keeps what commands running beside this one have added too.
func saveConversation(ctx context.Context, g *gate.Gate) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	file := conversationFile()
	if err := paths.MakePrivate(paths.Run()); err != nil {
		return err
	}
	lock := flock.New(string(file) + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	saved, err := file.read()
	if err != nil {
		return err
	}
	if saved.Gate != nil {
		g.Merge(*saved.Gate)
	}
	return file.write(memo{Gate: new(g.State())})
}

// Forget ends the conversation of the gated verbs: what they have read, and been granted in passing.
func Forget() error { return os.RemoveAll(string(conversationFile())) }

func (f memoFile) read() (kept memo, err error) {
	info, err := os.Stat(string(f))
	if errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(info.ModTime()) > memoLife {
		return kept, nil
	}
	content, err := os.ReadFile(string(f))
	if err == nil {
		err = json.Unmarshal(content, &kept)
	}
	if err != nil {
		return memo{}, fmt.Errorf("%s cannot be read (%w); `yoke session forget` starts afresh", f, err)
	}
	return kept, nil
}

func (f memoFile) write(kept memo) error {
	content, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	return paths.WritePrivate(string(f), content)
}
