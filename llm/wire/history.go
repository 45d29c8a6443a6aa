package wire

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"yoke/llm"
)

// callIDLength is the one length that every provider takes; Mistral takes no other.
const callIDLength = 9

// refusedPayloads are those that a server will no longer take back. They stay
// refused, so that the prompt is the same from then on and its cache holds.
type refusedPayloads struct{ digests sync.Map }

// add takes in the payloads of messages, and reports whether any was new.
func (r *refusedPayloads) add(messages []llm.Message) (added bool) {
	for _, message := range messages {
		if data := Replay(message); data != nil {
			_, known := r.digests.LoadOrStore(sha256.Sum256(data), true)
			added = added || !known
		}
	}
	return added
}

func (r *refusedPayloads) has(payload *llm.Payload) bool {
	_, known := r.digests.Load(sha256.Sum256(payload.Data))
	return known
}

// portable returns a conversation that the model at origin will accept,
// whichever models wrote it.
func portable(messages []llm.Message, origin string, refused *refusedPayloads, vision bool) []llm.Message {
	messages = slices.Clone(messages)
	renamed := map[string]string{}
	for i := range messages {
		message := &messages[i]
		foreign := message.Payload != nil && (message.Payload.Origin != origin || refused.has(message.Payload))
		if foreign {
			message.Payload, message.Thinking = nil, ""
		}
		message.Calls = slices.Clone(message.Calls)
		for j := range message.Calls {
			call := &message.Calls[j]
			if !gjson.Valid(call.Arguments) || !gjson.Parse(call.Arguments).IsObject() {
				call.Arguments = "{}" // servers parse past calls, and refuse broken ones
			}
			delete(renamed, call.ID)
			if foreign {
				id := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i, j, call.ID)))[:callIDLength]
				renamed[call.ID], call.ID = id, id
			}
		}
		if id, ok := renamed[message.CallID]; ok && message.Role == llm.ToolResult {
			message.CallID = id
		}
		if !vision && len(message.Images) > 0 {
			message.Images = nil
			message.Text += "\n(An image is left out here: this model cannot see images.)"
		}
		if len(message.Calls)+len(message.Images) == 0 && strings.TrimSpace(message.Text) == "" {
			message.Text = "(empty)" // several providers refuse a turn with no content
		}
	}
	return messages
}

// ImagesAfterResults moves the images of tool results into a user message, for
// protocols whose results hold text alone. It follows the turn's last result,
// since nothing may come between them.
func ImagesAfterResults(messages []llm.Message) []llm.Message {
	var moved []llm.Message
	var images []llm.Image
	for i, message := range messages {
		if message.Role == llm.ToolResult {
			images = append(images, message.Images...)
			message.Images = nil
		}
		moved = append(moved, message)
		if len(images) > 0 && (i+1 == len(messages) || messages[i+1].Role != llm.ToolResult) {
			moved = append(moved, llm.Message{Role: llm.User, Text: "The image that the tool returned:", Images: images})
			images = nil
		}
	}
	return moved
}

// identified gives each call an id of its own, and arguments.
func identified(calls []llm.Call) []llm.Call {
	seen := map[string]bool{"": true}
	for i := range calls {
		call := &calls[i]
		if seen[call.ID] {
			call.ID = rand.Text()[:callIDLength]
		}
		seen[call.ID] = true
		if strings.TrimSpace(call.Arguments) == "" {
			call.Arguments = "{}"
		}
	}
	return calls
}
