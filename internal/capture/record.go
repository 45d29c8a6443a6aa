package capture

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color/palette"
	"image/gif"
	"image/jpeg"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/image/draw"
)

const (
	frameEvery   = 200 * time.Millisecond
	maxFrames    = 1500 // of those that differ, which bounds the memory used
	maxRecording = time.Hour
	encodeLimit  = 10 * time.Minute
	gifWidth     = 640
)

// frame is a JPEG and how many beats of frameEvery it stays.
type frame struct {
	data  []byte
	beats int
}

// Record films a tab until stop is closed, the tab goes, or a limit is reached.
// It returns an MP4 where ffmpeg is installed, and otherwise an animated GIF.
func (c Camera) Record(ctx context.Context, tab string, stop <-chan struct{}) (video []byte, extension string, err error) {
	frames, err := c.film(ctx, tab, stop)
	if len(frames) == 0 {
		return nil, "", fmt.Errorf("nothing was recorded: %w", err)
	}
	if ffmpeg, err := exec.LookPath("ffmpeg"); err == nil {
		// An ffmpeg that cannot encode must not cost the recording.
		if video, err := encodeMP4(ctx, ffmpeg, frames); err == nil {
			return video, "mp4", nil
		}
	}
	video, err = encodeGIF(frames)
	return video, "gif", err
}

// film returns what it has so far when it fails.
func (c Camera) film(ctx context.Context, tab string, stop <-chan struct{}) (frames []frame, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxRecording)
	defer cancel()
	session, detach, err := c.attach(ctx, tab)
	if err != nil {
		return nil, err
	}
	defer detach()
	ticker := time.NewTicker(frameEvery)
	defer ticker.Stop()
	began, counted := time.Now(), 0
	for stopped := false; len(frames) < maxFrames; {
		shot, cancel := context.WithTimeoutCause(ctx, waitLimit, errSlow)
		data, err := picture(shot, session)
		cancel()
		if err != nil {
			return frames, err
		}
		// A slow picture skips beats, which the frame before it fills.
		if last := len(frames) - 1; last >= 0 {
			due := int(time.Since(began) / frameEvery)
			frames[last].beats += max(due-counted, 0)
			counted = max(due, counted)
		}
		if len(frames) == 0 || !bytes.Equal(frames[len(frames)-1].data, data) {
			frames = append(frames, frame{data, 1})
			counted++
		}
		if stopped {
			break
		}
		select {
		case <-ticker.C:
		case <-stop:
			stopped = true
		}
	}
	return frames, nil
}

func encodeMP4(ctx context.Context, ffmpeg string, frames []frame) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, encodeLimit)
	defer cancel()
	folder, err := os.MkdirTemp("", "yoke-video")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	var parts []io.Reader
	for _, f := range frames {
		for range f.beats {
			parts = append(parts, bytes.NewReader(f.data))
		}
	}
	name := filepath.Join(folder, "video.mp4")
	command := exec.CommandContext(ctx, ffmpeg, "-f", "image2pipe", "-c:v", "mjpeg", "-framerate", fmt.Sprint(int(time.Second/frameEvery)),
		"-i", "-", "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", name)
	command.Stdin = io.MultiReader(parts...)
	if err := command.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(name)
}

func encodeGIF(frames []frame) ([]byte, error) {
	var animation gif.GIF
	var bounds image.Rectangle
	for _, f := range frames {
		decoded, err := jpeg.Decode(bytes.NewReader(f.data))
		if err != nil {
			return nil, err
		}
		if size := decoded.Bounds().Size(); bounds.Empty() {
			bounds = image.Rect(0, 0, gifWidth, max(gifWidth*size.Y/size.X, 1))
		}
		scaled := image.NewRGBA(bounds)
		draw.ApproxBiLinear.Scale(scaled, bounds, decoded, decoded.Bounds(), draw.Src, nil)
		animation.Image = append(animation.Image, webSafe(scaled))
		animation.Delay = append(animation.Delay, min(f.beats*int(frameEvery/(10*time.Millisecond)), math.MaxUint16))
	}
	var out bytes.Buffer
	err := gif.EncodeAll(&out, &animation)
	return out.Bytes(), err
}

// webSafe rounds to the 6x6x6 colour cube by arithmetic, where image/draw would search the palette for each pixel.
func webSafe(from *image.RGBA) *image.Paletted {
	to := image.NewPaletted(from.Rect, palette.WebSafe)
	level := func(value uint8) uint8 { return uint8((int(value) + 25) / 51) }
	for i := range to.Pix {
		pixel := from.Pix[4*i:]
		to.Pix[i] = 36*level(pixel[0]) + 6*level(pixel[1]) + level(pixel[2])
	}
	return to
}
