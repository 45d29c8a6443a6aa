// Package gate decides every call that a model or an outside client makes.
package gate
