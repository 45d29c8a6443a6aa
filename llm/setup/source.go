package setup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoke/llm/wire"
)

// maxSmallFile bounds a file that is held in memory, such as a tokenizer.
const maxSmallFile = 64 << 20

// file is one part of a model, on disk or on Hugging Face.
type file struct {
	name   string
	size   int64
	digest string // empty until known
	text   string // the content, if it may hold the chat template
	open   func() (io.ReadCloser, error)
}

func isGGUF(name string) bool { return strings.EqualFold(filepath.Ext(name), ".gguf") }

// modelFiles lists the files that Ollama needs from source, with their digests.
func modelFiles(ctx context.Context, source string) ([]file, error) {
	list := localFiles
	if _, err := os.Stat(source); err != nil {
		list = hubFiles
	}
	files, err := list(ctx, source)
	if err != nil {
		return nil, err
	}
	if files, err = needed(files); err != nil {
		return nil, err
	}
	for i := range files {
		if err := files[i].examine(ctx); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func needed(files []file) ([]file, error) {
	if slices.ContainsFunc(files, func(f file) bool { return filepath.Ext(f.name) == ".safetensors" }) {
		return slices.DeleteFunc(files, func(f file) bool {
			return !slices.Contains([]string{".safetensors", ".json", ".model", ".jinja"}, filepath.Ext(f.name))
		}), nil
	}
	files = slices.DeleteFunc(files, func(f file) bool { return !isGGUF(f.name) })
	if len(files) == 0 {
		return nil, errors.New("it has no weights in safetensors or GGUF form")
	}
	// A repository has the same weights at several sizes; this one is the usual choice.
	usual := slices.IndexFunc(files, func(f file) bool { return strings.Contains(strings.ToLower(f.name), "q4_k_m") })
	if usual < 0 && len(files) > 1 {
		return nil, errors.New("it has several GGUF files; give the path of one")
	}
	return []file{files[max(usual, 0)]}, nil
}

// examine reads a file whose digest or text is needed.
func (f *file) examine(ctx context.Context) error {
	if f.digest != "" {
		return nil
	}
	content, err := f.open()
	if err != nil {
		return err
	}
	defer content.Close()
	defer context.AfterFunc(ctx, func() { content.Close() })() // hashing gigabytes takes a while
	var text strings.Builder
	hash := sha256.New()
	into := io.Writer(hash)
	if f.size <= maxSmallFile && (f.name == "tokenizer_config.json" || f.name == "chat_template.jinja") {
		into = io.MultiWriter(hash, &text)
	}
	_, err = io.Copy(into, content)
	f.digest, f.text = fmt.Sprintf("sha256:%x", hash.Sum(nil)), text.String()
	return err
}

func localFiles(_ context.Context, source string) ([]file, error) {
	names := []string{source}
	if entries, err := os.ReadDir(source); err == nil {
		names = nil
		for _, entry := range entries {
			names = append(names, filepath.Join(source, entry.Name()))
		}
	}
	var files []file
	for _, name := range names {
		info, err := os.Stat(name) // through links, as in Hugging Face's cache
		if err != nil {
			return nil, err
		}
		if info.Mode().IsRegular() {
			files = append(files, file{name: info.Name(), size: info.Size(), open: func() (io.ReadCloser, error) { return os.Open(name) }})
		}
	}
	return files, nil
}

func hubFiles(ctx context.Context, source string) ([]file, error) {
	hub := strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	owner, name, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(source, hub+"/"), "/"), "/")
	if owner == "" || name == "" || owner[0] == '.' || strings.ContainsAny(owner+name, `/\:~ ?#`) {
		return nil, errors.New("there is no such folder or file, and a Hugging Face repository is written OWNER/NAME")
	}
	repository := owner + "/" + name
	get := func(path string) (io.ReadCloser, error) {
		response, err := fetch(ctx, hub+path, os.Getenv("HF_TOKEN"))
		if err != nil {
			return nil, err
		}
		return response.Body, nil
	}
	listing, err := get("/api/models/" + repository + "/tree/main")
	if err != nil {
		return nil, fmt.Errorf("there is no such folder, and Hugging Face did not give it (%w); check the name, or set HF_TOKEN for a gated model", err)
	}
	defer listing.Close()
	var entries []struct {
		Type, Path string
		Size       int64
		LFS        struct{ OID string }
	}
	if err := json.NewDecoder(io.LimitReader(listing, maxSmallFile)).Decode(&entries); err != nil {
		return nil, fmt.Errorf("unreadable listing from Hugging Face: %w", err)
	}
	var files []file
	for _, entry := range entries {
		found := file{name: entry.Path, size: entry.Size, open: func() (io.ReadCloser, error) {
			return get("/" + repository + "/resolve/main/" + url.PathEscape(entry.Path))
		}}
		if entry.LFS.OID != "" {
			found.digest = "sha256:" + entry.LFS.OID
		}
		if entry.Type == "file" {
			files = append(files, found)
		}
	}
	return files, nil
}

func fetch(ctx context.Context, address, token string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := wire.DownloadClient().Do(request)
	return response, reason(err)
}

// reason strips the method and address that net/http puts before a cause.
func reason(err error) error {
	if request, ok := err.(*url.Error); ok { //nolint:errorlint // a wrapped one has context worth keeping
		return request.Err
	}
	return err
}
