package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"yoke/llm"
	"yoke/llm/catalog"
	"yoke/llm/wire"
)

const (
	// probeTimeout is for a port that accepts and says nothing; a closed one fails at once.
	probeTimeout = 3 * time.Second
	// mostCandidates bounds how many installed models are examined for a default.
	mostCandidates = 12
)

func noModel() *llm.Error {
	return &llm.Error{Kind: llm.NoModel, Message: "No model is chosen, and no local server has one. Run `yoke models setup` to get one on this machine, or give --provider and --model (`yoke providers` lists them)."}
}

// Models implements llm.Chooser.
func (l *Library) Models(ctx context.Context, at llm.Choice) ([]llm.Offer, error) {
	return l.list(ctx, at, true)
}

func (l *Library) list(ctx context.Context, at llm.Choice, withCredentials bool) ([]llm.Offer, error) {
	at.Model = ""
	server, err := l.build(at, withCredentials)
	if err != nil {
		return nil, err
	}
	at.Provider = server.Endpoint.Provider
	lookup, cancel := context.WithTimeout(ctx, wire.LookupTimeout)
	defer cancel()
	ids, err := server.Adapter.Models(lookup)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		explained := server.Endpoint.Explain(err)
		// Some providers have no listing, and then the catalogue's must do.
		if ids = catalog.Models(at.Provider); !wire.IsMissing(err) || len(ids) == 0 {
			return nil, explained
		}
	}
	return offers(at, ids, server.Endpoint.Local && !server.Assumed.Hosted), nil
}

func offers(at llm.Choice, ids []string, local bool) []llm.Offer {
	list := make([]llm.Offer, len(ids))
	for i, id := range ids {
		at.Model = id
		relayed := at.Provider == ollamaID && (strings.HasSuffix(id, ":cloud") || strings.HasSuffix(id, "-cloud"))
		list[i] = llm.Offer{Choice: at, Local: local && !relayed}
	}
	return list
}

// Offers implements llm.Chooser.
func (l *Library) Offers(ctx context.Context) []llm.Offer {
	found := l.discover(ctx)
	for _, source := range l.Sources() {
		if p, _ := l.provider(source.ID); p.takesKey && !source.NeedsKey && source.BaseURL != "" {
			found = append(found, offers(llm.Choice{Provider: source.ID}, catalog.Models(source.ID), false)...)
		}
	}
	return found
}

// discover lists the models of the servers on this machine. Any program may
// hold a usual port, so no key is sent to one that the person did not name.
func (l *Library) discover(ctx context.Context) []llm.Offer {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	places, named := l.places()
	found := make([][]llm.Offer, len(places))
	var probes sync.WaitGroup
	for i, place := range places {
		probes.Go(func() { found[i], _ = l.list(ctx, place, place == named) }) // most are not running
	}
	probes.Wait()
	return slices.Concat(found...)
}

// places lists where to look, each address once, and which of them is in use.
func (l *Library) places() (places []llm.Choice, current llm.Choice) {
	current = l.Current()
	current.Model = ""
	candidates := []llm.Choice{current}
	ids := l.options.Config.Discover
	if ids == nil {
		for _, source := range l.Sources() {
			ids = append(ids, source.ID)
		}
	}
	for _, id := range ids {
		candidates = append(candidates, llm.Choice{Provider: id})
	}
	seen := map[string]bool{}
	for _, candidate := range candidates {
		p, address, err := l.locate(candidate)
		if err == nil && !p.takesKey && catalog.IsLocal(address) && !seen[address] {
			seen[address] = true
			places = append(places, candidate)
		}
	}
	return places, current
}

// complete fills in what a choice leaves open. It settles on a cloud provider
// only when the choice names it.
func (l *Library) complete(ctx context.Context, choice llm.Choice) (llm.Choice, error) {
	if choice.Provider != "" && choice.Model != "" {
		return choice, nil
	}
	if choice.Provider == "" {
		return l.completeLocally(ctx, choice.Model)
	}
	p, err := l.provider(choice.Provider)
	if err != nil {
		return choice, err
	}
	if p.takesKey {
		if usual := catalog.Models(p.ID); len(usual) > 0 {
			choice.Model = usual[0]
			return choice, nil
		}
	}
	listed, err := l.Models(ctx, choice)
	if err != nil {
		return choice, err
	}
	if best, ok := l.best(ctx, listed); ok {
		return best, nil
	}
	if len(listed) == 1 && p.ID != ollamaID {
		return listed[0].Choice, nil
	}
	advice := fmt.Sprintf("Give --model; `yoke models --provider %s` lists them.", p.ID)
	if p.ID == ollamaID {
		advice = "Run `yoke models setup` to get one."
	}
	return choice, &llm.Error{Kind: llm.NoModel, Message: fmt.Sprintf("No model of %s is chosen. %s", p.ID, advice)}
}

func (l *Library) completeLocally(ctx context.Context, model string) (llm.Choice, error) {
	found := l.discover(ctx)
	if ctx.Err() != nil {
		return llm.Choice{}, ctx.Err()
	}
	if model == "" {
		if best, ok := l.best(ctx, found); ok {
			return best, nil
		}
		return llm.Choice{}, l.noLocalModel()
	}
	for _, offer := range found {
		if offer.Local && (strings.EqualFold(offer.Model, model) || strings.EqualFold(offer.Model, model+":latest")) {
			return offer.Choice, nil
		}
	}
	return llm.Choice{}, &llm.Error{Kind: llm.UnknownModel, Message: fmt.Sprintf("No local server has the model %q. Give its --provider, or see `yoke models`.", model)}
}

// noLocalModel names a provider whose key is set, which the person may have meant.
func (l *Library) noLocalModel() *llm.Error {
	failure := noModel()
	for _, source := range l.Sources() {
		if source.HasKey && source.BaseURL != "" && !source.Local {
			failure.Message += fmt.Sprintf(" A key for %s is set: --provider %s uses it, and sends it the pages that the agent sees.", source.Name, source.ID)
			break
		}
	}
	return failure
}

// best picks the first local model that calls tools, or else the first that chats.
func (l *Library) best(ctx context.Context, found []llm.Offer) (llm.Choice, bool) {
	found = slices.DeleteFunc(slices.Clone(found), func(offer llm.Offer) bool { return !offer.Local })
	var fallback llm.Choice
	for _, offer := range found[:min(len(found), mostCandidates)] {
		model, err := l.build(offer.Choice, false)
		if err != nil {
			continue
		}
		info, err := model.Info(ctx)
		if err != nil || !info.Local {
			continue
		}
		if info.Tools {
			return offer.Choice, true
		}
		fallback = cmp.Or(fallback, offer.Choice)
	}
	return fallback, fallback != llm.Choice{}
}
