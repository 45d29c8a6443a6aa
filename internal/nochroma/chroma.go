// Package chroma takes the place of the syntax highlighter that Glamour imports,
// through a replace directive in yoke's go.mod. The real one parses hundreds of
// XML files before main runs, which doubles the start-up time of every command.
// So code blocks are drawn without colours. Only what Glamour names is declared.
package chroma

// TokenType is a kind of token.
type TokenType int

// The kinds that Glamour gives a style to.
const (
	Text TokenType = iota
	Error
	Comment
	CommentPreproc
	Keyword
	KeywordReserved
	KeywordNamespace
	KeywordType
	Operator
	Punctuation
	Name
	NameBuiltin
	NameTag
	NameAttribute
	NameClass
	NameConstant
	NameDecorator
	NameException
	NameFunction
	NameOther
	Literal
	LiteralNumber
	LiteralDate
	LiteralString
	LiteralStringEscape
	GenericDeleted
	GenericEmph
	GenericInserted
	GenericStrong
	GenericSubheading
	Background
)

// StyleEntries gives each kind of token its colours.
type StyleEntries map[TokenType]string

// Style is a named set of colours.
type Style struct{ Name string }

// MustNewStyle makes a style, and ignores its colours.
func MustNewStyle(name string, _ StyleEntries) *Style { return &Style{name} }
