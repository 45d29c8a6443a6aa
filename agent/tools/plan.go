package tools

// Host is the agent, for the tools that speak to it.
type Host any

func agentTools() []*Tool { return nil }
