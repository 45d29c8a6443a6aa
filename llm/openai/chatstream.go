package openai

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// tail keeps the last bytes of a stream, since the SDK does not say whether it
// ended with [DONE] or was cut.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 32
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(p), nil
}

func (t *tail) watch(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(request)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, t), response.Body}
	}
	return response, err
}

func (t *tail) isDone() bool {
	lastLine := bytes.TrimSpace(*t)
	lastLine = lastLine[bytes.LastIndexByte(lastLine, '\n')+1:]
	return string(bytes.ReplaceAll(lastLine, []byte(" "), nil)) == "data:[DONE]"
}

// wholeAsStream turns the reply of a server that cannot stream, such as GPT4All,
// into a stream of one chunk.
func wholeAsStream(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(request)
	if err != nil || !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err != nil {
		return nil, err
	}
	if gjson.ValidBytes(body) {
		if message := gjson.GetBytes(body, "choices.0.message"); message.Exists() {
			body, _ = sjson.SetRawBytes(body, "choices.0.delta", []byte(message.Raw)) // the path is fixed and valid
		}
		body = []byte("data: " + gjson.GetBytes(body, "@ugly").Raw + "\n\ndata: [DONE]\n\n")
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}
