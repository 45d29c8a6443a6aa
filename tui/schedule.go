package tui

// Schedules is what the screen needs for these commands.
type Schedules any

func scheduleCommands() []command { return nil }
