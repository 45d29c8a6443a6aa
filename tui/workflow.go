package tui

// Workflows is what the screen needs for these commands.
type Workflows any

func workflowCommands() []command { return nil }
