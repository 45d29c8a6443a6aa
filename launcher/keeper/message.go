package keeper

import (
	"log"
	"unsafe"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"
)

// Protocol error codes.
const (
	codeInvalidRequest = -32600
	codeNoSession      = -32001
	codeFailed         = -32000
)

// args are the members of a JSON object that the keeper sends.
type args map[string]any

// message is a protocol message with its top level located but not decoded.
// Its strings share raw's memory, so raw must never be changed.
type message struct {
	raw     []byte
	id      int64
	method  string
	session string
	params  gjson.Result
	result  gjson.Result
	failure gjson.Result
}

// peek finds a message's members in one pass, copying nothing: payloads can be
// many megabytes, and the keeper needs only to know where they go.
func peek(raw []byte) message {
	msg := message{raw: raw}
	gjson.Parse(unsafe.String(unsafe.SliceData(raw), len(raw))).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			msg.id = value.Int()
		case "method":
			msg.method = value.Str
		case "sessionId":
			msg.session = value.Str
		case "params":
			msg.params = value
		case "result":
			msg.result = value
		case "error":
			msg.failure = value
		}
		return true
	})
	return msg
}

// param returns the text at a path in the message's parameters.
func (m message) param(path string) string { return m.params.Get(path).String() }

// encode writes a message of the keeper's own, addressed to a session if one is named.
func encode(session string, members args) []byte {
	if session != "" {
		members["sessionId"] = session
	}
	raw, err := jsonv2.Marshal(members, chromedp.DefaultMarshalOptions)
	if err != nil {
		log.Printf("keeper: encoding a message: %v", err)
		return encodeError(session, members["id"], codeFailed, "the keeper could not encode its answer")
	}
	return raw
}

func encodeError(session string, id any, code int, text string) []byte {
	return encode(session, args{"id": id, "error": args{"code": code, "message": text}})
}
