// Package pdftext reads the text of a PDF, with PDFium in a WebAssembly sandbox
// that sees no file and no network.
package pdftext

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"yoke/internal/paths"
)

// The limits of what is read.
const (
	MaxBytes = 64 << 20
	MaxPages = 2000

	patience    = 2 * time.Minute
	memoryPages = 1 << 30 / 65536
)

// ErrTooLarge refuses a PDF of more than MaxBytes.
var ErrTooLarge = fmt.Errorf("the PDF is over %d MB, which is more than yoke reads", MaxBytes>>20)

type reading struct {
	digest [sha256.Size]byte
	text   string
	err    error
}

// latest spares the work for each further page of one document.
var latest atomic.Pointer[reading]

// File returns the text of the file at path, if that is a PDF.
func File(ctx context.Context, path string) (text string, isPDF bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	head := make([]byte, len("%PDF-"))
	if n, _ := io.ReadFull(file, head); string(head[:n]) != "%PDF-" {
		return "", false, nil
	}
	document, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(head), file), MaxBytes+1))
	if err == nil {
		text, err = Read(ctx, document)
	}
	if err != nil {
		return "", true, fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return text, true, nil
}

// Read returns a PDF's text, with a line before each page that gives its number.
func Read(ctx context.Context, document []byte) (string, error) {
	if len(document) > MaxBytes {
		return "", ErrTooLarge
	}
	digest := sha256.Sum256(document)
	if last := latest.Load(); last != nil && last.digest == digest {
		return last.text, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the PDF took more than %s to read", patience))
	defer cancel()
	finished := make(chan reading, 1)
	go func() { // The first use compiles PDFium, which cannot be interrupted.
		text, err := inSandbox(ctx, document)
		finished <- reading{digest, text, err}
	}()
	select {
	case result := <-finished:
		if result.err == nil {
			latest.Store(&result)
		}
		return result.text, result.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func inSandbox(ctx context.Context, document []byte) (string, error) {
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCloseOnContextDone(true).WithMemoryLimitPages(memoryPages)
	if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(paths.Data(), "cache")); err == nil { // Without one it is only slower.
		defer cache.Close(ctx)
		config = config.WithCompilationCache(cache)
	}
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return "", fmt.Errorf("starting the PDF reader: %w", err)
	}
	defer pool.Close()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return "", fmt.Errorf("starting the PDF reader: %w", err)
	}
	defer reader.Close()
	return textOf(reader, document)
}

func textOf(reader pdfium.Pdfium, document []byte) (string, error) {
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &document})
	if errors.Is(err, pdfiumerrors.ErrPassword) {
		return "", errors.New("the PDF needs a password; save a copy without one")
	} else if err != nil {
		return "", errors.New("the PDF is damaged or incomplete; get it again")
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return "", err
	}
	if count.PageCount > MaxPages {
		return "", fmt.Errorf("the PDF has %d pages, and yoke reads at most %d; give a part of it", count.PageCount, MaxPages)
	}
	var all strings.Builder
	hasText := false
	for i := range count.PageCount {
		page, err := reader.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}})
		if err != nil {
			return "", fmt.Errorf("reading page %d of the PDF: %w", i+1, err)
		}
		// PDFium marks a hyphen at the end of a line with a character of its own.
		text := strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\x02", "-", "\ufffe", "-").Replace(page.Text))
		if hasText = hasText || text != ""; text == "" {
			text = "(It holds no text.)"
		}
		fmt.Fprintf(&all, "## PDF page %d of %d\n%s\n", i+1, count.PageCount, text)
	}
	if !hasText {
		return "", errors.New("the PDF holds pictures and no text, as a scan does; it needs text recognition first")
	}
	return all.String(), nil
}
