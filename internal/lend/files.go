package lend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/paths"
	"yoke/internal/port"
)

// Writable returns the whole path of a picture or a PDF that a gated client may
// write: in the working, downloads or temporary folder, and nowhere hidden.
func (c *Client) Writable(file string) (string, error) {
	if file == "-" {
		return file, nil
	}
	file, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	if !slices.Contains([]string{".png", ".jpg", ".jpeg", ".pdf"}, strings.ToLower(filepath.Ext(file))) {
		return "", Usagef("the file's name must end in .png, .jpg or .pdf")
	}
	file = resolved(file)
	inside := func(folder string) bool {
		rest, err := filepath.Rel(resolved(folder), file)
		return folder != "" && err == nil && !strings.Contains("/"+filepath.ToSlash(rest), "/.")
	}
	allowed := append([]string{os.TempDir()}, c.options.Gate.UploadFolders...)
	if !slices.ContainsFunc(allowed, inside) || slices.ContainsFunc(c.options.Gate.OwnFolders, inside) {
		return "", &gate.Refusal{
			Reason:  file + " is not in the working, downloads or temporary folder, or is hidden or yoke's own",
			Instead: "Give a path in one of those.",
		}
	}
	return file, nil
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// Save writes a result's picture or PDF, and returns its whole path. With no
// file it takes a name like usual that no other file has.
func Save(result tools.Result, file, usual string) (string, error) {
	content := slices.Concat(result.Image, result.PDF)
	if result.Image != nil && strings.EqualFold(filepath.Ext(cmp.Or(file, usual)), ".png") {
		picture, err := jpeg.Decode(bytes.NewReader(content))
		var converted bytes.Buffer
		if err == nil {
			err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&converted, picture)
		}
		if content = converted.Bytes(); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(filepath.Dir(cmp.Or(file, usual)), 0o700); err != nil {
		return "", err
	}
	if file != "" {
		path, err := filepath.Abs(file)
		return path, cmp.Or(paths.Replace(file, content), err)
	}
	out, err := createUnused(usual)
	if err != nil {
		return "", err
	}
	_, err = out.Write(content)
	if err = cmp.Or(err, out.Close()); err != nil {
		_ = os.Remove(out.Name()) // The first error is the one worth reporting.
		return "", err
	}
	return filepath.Abs(out.Name())
}

func createUnused(usual string) (*os.File, error) {
	extension := filepath.Ext(usual)
	for n, name := 2, usual; ; n++ {
		out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return out, err
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(usual, extension), n, extension)
	}
}

// Show brings the current tab to the front, and says what came of it.
func (c *Client) Show(ctx context.Context, at Place) (string, error) {
	s, err := c.seatFor(at, "")
	if err != nil {
		return "", err
	}
	conn, err := s.Conn(ctx)
	if err != nil {
		return "", err
	}
	status, err := port.Call(ctx, conn.Browser(), port.GetStatus, cdp.Empty{})
	if err = cmp.Or(err, s.Raise(ctx)); err != nil {
		return "", err
	}
	if status.Headless {
		return "The browser has no window. To get one, `yoke quit` and start it again where there is a display.", nil
	}
	return "The tab is in front.", nil
}
