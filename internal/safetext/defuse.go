package safetext

import "strings"

// longestToken bounds the search for a token's closing bracket.
const longestToken = 64

// Defuse changes the opening bracket of anything that a model server could
// read as a chat-template token, such as <|im_start|> or [INST], to a
// look-alike. Text without one is returned as it is, without copying.
func Defuse(s string) string {
	var out strings.Builder
	copied := 0
	for i := range len(s) {
		var lookalike string
		switch {
		case s[i] == '<' && isAngleToken(ahead(s, i)):
			lookalike = "‹"
		case s[i] == '[' && isSquareToken(ahead(s, i)):
			lookalike = "⟦"
		default:
			continue
		}
		out.WriteString(s[copied:i])
		out.WriteString(lookalike)
		copied = i + 1
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

func ahead(s string, bracket int) string {
	return s[bracket+1 : min(len(s), bracket+1+longestToken)]
}

func isAngleToken(rest string) bool {
	if strings.HasPrefix(rest, "|") || strings.HasPrefix(rest, "｜") {
		return true
	}
	name, _, closed := strings.Cut(strings.TrimPrefix(rest, "/"), ">")
	if strings.HasPrefix(name, "function=") || strings.HasPrefix(name, "parameter=") {
		return true
	}
	if !closed || strings.ContainsAny(name, " \n<") {
		return false
	}
	switch name {
	case "s", "bos", "eos", "sop", "eop", "pad", "unk", "SYS", "think", "tools", "function", "parameter", "TOOLCALL":
		return true
	}
	// No HTML element has an underscore in its name; most special tokens do.
	return strings.HasSuffix(name, "|") || strings.HasPrefix(name, "seed:") ||
		strings.Contains(name, "_") && !strings.ContainsAny(name, "@/.=")
}

func isSquareToken(rest string) bool {
	if rest == "" || rest[0] <= '9' && rest[0] != '/' { // Most brackets in a view hold a ref.
		return false
	}
	name, _, closed := strings.Cut(strings.TrimPrefix(rest, "/"), "]")
	switch name {
	case "INST", "SYSTEM_PROMPT", "AVAILABLE_TOOLS", "TOOL_CALLS", "TOOL_RESULTS", "TOOL_CONTENT",
		"ARGS", "CALL_ID", "THINK", "IMG", "gMASK", "sMASK":
		return closed
	}
	return false
}
