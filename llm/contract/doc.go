// Package contract holds the tests that every adapter must pass: against local
// servers written from each provider's documents, and, with the build tag
// "live", against a real Ollama.
package contract
