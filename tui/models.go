package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"yoke/llm"
)

const customProvider = "openai-compatible"

// withModel calls then if there is a model. If there is none, it offers ways to get one.
func (m *model) withModel(then func()) {
	if m.model != nil {
		then()
		return
	}
	work(m, "Looking for a model", func(ctx context.Context) (llm.Model, error) {
		model, err := m.options.Models.Default(ctx)
		if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.NoModel {
			return nil, nil
		}
		return model, err
	}, func(model llm.Model) {
		if model != nil {
			m.warm(model)
			then()
			return
		}
		if m.held != nil {
			m.held.underWay = false // It waits for the picker.
		}
		m.showModels()
	})
}

// useModel gives every conversation the model that the person chose.
func (m *model) useModel(model llm.Model) {
	m.chosen = model
	for _, c := range m.conversations {
		c.agent.SetModel(model)
	}
	m.warm(model)
}

// warm learns the model's name and size, and has its server load it.
func (m *model) warm(model llm.Model) {
	m.model = model
	c := m.conv
	// A run reports the same failures itself.
	report := func(err error) {
		if err != nil && m.model == model && m.held == nil && !c.running() && c.ended.Message != err.Error() {
			m.fail(c, err)
		}
	}
	quietly(m, model.Info, func(info llm.Info, err error) {
		if report(err); err == nil && m.model == model {
			m.modelName, c.window = info.Model, info.Context
			quietly(m, c.agent.Warm, func(_ llm.Info, err error) { report(err) })
		}
	})
}

func (m *model) chooseModel(name string) error {
	if name == "" {
		m.showModels()
	} else {
		m.pursue(m.options.Models.Parse(name))
	}
	return nil
}

// showModels is the first-start picker, and /model.
func (m *model) showModels() {
	models := m.options.Models
	var plan string
	work(m, "Looking for models", func(ctx context.Context) ([]llm.Offer, error) {
		offers := models.Offers(ctx)
		if !slices.ContainsFunc(offers, func(offer llm.Offer) bool { return offer.Local }) {
			plan = models.SetupPlan(ctx)
		}
		return offers, nil
	}, func(offers []llm.Offer) {
		list := &picker{
			title: "Model", hints: [][2]string{{"enter", "choose"}},
			typed: func(text string) item {
				return choose("Use "+text, "as typed", func() { m.pursue(models.Parse(text)) })
			},
		}
		if m.model == nil {
			list.title = "Choose a model"
			list.intro = "yoke needs a model. A local one keeps your pages on this machine; a cloud provider sees what the agent sees."
		}
		cloud := slices.IndexFunc(append(offers, llm.Offer{}), func(offer llm.Offer) bool { return !offer.Local })
		list.items = m.offerItems(offers[:cloud])
		if plan != "" {
			list.items = append(list.items, choose("Run one on this machine with Ollama", "shows the download first", func() { m.offerSetup(plan) }))
		}
		list.items = append(list.items,
			choose("Paste a key, or choose a provider", "", m.showProviders),
			choose("Give a server's URL", "any OpenAI-compatible server", func() { m.pursue(llm.Choice{Provider: customProvider}) }))
		list.items = append(list.items, m.offerItems(offers[cloud:])...)
		m.pick(list)
	})
}

func (m *model) offerItems(offers []llm.Offer) []item {
	var items []item
	for _, offer := range offers {
		about := offer.Provider + " · " + map[bool]string{true: "local", false: "cloud"}[offer.Local]
		if offer.Model == m.modelName {
			about = "in use · " + about
		}
		items = append(items, choose(offer.Model, about, func() { m.switchModel(offer.Choice) }))
	}
	return items
}

func (m *model) showProviders() {
	list := &picker{title: "Provider", hints: [][2]string{{"enter", "choose"}}}
	for _, source := range m.options.Models.Sources() {
		about := source.ID
		switch {
		case source.Local:
			about += " · local"
		case source.NeedsKey:
			about += " · needs a key"
		}
		list.items = append(list.items, choose(source.Name, about, func() { m.pursue(llm.Choice{Provider: source.ID}) }))
	}
	m.pick(list)
}

// pursue asks for whatever a choice still lacks: an address, a key, a model.
func (m *model) pursue(choice llm.Choice) {
	models := m.options.Models
	var source llm.Source
	if i := slices.IndexFunc(models.Sources(), func(s llm.Source) bool { return s.ID == choice.Provider }); i >= 0 {
		source = models.Sources()[i]
	}
	switch {
	case source.ID != "" && cmp.Or(choice.BaseURL, source.BaseURL) == "":
		m.ask(source.Name, "The server's address, such as localhost:8080", false, func(url string) {
			choice.BaseURL = url
			m.pursue(choice)
		})
	case source.NeedsKey && choice.Provider != customProvider:
		m.askKey(source.Name, choice)
	default:
		m.pickModelAt(choice)
	}
}

func (m *model) askKey(name string, choice llm.Choice) {
	m.ask(name, "Paste the API key. It is sent only to this provider.", true, func(key string) {
		work(m, "Saving the key", func(context.Context) (string, error) { return m.options.Models.SaveKey(choice, key) }, func(place string) {
			m.conv.note(remark, "The key is kept in "+place)
			m.pickModelAt(choice)
		})
	})
}

// pickModelAt lists a provider's models, unless the choice names one already.
func (m *model) pickModelAt(at llm.Choice) {
	if at.Model != "" {
		m.switchModel(at)
		return
	}
	refused := false
	work(m, "Asking "+at.Provider+" for its models", func(ctx context.Context) ([]llm.Offer, error) {
		offers, err := m.options.Models.Models(ctx, at)
		if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.BadKey {
			refused = true
			return nil, nil
		}
		return offers, err
	}, func(offers []llm.Offer) {
		if refused {
			m.askKey(at.Provider+" wants a valid key", at)
			return
		}
		m.pick(&picker{
			title: "Models of " + at.Provider, empty: "It lists none. Type a model's name.",
			hints: [][2]string{{"enter", "choose"}}, items: m.offerItems(offers),
			typed: func(text string) item {
				return choose("Use "+text, "as typed", func() { m.switchModel(llm.Choice{Provider: at.Provider, Model: text, BaseURL: at.BaseURL}) })
			},
		})
	})
}

func (m *model) switchModel(choice llm.Choice) {
	work(m, "Opening "+choice.Model, func(ctx context.Context) (llm.Model, error) { return m.options.Models.Use(ctx, choice) },
		func(model llm.Model) {
			m.modelName = choice.Model
			m.conv.note(success, fmt.Sprintf("Using %s from %s", choice.Model, choice.Provider))
			m.useModel(model)
		})
}

func (m *model) offerSetup(plan string) {
	m.pick(&picker{title: "Ollama", intro: plan, hints: [][2]string{{"enter", "choose"}}, items: []item{
		choose("Go ahead", "", m.setUpOllama), choose("Back", "", m.showModels),
	}})
}

func (m *model) setUpOllama() {
	var setup *chore
	setup = work(m, "Setting Ollama up", func(ctx context.Context) (llm.Model, error) {
		return m.options.Models.Setup(ctx, func(p llm.Progress) {
			m.post(func() { setup.label, setup.done, setup.total = p.Step, p.Done, p.Total })
		})
	}, func(model llm.Model) {
		m.conv.note(success, "The model is ready.")
		m.useModel(model)
	})
}
