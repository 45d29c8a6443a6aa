// Package keys stores API keys in the system keyring, or in a private file
// where there is none.
package keys

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/zalando/go-keyring"

	"yoke/internal/paths"
)

const (
	service = "yoke"
	// keyringTimeout leaves time to answer a prompt to unlock it.
	keyringTimeout = time.Minute
	longestKey     = 8192
)

// Store holds one key for each account. Its file lists every account, so the
// keyring, which may prompt, is opened only for a key that is known to be there.
type Store struct {
	File       string
	UseKeyring bool
}

type record struct {
	Key       string `json:"key,omitempty"`
	InKeyring bool   `json:"in_keyring,omitempty"`
}

// Clean strips what pasting adds to a key, and refuses what cannot be one.
func Clean(pasted string) (string, error) {
	key := strings.TrimPrefix(strings.Trim(pasted, " \t\r\n\"'\ufeff\u00a0"), "Bearer ")
	if key == "" || len(key) > longestKey || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("that is not an API key, which is one word of plain characters; copy it again")
	}
	return key, nil
}

// Has reports whether a key is stored for account.
func (s Store) Has(account string) bool {
	records, err := s.read()
	return err == nil && records[account] != record{}
}

// Get returns the key for account, or "" if there is none.
func (s Store) Get(account string) (string, error) {
	records, err := s.read()
	if err != nil || !records[account].InKeyring {
		return records[account].Key, err
	}
	key, err := bounded(func() (string, error) { return keyring.Get(service, account) })
	if err != nil {
		return "", fmt.Errorf("cannot read the key for %s from the system keyring (%w); unlock it, or store the key again with `yoke providers key`", account, err)
	}
	return key, nil
}

// Set stores a key, and says where.
func (s Store) Set(account, pasted string) (place string, err error) {
	key, err := Clean(pasted)
	if err != nil {
		return "", err
	}
	records, err := s.read()
	if err != nil {
		return "", err
	}
	records[account], place = record{Key: key}, s.File
	if s.UseKeyring {
		if _, err := bounded(func() (string, error) { return "", keyring.Set(service, account, key) }); err == nil {
			records[account], place = record{InKeyring: true}, "the system keyring"
		}
	}
	return place, s.write(records)
}

// Delete forgets the key for account.
func (s Store) Delete(account string) error {
	records, err := s.read()
	if err != nil {
		return err
	}
	if records[account].InKeyring {
		_, err := bounded(func() (string, error) { return "", keyring.Delete(service, account) })
		if err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return fmt.Errorf("cannot remove the key from the system keyring: %w", err)
		}
	}
	delete(records, account)
	return s.write(records)
}

func (s Store) read() (map[string]record, error) {
	data, err := os.ReadFile(s.File)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]record{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the stored keys: %w", err)
	}
	var records map[string]record
	if json.Unmarshal(data, &records) != nil || records == nil {
		return nil, fmt.Errorf("%s is damaged; delete it, and store the keys again with `yoke providers key`", s.File)
	}
	return records, nil
}

func (s Store) write(records map[string]record) error {
	data, err := json.MarshalIndent(records, "", "  ")
	if err != nil {
		return err
	}
	return paths.WritePrivate(s.File, data)
}

// bounded abandons a keyring call that hangs, since the library cannot cancel one.
func bounded(call func() (string, error)) (string, error) {
	type outcome struct {
		key string
		err error
	}
	done := make(chan outcome, 1)
	go func() {
		key, err := call()
		done <- outcome{key, err}
	}()
	select {
	case got := <-done:
		return got.key, got.err
	case <-time.After(keyringTimeout):
		return "", errors.New("it did not answer")
	}
}
