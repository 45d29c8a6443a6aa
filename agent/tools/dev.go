package tools

func devTools() []*Tool { return nil }
