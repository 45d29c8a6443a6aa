package llm

import "context"

// Choice names a model. BaseURL is empty for the provider's usual address.
type Choice struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	BaseURL  string `json:"base_url,omitempty"`
}

// Job is work that can be given a model of its own.
type Job string

// The jobs. Each falls to the default model unless the settings name another.
const (
	Planning     Job = "plan"
	Acting       Job = "act"
	Judging      Job = "judge"
	Seeing       Job = "vision"
	Transcribing Job = "speech"
)

// Jobs lists every Job.
func Jobs() []Job { return []Job{Planning, Acting, Judging, Seeing, Transcribing} }

// Source is a provider as a picker shows it.
type Source struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	BaseURL  string `json:"base_url"` // empty when the person must give one
	KeyEnv   string `json:"key_env,omitempty"`
	Local    bool   `json:"local"`
	HasKey   bool   `json:"has_key"`
	NeedsKey bool   `json:"needs_key"` // it takes a key, and none is set
}

// Offer is a model that can be used now.
type Offer struct {
	Choice
	Local bool `json:"local"`
}

// Progress is how far a long step has come. Total is 0 when it is unknown.
type Progress struct {
	Step        string
	Done, Total int64 // bytes
}

// Chooser is what a front end needs to pick a model. Its methods may wait on
// the network, and their errors are worded for people.
type Chooser interface {
	// Default opens the model from the flags or the settings, or else the best
	// one on a local server. It never picks a cloud model by itself: with
	// nothing to open, it fails with Kind NoModel.
	Default(ctx context.Context) (Model, error)
	// Offers lists the models of running local servers, then those of providers
	// that have a key. It contacts no cloud provider.
	Offers(ctx context.Context) []Offer
	// Sources lists every provider.
	Sources() []Source
	// Models asks a provider for its models. The Model of at is ignored.
	Models(ctx context.Context, at Choice) ([]Offer, error)
	// SaveKey stores the key for a provider at an address, and says where.
	SaveKey(at Choice, key string) (place string, err error)
	// Parse reads "provider/model", a provider's name, or a model of the current provider.
	Parse(typed string) Choice
	// Use opens a model, checks that its server answers, and makes it the default.
	Use(ctx context.Context, choice Choice) (Model, error)
	// SetupPlan says in a sentence what Setup would download, with sizes.
	SetupPlan(ctx context.Context) string
	// Setup installs and starts Ollama, gets a model that suits this machine,
	// and makes it the default.
	Setup(ctx context.Context, report func(Progress)) (Model, error)
}
