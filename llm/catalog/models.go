package catalog

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"

	"yoke/llm/wire"
)

func pricedEntry(provider string) catwalk.Provider {
	switch {
	case provider == "qwen":
		provider = "alibaba-singapore"
	case provider == "bedrock" && strings.HasPrefix(os.Getenv("AWS_REGION"), "eu-"): // a model's id names its continent
		provider = "bedrock-europe"
	}
	for _, entry := range priced() {
		if string(entry.ID) == provider {
			return entry
		}
	}
	return catwalk.Provider{}
}

// Models lists the models that a provider had when the catalogue was made, its
// usual one first.
func Models(provider string) []string {
	entry := pricedEntry(provider)
	var ids []string
	for _, model := range entry.Models {
		if model.ID == entry.DefaultLargeModelID {
			ids = slices.Insert(ids, 0, model.ID)
		} else {
			ids = append(ids, model.ID)
		}
	}
	return ids
}

// Traits returns what the catalogue knows of a model.
func Traits(provider, id string) (wire.Traits, bool) {
	for _, model := range pricedEntry(provider).Models {
		if model.ID == id {
			return wire.Traits{
				Context: int(model.ContextWindow), MaxOutput: int(model.DefaultMaxTokens),
				Tools: true, Vision: model.SupportsImages, Thinking: model.CanReason,
				Efforts: model.ReasoningLevels, Price: price(model),
			}, true
		}
	}
	return wire.Traits{}, false
}

// price sorts out the two cache prices, which the catalogue gives in either
// order: a read costs less than fresh input, and a write costs more.
func price(model catwalk.Model) *wire.Price {
	input, first, second := model.CostPer1MIn, model.CostPer1MInCached, model.CostPer1MOutCached
	if input == 0 && model.CostPer1MOut == 0 {
		return nil
	}
	return &wire.Price{
		Input: input, Output: model.CostPer1MOut,
		CacheRead:  min(input, cmp.Or(first, input), cmp.Or(second, input)),
		CacheWrite: max(input, first, second),
	}
}
