package main

import "yoke/agent/gate"

// entry is a name that no table in the program explains.
type entry struct{ name, meaning string }

var variables = []entry{
	{"YOKE_HOME", "one folder for settings, data and profiles, in place of the system's usual ones"},
	{"YOKE_CHROME", "the browser's executable"},
	{"YOKE_CHROME_FLAGS", "more flags for the browser"},
	{"YOKE_AGENT", "`1` gives `--agent` to every verb"},
	{"YOKE_SESSION", "the default of `--session`"},
	{"YOKE_API_KEY", "the key for the provider `openai-compatible`"},
	{"YOKE_TOKEN", "the token that `yoke serve` asks for, in place of a generated one"},
	{"YOKE_PASSPHRASE", "the passphrase for `yoke session export` and `import`"},
	{"YOKE_SCHEDULE, YOKE_OUTCOME, YOKE_RUN", "set by yoke for a schedule's `--notify` command"},
	{"OLLAMA_HOST", "Ollama's address"},
	{"HF_ENDPOINT, HF_TOKEN", "the address and token of Hugging Face, for `yoke models setup`"},
	{"VISUAL, EDITOR", "the editor that the TUI opens"},
}

var exitStatuses = []entry{
	{"0", "done"},
	{"1", "failed"},
	{"2", "wrong usage"},
	{"3", "needs a person"},
}

var risks = map[gate.Effect]string{
	gate.None:     "none",
	gate.Read:     "reads",
	gate.Open:     "loads an address",
	gate.Point:    "moves the pointer",
	gate.Enter:    "changes a field",
	gate.Activate: "may set something off",
	gate.Upload:   "gives files away",
	gate.Close:    "closes a tab",
	gate.Inspect:  "reads a page's internals",
	gate.Script:   "runs code or edits the page",
	gate.PageTool: "calls the page's own tool",
}
