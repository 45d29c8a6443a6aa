package capture

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const (
	sampleRate = 16_000
	// maxListening keeps the sound within what transcription servers accept.
	maxListening = 10 * time.Minute
)

// recorders write the microphone to standard output as 16-bit mono samples.
func recorders() [][]string {
	rate := fmt.Sprint(sampleRate)
	return [][]string{
		{"rec", "-q", "-t", "raw", "-r", rate, "-c", "1", "-b", "16", "-e", "signed", "-L", "-"},
		{"arecord", "-q", "-t", "raw", "-r", rate, "-c", "1", "-f", "S16_LE"},
	}
}

// Listen records the microphone until stop is closed, and returns a WAV file.
func Listen(ctx context.Context, stop <-chan struct{}) ([]byte, error) {
	for _, recorder := range recorders() {
		if _, err := exec.LookPath(recorder[0]); err == nil {
			return listen(ctx, recorder, stop)
		}
	}
	return nil, errors.New("there is no program to hear the microphone with; install SoX, or alsa-utils on Linux")
}

func listen(ctx context.Context, recorder []string, stop <-chan struct{}) ([]byte, error) {
	listening, finish := context.WithTimeout(ctx, maxListening)
	defer finish()
	go func() {
		select {
		case <-stop:
			finish()
		case <-listening.Done():
		}
	}()
	var samples, complaint bytes.Buffer
	command := exec.CommandContext(listening, recorder[0], recorder[1:]...)
	command.Stdout, command.Stderr, command.WaitDelay = &samples, &complaint, time.Second
	switch err := command.Run(); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && listening.Err() == nil:
		return nil, fmt.Errorf("%s could not hear the microphone (%w): %s", recorder[0], err, strings.TrimSpace(complaint.String()))
	case samples.Len() < 2:
		return nil, errors.New("nothing was heard; check the microphone")
	}
	return wav(samples.Bytes()[:samples.Len()&^1]), nil
}

func wav(samples []byte) []byte {
	const pcm, channels, bytesPerSample = 1, 1, 2
	order := binary.LittleEndian
	file := order.AppendUint32([]byte("RIFF"), uint32(36+len(samples)))
	file = order.AppendUint32(append(file, "WAVEfmt "...), 16)
	file = order.AppendUint16(order.AppendUint16(file, pcm), channels)
	file = order.AppendUint32(order.AppendUint32(file, sampleRate), sampleRate*bytesPerSample)
	file = order.AppendUint16(order.AppendUint16(file, bytesPerSample), 8*bytesPerSample)
	file = order.AppendUint32(append(file, "data"...), uint32(len(samples)))
	return append(file, samples...)
}
