package tui

// Dev is what the screen needs for these commands.
type Dev any

func devCommands() []command { return nil }

type devState struct{}

func (m *model) followDev() {}
