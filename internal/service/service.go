// Package service has the operating system start a program by itself.
package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"yoke/internal/paths"
	"yoke/internal/safetext"
)

// Program is what to start, and for whom.
type Program struct {
	Args []string // with the executable first
	Env  []string // NAME=VALUE; Windows gives the account's own instead

	System   string // a GOOS
	UserID   string
	UserName string
	Home     string
	Folder   string // for the definition and the log, where the system has no place for them
}

// Service is a definition file and the commands that make the system use it.
type Service struct {
	File    string
	Content []byte
	Log     string // where its output can be read

	start, stop []command
}

type command struct {
	args []string
	// ifFails makes a failure a warning, or nothing if it is harmless.
	ifFails string
}

const harmless = "harmless"

// Define writes nothing.
func Define(p Program) (Service, error) {
	for _, text := range append(append([]string{p.Home}, p.Args...), p.Env...) {
		if strings.ContainsAny(text, "\r\n") {
			return Service{}, fmt.Errorf("%q holds a line break, which a service cannot be given", text)
		}
	}
	switch p.System {
	case "linux":
		return systemd(p), nil
	case "darwin":
		return launchd(p), nil
	case "windows":
		return taskScheduler(p)
	}
	return Service{}, fmt.Errorf("yoke cannot install a service on %s; have the system start `yoke serve`", p.System)
}

// systemd's own manager serves root; anyone else gets a user unit that lingers, so that both start at boot.
func systemd(p Program) Service {
	const name = "yoke.service"
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	var words, env []string
	for i, arg := range p.Args {
		if i > 0 { // Variables are expanded in arguments only.
			arg = strings.ReplaceAll(arg, "$", "$$")
		}
		words = append(words, `"`+quote.Replace(arg)+`"`)
	}
	for _, variable := range p.Env {
		env = append(env, `Environment="`+quote.Replace(variable)+"\"\n")
	}
	scope, target := "--user", "default.target"
	if p.UserID == "0" {
		scope, target = "--system", "multi-user.target"
	}
	systemctl := func(args ...string) command { return command{args: append([]string{"systemctl", scope}, args...)} }
	s := Service{File: filepath.Join(p.Folder, name), Log: "journalctl " + scope + " -u yoke", Content: fmt.Appendf(nil, `[Unit]
Description=yoke: schedules, watches and the browser's API
Wants=network-online.target
After=network-online.target

[Service]
ExecStart=%s
%sRestart=on-failure
RestartSec=10
# The browser outlives whatever started it.
KillMode=process

[Install]
WantedBy=%s
`, strings.Join(words, " "), strings.Join(env, ""), target)}
	s.start = []command{systemctl("enable", s.File), systemctl("daemon-reload"), systemctl("restart", name)}
	if scope == "--user" {
		s.start = append(s.start, command{
			[]string{"loginctl", "--no-ask-password", "enable-linger", p.UserName},
			"It will run only while you are logged in. To start it at boot, run `sudo loginctl enable-linger " + p.UserName + "`.",
		})
	}
	s.stop = []command{{systemctl("stop", name).args, harmless}, systemctl("disable", name)}
	return s
}

func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // A Builder does not fail.
	return out.String()
}

func launchd(p Program) Service {
	const label = "local.yoke.serve"
	var args, env strings.Builder
	for _, arg := range p.Args {
		fmt.Fprintf(&args, "<string>%s</string>", escaped(arg))
	}
	for _, variable := range p.Env {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&env, "<key>%s</key><string>%s</string>", escaped(name), escaped(value))
	}
	s := Service{File: filepath.Join(p.Home, "Library", "LaunchAgents", label+".plist"), Log: filepath.Join(p.Folder, "service.log")}
	s.Content = fmt.Appendf(nil, xml.Header+`<plist version="1.0"><dict>
<key>Label</key><string>%s</string>
<key>ProgramArguments</key><array>%s</array>
<key>EnvironmentVariables</key><dict>%s</dict>
<key>RunAtLoad</key><true/>
<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
<key>AbandonProcessGroup</key><true/>
<key>StandardErrorPath</key><string>%s</string>
</dict></plist>
`, label, &args, &env, escaped(s.Log))
	s.stop = []command{{[]string{"launchctl", "bootout", "gui/" + p.UserID + "/" + label}, harmless}}
	s.start = []command{s.stop[0], {args: []string{"launchctl", "bootstrap", "gui/" + p.UserID, s.File}}}
	return s
}

func taskScheduler(p Program) (s Service, err error) {
	var args []string
	for _, arg := range p.Args[1:] {
		args = append(args, `"`+strings.ReplaceAll(arg, `"`, `\"`)+`"`)
	}
	schtasks := func(args ...string) []string { return append([]string{"schtasks"}, append(args, "/TN", "yoke")...) }
	s = Service{File: filepath.Join(p.Folder, "yoke-task.xml"), Log: "its console window"}
	s.stop = []command{{schtasks("/End"), harmless}, {args: schtasks("/Delete", "/F")}}
	s.start = []command{s.stop[0], {args: schtasks("/Create", "/F", "/XML", s.File)}, {args: schtasks("/Run")}}
	// By default a task is ended after three days, and on battery power.
	s.Content, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
<Triggers><LogonTrigger><UserId>%[1]s</UserId></LogonTrigger></Triggers>
<Principals><Principal id="Author"><UserId>%[1]s</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
<Settings>
<DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
<StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
<ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
</Settings>
<Actions Context="Author"><Exec><Command>%s</Command><Arguments>%s</Arguments></Exec></Actions>
</Task>
`, escaped(p.UserName), escaped(p.Args[0]), escaped(strings.Join(args, " "))))
	return s, err
}

// Install writes the definition and starts the service, or starts it again.
func (s Service) Install(ctx context.Context) (warnings []string, err error) {
	_, err = os.Stat(s.File)
	isNew := err != nil
	if err := paths.WritePrivate(s.File, s.Content); err != nil {
		return nil, err
	}
	if warnings, err = run(ctx, s.start); err != nil && isNew {
		_, _ = run(ctx, s.stop) // The first error is the one worth reporting.
		_ = os.Remove(s.File)
	}
	return warnings, err
}

// Remove stops the service and deletes its definition.
func (s Service) Remove(ctx context.Context) error {
	if _, err := os.Stat(s.File); errors.Is(err, fs.ErrNotExist) {
		return errors.New("no service is installed")
	}
	if _, err := run(ctx, s.stop); err != nil {
		return err
	}
	return os.Remove(s.File)
}

func run(ctx context.Context, commands []command) (warnings []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for _, c := range commands {
		output, err := exec.CommandContext(ctx, c.args[0], c.args[1:]...).CombinedOutput()
		switch {
		case err == nil || c.ifFails == harmless:
		case c.ifFails != "":
			warnings = append(warnings, c.ifFails)
		default:
			return warnings, fmt.Errorf("`%s` failed (%w): %s", strings.Join(c.args, " "), err, safetext.Line(string(output)))
		}
	}
	return warnings, nil
}
