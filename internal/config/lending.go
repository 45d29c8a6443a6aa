package config

// Lending is what concerns other programs, and other profiles.
type Lending struct{}
