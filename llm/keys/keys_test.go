package keys

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"
)

func TestKeyringHoldsTheKeyAndTheFileDoesNot(t *testing.T) {
	keyring.MockInit()
	store := Store{File: filepath.Join(t.TempDir(), "keys.json"), UseKeyring: true}
	if place, err := store.Set("a", " \"sk-123\"\r\n"); err != nil || place != "the system keyring" {
		t.Fatal(place, err)
	}
	file, _ := os.ReadFile(store.File)
	if key, err := store.Get("a"); key != "sk-123" || strings.Contains(string(file), "sk-123") {
		t.Errorf("key %q, %v; file %s", key, err, file)
	}
	if err := store.Delete("a"); err != nil || store.Has("a") {
		t.Errorf("still there: %v", err)
	}
	if _, err := keyring.Get(service, "a"); !errors.Is(err, keyring.ErrNotFound) {
		t.Error("the keyring still has it")
	}
}

func TestPrivateFileWhereThereIsNoKeyring(t *testing.T) {
	keyring.MockInitWithError(errors.New("no bus"))
	store := Store{File: filepath.Join(t.TempDir(), "keys.json"), UseKeyring: true}
	if place, err := store.Set("a", "sk-123"); err != nil || place != store.File {
		t.Fatal(place, err)
	}
	if info, _ := os.Stat(store.File); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v", info.Mode())
	}
	if _, err := store.Set("a", "two words"); err == nil {
		t.Error("a sentence passed for a key")
	}
	key, _ := store.Get("a")
	if other, _ := store.Get("b"); key != "sk-123" || other != "" {
		t.Errorf("keys = %q, %q", key, other)
	}
}
