package openai

import (
	"testing"

	"github.com/tidwall/gjson"

	"yoke/llm/wire"
)

func FuzzAListingGivesAUsableModel(f *testing.F) {
	f.Add(`{"context_length":-1,"pricing":{"prompt":"0.1","completion":"0.2"},"supported_parameters":["tools"]}`)
	f.Add(`{"pricing":{"prompt":"0","completion":"-1"}}`)
	f.Add(`{"pricing":{"prompt":"1","input_cache_read":"NaN"}}`)
	f.Fuzz(func(t *testing.T, listing string) {
		traits := wire.Traits{Context: 1}
		for _, read := range []func(gjson.Result, *wire.Traits){readEntry, readLlamaProps, readLMStudioModel} {
			read(gjson.Parse(listing), &traits)
		}
		// A price that is negative, or no number, would keep the spending cap from being reached.
		if p := traits.Price; traits.Context < 1 || p != nil && !(min(p.Input, p.Output, p.CacheRead, p.CacheWrite) >= 0) {
			t.Errorf("got %+v, %+v", traits, p)
		}
	})
}
