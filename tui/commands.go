package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"yoke/agent/gate"
	"yoke/internal/safetext"
)

// command is something that the person can ask of the screen. Arguments in
// brackets are optional.
type command struct {
	name, args, about string
	run               func(m *model, args string) error
}

type commandGroup struct {
	title    string
	commands []command
}

// simple adapts a command that takes no arguments and cannot fail.
func simple(run func(*model)) func(*model, string) error {
	return func(m *model, _ string) error {
		run(m)
		return nil
	}
}

func inMode(mode gate.Mode) func(*model, string) error {
	return func(m *model, task string) error {
		m.setMode(mode)
		if task != "" {
			m.say(task)
		}
		return nil
	}
}

func showing(id paneID) func(*model, string) error { return simple(func(m *model) { m.focus = id }) }

// commandGroups is the one table of commands. Completion, help and the manual come from it.
func commandGroups() []commandGroup {
	return []commandGroup{
		{"Running", []command{
			{"help", "", "Show every key and command", simple((*model).showHelp)},
			{"ask", "[TASK]", "Ask mode: read, but never click or type", inMode(gate.Ask)},
			{"act", "[TASK]", "Act mode: operate pages", inMode(gate.Act)},
			{"dev", "[TASK]", "Dev mode: add console, network and scripts", inMode(gate.Dev)},
			{"mode", "", "Go to the next mode", simple((*model).cycleMode)},
			{"plan", "TASK", "Approve or edit a plan before anything runs", (*model).plan},
			{"takeover", "", "Take the browser over, or hand it back", simple((*model).toggleControl)},
			{"resume", "", "Hand the browser back to the agent", simple((*model).resume)},
			{"stop", "", "Stop the run", simple((*model).stop)},
			{"continue", "", "Carry on with an unfinished run", (*model).carryOn},
			{"model", "[NAME]", "Choose the model", (*model).chooseModel},
			{"clients", "", "See, take over from or stop other programs", (*model).showClients},
			{"grants", "", "List and revoke standing approvals", simple((*model).showGrants)},
			{"compact", "", "Shrink the conversation's context", (*model).compact},
			{"reset", "", "Start a new conversation", (*model).reset},
			{"interrupt", "", "Stop; when idle, clear the box; twice, quit", simple((*model).interrupt)},
			{"quit", "", "Leave yoke; the browser stays open", simple(func(m *model) { m.queue(tea.Quit) })},
		}},
		{"Driving by hand", []command{
			{"tabs", "[TAB]", "Choose a tab, with its conversation", (*model).chooseTab},
			{"new", "[URL]", "Open a tab with a new conversation", (*model).newTab},
			{"go", "URL", "Open an address", (*model).goTo},
			{"snapshot", "", "List the page's controls with their refs", (*model).snapshot},
			{"click", "REF", "Click a control", (*model).clickRef},
			{"type", "REF TEXT", "Type into a field", (*model).typeText},
			{"secret", "REF", "Type into a field through a masked prompt", (*model).typeSecret},
			{"press", "KEY", "Press a key, such as Enter", (*model).pressKey},
			{"scroll", "up|down", "Scroll the page", (*model).scrollPage},
			{"dialog", "accept|dismiss [TEXT]", "Answer the page's alert, question or prompt", (*model).answerDialog},
			{"window", "", "Reopen a headless browser with a window", (*model).reopen},
		}},
		{"Keeping", []command{
			{"history", "[WORDS]", "Search, show, resume, export or delete runs", (*model).showHistory},
			{"memory", "[add TEXT]", "List, add or remove your preferences", (*model).memory},
			{"export", "[md|json|html|config]", "Save the chat, trace, a report or the config", (*model).export},
			{"screenshot", "[--full-page]", "Save a picture of the page", (*model).screenshot},
			{"pdf", "", "Save the page as a PDF", (*model).savePDF},
			{"record", "[--transcribe]", "Start or finish a video of the tab", (*model).record},
			{"dictate", "", "Speak a task; enter finishes", simple((*model).dictate)},
		}},
		{"Debugging", devCommands()},
		{"Doing it again", slices.Concat(workflowCommands(), scheduleCommands())},
		{"The screen", []command{
			{"next", "", "Go to the next pane", simple((*model).nextPane)},
			{"chat", "", "Go to the chat", showing(chatPane)},
			{"steps", "", "Go to the plan", showing(planPane)},
			{"actions", "", "Go to the actions", showing(actionsPane)},
			{"trace", "", "Go to the trace", showing(tracePane)},
			{"page", "", "Show or hide a picture of the page", simple((*model).togglePicture)},
			{"zoom", "", "Give the pane the whole screen, or undo that", simple(func(m *model) { m.zoom = !m.zoom })},
			{"up", "", "Scroll up", simple(func(m *model) { m.scrollPages(-1) })},
			{"down", "", "Scroll down", simple(func(m *model) { m.scrollPages(1) })},
			{"search", "TEXT", "Search the pane, newest first", (*model).search},
			{"again", "", "Go to the next match", func(m *model, _ string) error { return m.search(m.conv.panes[m.focus].query) }},
			{"copy", "", "Copy the chosen row, or the last answer", simple((*model).copyText)},
			{"verbose", "", "Show or hide thinking and every detail", simple((*model).toggleVerbose)},
			{"mouse", "", "Give the mouse to the terminal, or take it back", simple((*model).toggleMouse)},
			{"theme", "[dark|light]", "Change the colours", (*model).chooseTheme},
			{"editor", "", "Write the message in $EDITOR", func(m *model, _ string) error { return m.openEditor() }},
			{"newline", "", `Start a new line; so does \ then enter`, simple(func(m *model) { m.input.insert("\n") })},
		}},
	}
}

func commands() []command {
	var all []command
	for _, group := range commandGroups() {
		all = append(all, group.commands...)
	}
	return all
}

func commandNames() []string {
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

func findCommand(name string) (command, bool) {
	all := commands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], true
	}
	return command{}, false
}

func (c command) usage() string { return strings.TrimSpace("/" + c.name + " " + c.args) }

// execute runs a command. One that lacks its arguments is left in the box to be finished.
func (m *model) execute(name, args string) {
	c, _ := findCommand(name)
	var err error
	switch {
	case args == "" && c.args != "" && c.args[0] != '[':
		if m.input.empty() {
			m.input.set("/" + name + " ")
		}
		m.flash(c.usage() + ": " + c.about)
	case args != "" && c.args == "":
		err = fmt.Errorf("/%s takes nothing after it", name)
	default:
		err = c.run(m, args)
	}
	if err != nil {
		m.fail(m.conv, err)
	}
}

// submit acts on enter in the box.
func (m *model) submit() {
	if m.finishDictation() {
		return
	}
	draft := m.input.area.Value()
	if line, continued := strings.CutSuffix(draft, `\`); continued {
		m.input.set(line + "\n")
		return
	}
	text := strings.TrimSpace(draft)
	if text == "" {
		return
	}
	first := strings.Fields(text)[0]
	name, isCommand := strings.CutPrefix(strings.ToLower(first), "/")
	isCommand = isCommand && !strings.Contains(name, "/") // A path is not a command.
	if _, known := findCommand(name); isCommand && !known {
		m.fail(m.conv, fmt.Errorf("there is no command %s; did you mean /%s?", safetext.Clip(first, 40), nearest(name, commandNames())))
		return
	}
	m.input.remember(text)
	m.input.set("")
	m.conv.panes[chatPane].scrolled = false
	if isCommand {
		m.execute(name, strings.TrimSpace(text[len(first):]))
	} else {
		m.say(text)
	}
}

func (m *model) interrupt() {
	switch {
	case m.conv.running() || len(m.chores) > 0:
		m.stop()
	case !m.input.empty():
		m.input.remember(m.input.area.Value())
		m.input.set("")
	case time.Now().Before(m.quitUntil):
		m.queue(tea.Quit)
	default:
		m.quitUntil = time.Now().Add(flashLasts)
		m.flash("Press " + m.keys.show("interrupt") + " again to quit")
	}
}

func (m *model) toggleVerbose() {
	m.painter.verbose = !m.painter.verbose
	m.flash(map[bool]string{true: "Showing thinking and details", false: "Hiding thinking and details"}[m.painter.verbose])
}

func (m *model) toggleMouse() {
	m.mouse = !m.mouse
	m.flash(map[bool]string{true: "The mouse scrolls and clicks panes", false: "The mouse is the terminal's: drag to select"}[m.mouse])
}

func (m *model) chooseTheme(name string) error {
	ground := background(name)
	if name == "" {
		ground = map[bool]background{true: light, false: dark}[m.painter.ground == dark]
	}
	if ground != dark && ground != light {
		return fmt.Errorf("there is no theme %q; choose dark or light", name)
	}
	m.options.Theme = string(ground)
	m.setTheme(ground)
	m.flash(fmt.Sprintf(`To keep it, put theme = %q under [ui] in the settings`, ground))
	return nil
}
