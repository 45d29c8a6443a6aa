package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"yoke/internal/pdftext"
	"yoke/internal/safetext"
	"yoke/internal/textfile"
	"yoke/internal/tokens"
	"yoke/llm"
)

const largestPictureFile = 32 << 20

// mentionedFiles returns the files that text names as @FILE, and the names that look like a file's and are none.
func mentionedFiles(text string) (paths, missing []string) {
	for i, char := range text {
		if char != '@' || i > 0 && !unicode.IsSpace(rune(text[i-1])) && text[i-1] != '(' {
			continue
		}
		name := mentionAt(text[i+1:])
		path := name
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			home, _ := os.UserHomeDir() // Without a home, no such file is found below.
			path = filepath.Join(home, rest)
		}
		path, _ = filepath.Abs(path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		} else if strings.ContainsAny(name, `./\`) {
			missing = append(missing, name)
		}
	}
	return slices.Compact(paths), missing
}

// mentionAt reads a name that is quoted, or that runs to the first space without a backslash.
func mentionAt(text string) string {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		name, _, _ := strings.Cut(text[1:], text[:1])
		return name
	}
	const escapedSpace = "\x00"
	name := strings.ReplaceAll(text, `\ `, escapedSpace)
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name = name[:end]
	}
	return strings.TrimRight(strings.ReplaceAll(name, escapedSpace, " "), ".,;:!?)")
}

// attach shows the model the files that a message of the person's names.
func (r *run) attach(ctx context.Context, text string) error {
	if r.options.Gate.Outside {
		return nil
	}
	paths, missing := mentionedFiles(text)
	for _, name := range missing {
		r.journal.warn("There is no file %s, so @%s is passed on as words.", name, name)
	}
	for _, path := range paths {
		if err := r.gate.RevealFile(path); err != nil {
			return fmt.Errorf("%s cannot be attached: %w", path, err)
		}
		if err := r.showFile(ctx, path, 2*r.frame.share()/len(paths)); err != nil {
			return err
		}
		if !slices.Contains(r.memory.Files, path) {
			r.memory.Files = append(r.memory.Files, path)
		}
	}
	return nil
}

func (r *run) showFile(ctx context.Context, path string, room int) error {
	heading := "\nAttached file " + safetext.Defuse(path)
	text, isText, err := readText(ctx, path)
	switch {
	case err != nil:
		return err
	case !isText:
		return r.showBinary(ctx, path, heading)
	}
	head, rest := tokens.Split(safetext.Defuse(text), room)
	if rest != "" {
		head += fmt.Sprintf("\n(This is only its start. To read it all, call attachments with name %q.)", filepath.Base(path))
	}
	r.memory.tell(heading + ":\n" + head + "\n(End of the file.)")
	return nil
}

func (r *run) showBinary(ctx context.Context, path, heading string) error {
	var picture []byte
	if info, err := os.Stat(path); err == nil && info.Size() <= largestPictureFile {
		raw, _ := os.ReadFile(path) // What cannot be read or decoded is no picture.
		picture, _, _ = shrink(raw)
	}
	seer, err := r.modelFor(llm.Seeing)
	switch {
	case err != nil:
		return err
	case picture != nil && r.frame.info.Vision:
		turn := r.memory.tell(heading + ", a picture.")
		turn.Images = append(turn.Images, llm.Image{MediaType: "image/jpeg", Data: picture})
	case picture != nil && seer != nil:
		description, err := r.describe(ctx, seer, picture)
		r.memory.tell(heading + ". " + safetext.Defuse(description))
		return err
	default:
		r.journal.warn("%s cannot read %s, but can upload it.", r.frame.info.Model, filepath.Base(path))
		r.memory.tell(heading + ". You cannot read it, but you can upload it.")
	}
	return nil
}

// readFile returns the text of an attached or downloaded file, or without a name lists them.
func (r *run) readFile(ctx context.Context, name string) (string, error) {
	files := r.memory.Files
	if len(files) == 0 {
		return "", errors.New("no file has been attached or downloaded")
	}
	if name == "" && len(files) > 1 {
		return strings.Join(files, "\n"), nil
	}
	for _, path := range slices.Backward(files) {
		if name != "" && name != path && !strings.EqualFold(filepath.Base(name), filepath.Base(path)) {
			continue
		}
		if err := r.gate.RevealFile(path); err != nil {
			return "", err
		}
		text, isText, err := readText(ctx, path)
		if err == nil && !isText {
			err = fmt.Errorf("%s is neither text nor a PDF, so it can only be uploaded", path)
		}
		return text, err
	}
	return "", fmt.Errorf("there is no such file; the files are %s", strings.Join(files, ", "))
}

func readText(ctx context.Context, path string) (text string, isText bool, err error) {
	if text, isPDF, err := pdftext.File(ctx, path); isPDF || err != nil {
		return text, isPDF, err
	}
	return textfile.Read(path)
}
