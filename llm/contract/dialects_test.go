package contract

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/tidwall/gjson"

	"yoke/llm/anthropic"
	"yoke/llm/gemini"
	"yoke/llm/ollama"
	"yoke/llm/openai"
	"yoke/llm/wire"
)

// dialect is the server's side of a protocol. Its sample reply thinks "Let me
// see", says "On it", and calls click and type, for 100 tokens in (60 of them
// cached) and 20 out.
type dialect struct {
	name        string
	adapter     func(wire.Endpoint) (wire.Adapter, error)
	base, route string
	keyHeader   string
	contentType string
	frame       func(event string) string
	// lookups are the other routes. They list the model m, which sees, thinks and holds 12,000 tokens.
	lookups map[string]string

	sample   []string
	midCall  int      // how many of sample's events stop in the middle of the calls
	atLimit  []string // what follows them when the length limit is reached
	empty    []string
	failure  string // an error event, with %q for its message
	replayed string // a path in the next request, and what it must hold
	replay   string

	closesObjects bool // a reply's schema must forbid other properties

	// Paths in a request. cache is empty where the server caches unasked.
	system, schema, image, call, result, limit, format, cache string

	think, thinkOn, thinkOff string // a path in a request, and what it holds for each choice
}

func dialects() []dialect {
	azure := responsesDialect()
	azure.name, azure.base, azure.route, azure.keyHeader = "azure", "/openai/v1", "/openai/v1/responses", "Api-Key"
	azure.adapter = func(e wire.Endpoint) (wire.Adapter, error) { return openai.NewAzure(e), nil }

	bedrock := anthropicDialect()
	bedrock.name, bedrock.route, bedrock.keyHeader = "bedrock", "/model/m/invoke-with-response-stream", "Authorization"
	bedrock.contentType, bedrock.frame = "application/vnd.amazon.eventstream", awsFrame
	bedrock.lookups, bedrock.thinkOff = nil, `[{"effort":"low"}]`
	bedrock.adapter = func(e wire.Endpoint) (wire.Adapter, error) { return anthropic.NewBedrock(e), nil }

	return []dialect{ollamaDialect(), chatDialect(), responsesDialect(), azure, anthropicDialect(), bedrock, geminiDialect()}
}

func dataFrame(event string) string { return "data: " + event + "\n\n" }

func namedFrame(event string) string {
	return "event: " + gjson.Get(event, "type").Str + "\n" + dataFrame(event)
}

func awsFrame(event string) string {
	var message eventstream.Message
	if report := gjson.Get(event, "error"); report.Exists() {
		message.Headers.Set(":message-type", eventstream.StringValue("exception"))
		message.Headers.Set(":exception-type", eventstream.StringValue("validationException"))
		message.Payload = []byte(report.Raw)
	} else {
		message.Headers.Set(":message-type", eventstream.StringValue("event"))
		message.Headers.Set(":event-type", eventstream.StringValue("chunk"))
		message.Payload, _ = json.Marshal(map[string]string{"bytes": base64.StdEncoding.EncodeToString([]byte(event))})
	}
	var frame bytes.Buffer
	_ = eventstream.NewEncoder().Encode(&frame, message)
	return frame.String()
}

func ollamaDialect() dialect {
	return dialect{
		name: "ollama", route: "/api/chat", keyHeader: "Authorization", contentType: "application/x-ndjson",
		adapter: func(e wire.Endpoint) (wire.Adapter, error) { return ollama.New(e) },
		frame:   func(event string) string { return event + "\n" },
		sample: []string{
			`{"message":{"role":"assistant","thinking":"Let me "}}`,
			`{"message":{"role":"assistant","thinking":"see"}}`,
			`{"message":{"role":"assistant","content":"On "}}`,
			`{"message":{"role":"assistant","content":"it"}}`,
			`{"message":{"role":"assistant","tool_calls":[{"function":{"name":"click","arguments":{"ref":7}}}]}}`,
			`{"message":{"role":"assistant","tool_calls":[{"function":{"name":"type","arguments":{"text":"é"}}}]}}`,
			`{"done":true,"done_reason":"stop","prompt_eval_count":100,"prompt_eval_cached_count":60,"eval_count":20}`,
		},
		midCall:  5,
		atLimit:  []string{`{"done":true,"done_reason":"length"}`},
		empty:    []string{`{"message":{"role":"assistant","content":""},"done":true,"done_reason":"stop"}`},
		failure:  `{"error":%q}`,
		replayed: "messages.2.thinking", replay: `"Let me see"`,
		system: "messages.0.content", schema: "tools.0.function.parameters", image: "messages.4.images.0",
		call: "messages.2.tool_calls.1.function.name", result: "messages.4.content",
		limit: "options.num_predict", format: "format", cache: "keep_alive",
		think: "think", thinkOn: "true", thinkOff: "false",
		lookups: map[string]string{
			"/api/tags": `{"models":[{"name":"m"},{"name":"e","capabilities":["embedding"]}]}`,
			"/api/show": `{"capabilities":["completion","tools","vision","thinking"],"parameters":"stop   \"x\"\nnum_ctx    12000",
				"model_info":{"general.architecture":"a","a.context_length":131072}}`,
		},
	}
}

const openAIListing = `{"data":[{"id":"text-embedding-3"},
	{"id":"m","context_length":12000,"architecture":{"input_modalities":["image"]},"supported_parameters":["tools","reasoning"]}]}`

func chatDialect() dialect {
	delta := func(fields string) string {
		return `{"id":"c","error":null,"choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}]}`
	}
	end := func(reason string) string {
		return `{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
	}
	return dialect{
		name: "chat", base: "/v1", route: "/v1/chat/completions", keyHeader: "Authorization", contentType: "text/event-stream",
		adapter: func(e wire.Endpoint) (wire.Adapter, error) { return openai.NewChat(e), nil },
		frame:   func(event string) string { return ": keep-alive\n\n" + dataFrame(event) },
		sample: []string{
			delta(`"role":"assistant","content":null,"reasoning_content":"Let me "`),
			delta(`"reasoning_content":"see"`),
			delta(`"content":"On "`),
			delta(`"content":"it"`),
			delta(`"tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":"click","arguments":"{\"re"}}]`),
			delta(`"tool_calls":[{"index":0,"function":{"arguments":"f\":7}"}}]`),
			delta(`"tool_calls":[{"index":1,"id":"call_2","type":"function","function":{"name":"type","arguments":"{\"text\":\"é\"}"}}]`),
			end("tool_calls"),
			`{"id":"c","choices":[],"usage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120,"prompt_tokens_details":{"cached_tokens":60}}}`,
			"[DONE]",
		},
		midCall:  5,
		atLimit:  []string{end("length"), "[DONE]"},
		empty:    []string{delta(`"content":""`), end("stop"), "[DONE]"},
		failure:  `{"error":{"code":400,"message":%q},"choices":[{"index":0,"delta":{},"finish_reason":"error"}]}`,
		replayed: "messages.2.reasoning_content", replay: `"Let me see"`,
		system: "messages.0.content", schema: "tools.0.function.parameters", image: "messages.5.content.1.image_url.url",
		call: "messages.2.tool_calls.1.function.name", result: "messages.4.content",
		limit: "max_tokens", format: "response_format.json_schema.schema",
		think: "chat_template_kwargs.enable_thinking", thinkOn: "true", thinkOff: "false",
		lookups: map[string]string{"/models": openAIListing},
	}
}

func responsesDialect() dialect {
	const reasoning = `{"id":"rs_1","type":"reasoning","summary":[{"type":"summary_text","text":"Let me see"}],"encrypted_content":"c2VhbGVk"}`
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	return dialect{
		name: "responses", base: "/v1", route: "/v1/responses", keyHeader: "Authorization", contentType: "text/event-stream",
		adapter: func(e wire.Endpoint) (wire.Adapter, error) { return openai.NewResponses(e), nil },
		frame:   namedFrame,
		sample: []string{
			`{"type":"response.created","response":{"id":"r","status":"in_progress","error":null}}`,
			`{"type":"response.reasoning_summary_text.delta","delta":"Let me "}`,
			`{"type":"response.reasoning_summary_text.delta","delta":"see"}`,
			done(reasoning),
			`{"type":"response.output_text.delta","delta":"On "}`,
			`{"type":"response.output_text.delta","delta":"it"}`,
			done(`{"id":"msg_1","type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":"On it","annotations":[]}]}`),
			`{"type":"response.function_call_arguments.delta","delta":"{\"ref\":7}"}`,
			done(`{"id":"fc_1","type":"function_call","call_id":"call_1","name":"click","arguments":"{\"ref\":7}"}`),
			done(`{"id":"fc_2","type":"function_call","call_id":"call_2","name":"type","arguments":"{\"text\":\"é\"}"}`),
			`{"type":"response.completed","response":{"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60},"output_tokens":20}}}`,
		},
		midCall:  9,
		atLimit:  []string{`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`},
		empty:    []string{`{"type":"response.completed","response":{"output":[]}}`},
		failure:  `{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":%q}}}`,
		replayed: "input.1", replay: reasoning,
		system: "instructions", schema: "tools.0.parameters", image: "input.7.content.1.image_url",
		call: "input.4.name", result: "input.6.output",
		limit: "max_output_tokens", format: "text.format.schema", cache: "prompt_cache_key",
		think: "reasoning", thinkOn: `{"effort":"medium","summary":"auto"}`, thinkOff: `{"effort":"low"}`,
		lookups: map[string]string{"/models": openAIListing},
	}
}

func anthropicDialect() dialect {
	const opening = `{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","content":[],"usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":1}}}`
	start := func(i int, block string) string {
		return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block)
	}
	delta := func(i int, kind, field, value string) string {
		return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%q:%q}}`, i, kind, field, value)
	}
	stop := func(i int) string { return fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i) }
	end := func(reason string) string {
		return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":20}}`
	}
	const closing = `{"type":"message_stop"}`
	return dialect{
		name: "anthropic", route: "/v1/messages", keyHeader: "X-Api-Key", contentType: "text/event-stream",
		adapter: func(e wire.Endpoint) (wire.Adapter, error) { return anthropic.New(e), nil },
		frame:   namedFrame,
		sample: []string{
			opening, `{"type":"ping"}`,
			start(0, `{"type":"thinking","thinking":"","signature":""}`),
			delta(0, "thinking", "thinking", "Let me "), delta(0, "thinking", "thinking", "see"), delta(0, "signature", "signature", "c2ln"), stop(0),
			start(1, `{"type":"text","text":""}`), delta(1, "text", "text", "On "), delta(1, "text", "text", "it"), stop(1),
			start(2, `{"type":"tool_use","id":"toolu_1","name":"click","input":{}}`),
			delta(2, "input_json", "partial_json", `{"re`), delta(2, "input_json", "partial_json", `f":7}`), stop(2),
			start(3, `{"type":"tool_use","id":"toolu_2","name":"type","input":{}}`), delta(3, "input_json", "partial_json", `{"text":"é"}`), stop(3),
			end("tool_use"), closing,
		},
		midCall:  13,
		atLimit:  []string{stop(2), end("max_tokens"), closing},
		empty:    []string{opening, end("end_turn"), closing},
		failure:  `{"type":"error","error":{"type":"invalid_request_error","message":%q}}`,
		replayed: "messages.1.content.0", replay: `{"type":"thinking","thinking":"Let me see","signature":"c2ln"}`,
		system: "system.0.text", schema: "tools.0.input_schema", image: "messages.2.content.1.content.1.source.data",
		call: "messages.1.content.3.name", result: "messages.2.content.1.content.0.text",
		limit: "max_tokens", format: "output_config.format.schema", cache: "messages.2.content.1.cache_control",
		closesObjects: true,
		think:         "[thinking,output_config]", thinkOn: `[{"type":"adaptive","display":"summarized"}]`, thinkOff: `[{"type":"disabled"}]`,
		lookups: map[string]string{
			"/v1/models": `{"data":[{"id":"m"}],"has_more":false}`,
			"/v1/models/m": `{"id":"m","max_input_tokens":12000,"capabilities":{"image_input":{"supported":true},
				"thinking":{"supported":true,"types":{"adaptive":{"supported":true},"disabled":{"supported":true},"enabled":{"supported":false}}}}}`,
		},
	}
}

func geminiDialect() dialect {
	const signed = `{"functionCall":{"args":{"ref":7},"name":"click"},"thoughtSignature":"c2ln"}`
	parts := func(list ...string) string {
		return `{"candidates":[{"content":{"role":"model","parts":[` + strings.Join(list, ",") + `]}}]}`
	}
	end := func(reason string) string {
		return `{"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"finishReason":"` + reason +
			`"}],"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":15,"thoughtsTokenCount":5}}`
	}
	return dialect{
		name: "gemini", route: "/v1beta/models/m:streamGenerateContent", keyHeader: "X-Goog-Api-Key", contentType: "text/event-stream",
		adapter: func(e wire.Endpoint) (wire.Adapter, error) { return gemini.New(e) },
		frame:   dataFrame,
		sample: []string{
			parts(`{"text":"Let me ","thought":true}`), parts(`{"text":"see","thought":true}`),
			parts(`{"text":"On "}`), parts(`{"text":"it"}`),
			parts(signed), parts(`{"functionCall":{"name":"type","args":{"text":"é"}}}`), end("STOP"),
		},
		midCall:  5,
		atLimit:  []string{end("MAX_TOKENS")},
		empty:    []string{end("STOP")},
		failure:  `{"error":{"code":400,"status":"INVALID_ARGUMENT","message":%q}}`,
		replayed: "contents.1.parts.4", replay: signed,
		system: "systemInstruction.parts.0.text", schema: "tools.0.functionDeclarations.0.parametersJsonSchema", image: "contents.3.parts.1.inlineData.data",
		call: "contents.1.parts.5.functionCall.name", result: "contents.2.parts.1.functionResponse.response.output",
		limit: "generationConfig.maxOutputTokens", format: "generationConfig.responseJsonSchema",
		think: "generationConfig.thinkingConfig", thinkOn: `{"includeThoughts":true}`, thinkOff: `{"thinkingLevel":"LOW"}`,
		lookups: map[string]string{
			"/v1beta/models":   `{"models":[{"name":"models/m","supportedGenerationMethods":["generateContent"]},{"name":"models/e","supportedGenerationMethods":["embedContent"]}]}`,
			"/v1beta/models/m": `{"name":"models/gemini-m","inputTokenLimit":12000,"thinking":true}`,
		},
	}
}
