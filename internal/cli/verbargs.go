package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"yoke/agent/tools"
	"yoke/internal/safetext"
)

// largestInput bounds the text that a verb reads from standard input.
const largestInput = 4 << 20

// split divides a tool's arguments into those written as words, in order, and as flags.
func (v verb) split(tool *tools.Tool) (words, options []tools.Argument) {
	for _, argument := range tool.Arguments() {
		_, given := v.given[argument.Name]
		switch {
		case slices.Contains(v.words, argument.Name) || v.words == nil && argument.Required:
			argument.Required = argument.Required && !given
			words = append(words, argument)
		case !given && argument.Name != "tab" && (v.given == nil || v.name == tool.Name):
			options = append(options, argument)
		}
	}
	return words, options
}

func (v verb) describe(words []tools.Argument) string {
	var usage []string
	for _, word := range words {
		text := strings.ToUpper(word.Name)
		if len(word.Enum) > 0 {
			text = strings.Join(word.Enum, "|")
		}
		if word.Type == "array" {
			text += "..."
		}
		if !word.Required || v.fromInput(word) {
			text = "[" + text + "]"
		}
		usage = append(usage, text)
	}
	if v.saves != "" {
		usage = append(usage, "[FILE]")
	}
	return strings.Join(usage, " ")
}

// fromInput reports whether a word may come from standard input, where other accounts and the shell's history cannot see it.
func (v verb) fromInput(word tools.Argument) bool {
	return word.Name == "code" || word.Name == "text" && (v.tool == "type" || v.tool == "paste")
}

func addOption(cmd *cobra.Command, option tools.Argument) {
	name, help := dashed(option.Name), option.Help
	switch {
	case len(option.Enum) > 0:
		help = strings.TrimSpace(help + " " + strings.Join(option.Enum, ", "))
	case option.Type == "array" || option.Type == "object":
		help = strings.TrimSuffix("as `JSON`; "+help, "; ")
	case help == "":
		help = optionHelp(option.Name)
	}
	if option.Type == "boolean" {
		cmd.Flags().Bool(name, false, help)
		return
	}
	cmd.Flags().String(name, "", help)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(option.Enum, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

// optionHelp explains the arguments that a model needs no words for.
func optionHelp(name string) string {
	return map[string]string{
		"public": "without cookies, in a tab that closes when the command ends", "full": "the whole page", "page": "page `N` of a long reply",
		"links": "with the links' addresses", "marks": "with each control's ref", "submit": "then press Enter",
		"gone": "until the text has gone", "seconds": "give up after `N` seconds", "filter": "only what holds this `TEXT`",
		"har": "save the requests as a HAR file", "ref": "an element's `REF` or CSS selector",
		"css": "add these `RULES` to the page", "style": "give the element these `DECLARATIONS`", "text": "give the element this `TEXT`",
		"cpu": "slow the processor `N` times", "width": "the screen's width in `PIXELS`", "height": "the screen's height in `PIXELS`",
		"highlight": "outline the element", "pick": "point at the element yourself", "revert": "undo an edit: its `ID`, last or all",
		"find": "search for this `TEXT`", "line": "read around line `N`",
	}[name]
}

// arguments makes a tool's arguments from a command line.
func (v verb) arguments(cmd *cobra.Command, words, options []tools.Argument, typed []string) (json.RawMessage, error) {
	args := map[string]any{}
	maps.Copy(args, v.given)
	for _, option := range append(options, tools.Argument{Name: "tab"}) {
		if flag := cmd.Flag(dashed(option.Name)); flag.Changed {
			args[option.Name] = valueOf(option, flag.Value.String())
		}
	}
	var err error
	if v.read != nil {
		err = v.read(typed, args)
	} else {
		err = v.readWords(cmd, words, typed, args)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(args)
}

func (v verb) readWords(cmd *cobra.Command, words []tools.Argument, typed []string, args map[string]any) error {
	for i, word := range words {
		_, hasRows := args["rows"]
		switch last := i == len(words)-1; {
		case len(typed) == 0 && v.fromInput(word) && !hasRows:
			text, err := readInput(cmd, v.tool == "type")
			args[word.Name] = text
			return err
		case len(typed) == 0 && word.Required:
			return fmt.Errorf("%s is missing", strings.ToUpper(word.Name))
		case len(typed) == 0:
		case word.Type == "array":
			args[word.Name], typed = typed, nil
		case last && (word.Name == "query" || v.tool == "wait"):
			args[word.Name], typed = strings.Join(typed, " "), nil
		default:
			args[word.Name], typed = valueOf(word, typed[0]), typed[1:]
		}
	}
	if len(typed) > 0 { // They are not repeated: they may be part of a password.
		return errors.New("too many words; put quotes around text that has spaces")
	}
	return nil
}

// valueOf reads a word as its argument's type. What does not fit stays text, as a selector does, for the tool to judge.
func valueOf(argument tools.Argument, word string) any {
	if argument.Type != "" && argument.Type != "string" && json.Valid([]byte(word)) {
		return json.RawMessage(word)
	}
	return word
}

func readInput(cmd *cobra.Command, mayBeSecret bool) (string, error) {
	if term.IsTerminal(os.Stdin.Fd()) {
		if !mayBeSecret {
			return "", errors.New("give the text, or pipe it in")
		}
		return readHidden(cmd, "Text (not shown): ")
	}
	text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), largestInput+1))
	switch {
	case len(text) > largestInput:
		return "", fmt.Errorf("the input is over %d MB", largestInput>>20)
	case len(text) == 0 && err == nil:
		return "", errors.New("give the text, or pipe it in")
	}
	return asTyped(text), err
}

// asTyped drops what a shell or an editor adds around a line.
func asTyped(piped []byte) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(string(piped), "\uFEFF"), "\n"), "\r")
}

// readHidden asks at the terminal without showing the answer, and gives way to ctrl+c.
func readHidden(cmd *cobra.Command, prompt string) (string, error) {
	before, err := term.GetState(os.Stdin.Fd())
	if err != nil {
		return "", err
	}
	fmt.Fprint(cmd.ErrOrStderr(), prompt)
	defer fmt.Fprintln(cmd.ErrOrStderr())
	var text []byte
	read := make(chan error, 1)
	go func() { // If it is given up on, the process is about to end.
		var err error
		text, err = term.ReadPassword(os.Stdin.Fd())
		read <- err
	}()
	select {
	case err := <-read:
		return string(text), err
	case <-cmd.Context().Done():
		return "", errors.Join(errors.New("stopped"), term.Restore(os.Stdin.Fd(), before))
	}
}

func readTabs(words []string, args map[string]any) error {
	if args["action"] = "list"; len(words) > 0 {
		args["action"] = words[0]
	}
	switch {
	case len(words) < 2:
	case len(words) > 2 || words[0] == "list":
		return errors.New("too many words")
	case words[0] == "new":
		args["url"] = words[1]
	default:
		args["tab"] = words[1]
	}
	return nil
}

func readFields(words []string, args map[string]any) error {
	if len(words) == 0 || len(words)%2 != 0 {
		return errors.New("give a value after each ref")
	}
	var fields []map[string]string
	for pair := range slices.Chunk(words, 2) {
		fields = append(fields, map[string]string{"ref": pair[0], "value": pair[1]})
	}
	args["fields"] = fields
	return nil
}

func readDialog(words []string, args map[string]any) error {
	if len(words) == 0 || len(words) > 2 || words[0] != "accept" && words[0] != "dismiss" {
		return errors.New("say accept or dismiss")
	}
	if args["accept"] = words[0] == "accept"; len(words) == 2 {
		args["text"] = words[1]
	}
	return nil
}

// complete offers what the next word can be. It never starts a browser.
func (v verb) complete(f *flags, words []tools.Argument) cobra.CompletionFunc {
	return func(cmd *cobra.Command, typed []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var offers []cobra.Completion
		switch {
		case v.saves != "" || v.tool == "upload" && len(typed) > 0:
			return nil, cobra.ShellCompDirectiveDefault
		case v.name == "close" || v.name == "tabs" && len(typed) == 1 && typed[0] != "new":
			offers = f.completeTabs(cmd)
		case v.name == "dialog" && len(typed) == 0:
			offers = []cobra.Completion{"accept", "dismiss"}
		case len(typed) < len(words):
			offers = words[len(typed)].Enum
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func (f *flags) completeTabs(cmd *cobra.Command) (offers []cobra.Completion) {
	status, _ := f.status(cmd.Context()) // With no browser there are no tabs.
	for _, tab := range status.Tabs {
		offers = append(offers, cobra.CompletionWithDesc(tab.ID, safetext.Clip(safetext.Line(tab.Title), 60)))
	}
	return offers
}
