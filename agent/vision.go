package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // Attached pictures come in these formats.
	"image/jpeg"
	_ "image/png" // As above.
	"math"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/image/draw"

	"yoke/agent/tools"
	"yoke/llm"
)

const (
	// pictureSide and picturePixels bound what a model is shown, to about imageTokens.
	pictureSide   = 2048
	picturePixels = 1024 * 768
	// largestPicture bounds what is decoded, in pixels.
	largestPicture = 100_000_000
)

// vision is what a run has shown its model in pictures.
type vision struct {
	wanted  bool    // text has failed the model
	clicked bool    // it has pressed a point, whose effect text may not show
	scale   float64 // the page's pixels to one of the last screenshot's
}

// screenshot answers the model's own call for one. A model without vision is told what another sees.
func (r *run) screenshot(ctx context.Context, args json.RawMessage) tools.Result {
	seer, err := r.modelFor(llm.Seeing)
	if err == nil && seer == nil && !r.frame.info.Vision {
		err = errors.New("this model cannot see images; use snapshot, find or read")
	}
	if err != nil {
		return tools.Result{Summary: "screenshot", Err: err}
	}
	result := r.session.Call(ctx, "screenshot", args)
	if result.Err != nil {
		return result
	}
	if result.Image, r.vision.scale, result.Err = shrink(result.Image); result.Err != nil || r.frame.info.Vision {
		return result
	}
	description, err := r.describe(ctx, seer, result.Image)
	result.Text, result.Err = result.Text+"\n"+description, err
	return result
}

func (r *run) describe(ctx context.Context, seer llm.Model, picture []byte) (string, error) {
	description, err := r.consult(ctx, seer, llm.Message{
		Role: llm.User, Images: []llm.Image{{MediaType: "image/jpeg", Data: picture}},
		Text: "Describe this picture, with any text and numbered marks in it, for someone who cannot see it and has this task: " + r.memory.Task,
	})
	return "Another model describes the picture: " + clipTokens(description, r.frame.view()), err
}

// showPicture adds a screenshot with the refs marked, when the page's text is not enough.
func (r *run) showPicture(ctx context.Context) {
	last := r.memory.Turns[len(r.memory.Turns)-1]
	drawn := strings.Contains(last.Text, "] canvas") && r.memory.firstTime("canvas "+r.page.URL)
	wanted := r.vision.wanted || drawn || r.vision.clicked
	r.vision.wanted, r.vision.clicked = false, false
	if !wanted || !r.frame.info.Vision || len(last.Images) > 0 || r.control.pending() != nil {
		return
	}
	result := r.screenshot(ctx, json.RawMessage(`{"marks":true}`))
	if result.Err != nil {
		r.journal.notice("No screenshot could be taken: %v", result.Err)
		return
	}
	turn := r.memory.tell("(A screenshot is attached, with the refs marked. click_at takes a point in it.)")
	turn.Images = append(turn.Images, llm.Image{MediaType: "image/jpeg", Data: result.Image})
	r.journal.notice("Showed the model a screenshot.")
}

// shrink returns a picture as a JPEG of a size that a model takes, and by how much it shrank.
func shrink(encoded []byte) (_ []byte, scale float64, err error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(encoded))
	if err != nil {
		return nil, 0, err
	}
	if size.Width*size.Height > largestPicture {
		return nil, 0, fmt.Errorf("the picture has over %d million pixels", largestPicture/1_000_000)
	}
	scale = max(1, math.Sqrt(float64(size.Width*size.Height)/picturePixels), float64(max(size.Width, size.Height))/pictureSide)
	if scale == 1 && format == "jpeg" {
		return encoded, scale, nil
	}
	whole, _, err := image.Decode(bytes.NewReader(encoded))
	if err != nil {
		return nil, 0, err
	}
	small := image.NewRGBA(image.Rect(0, 0, max(1, int(float64(size.Width)/scale)), max(1, int(float64(size.Height)/scale))))
	draw.Draw(small, small.Bounds(), image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(small, small.Bounds(), whole, whole.Bounds(), draw.Over, nil)
	var out bytes.Buffer
	err = jpeg.Encode(&out, small, &jpeg.Options{Quality: 80})
	return out.Bytes(), scale, err
}

// scalePoint turns a point in a screenshot into one in the page.
func scalePoint(args json.RawMessage, scale float64) json.RawMessage {
	var fields map[string]any
	if json.Unmarshal(args, &fields) != nil {
		return args
	}
	for _, axis := range []string{"x", "y"} {
		if value := gjson.GetBytes(args, axis); value.Type == gjson.Number {
			fields[axis] = value.Float() * scale
		}
	}
	scaled, _ := json.Marshal(fields) //nolint:errchkjson // It came from JSON.
	return scaled
}
