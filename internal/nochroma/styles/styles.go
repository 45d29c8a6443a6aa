// Package styles holds the styles that Glamour registers.
package styles

import "github.com/alecthomas/chroma/v2"

// Registry is the styles by name.
var Registry = map[string]*chroma.Style{}

// Register adds a style.
func Register(style *chroma.Style) { Registry[style.Name] = style }
