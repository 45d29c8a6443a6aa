package gate

import "maps"

// State is what a conversation has read and been granted. It is saved as JSON
// with the conversation, and holds no secret and nothing granted by a flag.
type State struct {
	Start   string `json:"start,omitempty"`    // the site of the tab at the person's last message
	Scope   set    `json:"scope,omitempty"`    // sites
	Ledger  set    `json:"ledger,omitempty"`   // private sources that the model has read
	Flows   set    `json:"flows,omitempty"`    // see flow.key
	Writes  set    `json:"writes,omitempty"`   // sites
	Typed   set    `json:"typed,omitempty"`    // digests of the addresses that the person typed
	Files   set    `json:"files,omitempty"`    // paths that the person named
	Uploads set    `json:"uploads,omitempty"`  // see uploadKey: paths that a plan covers, names that a page was given
	SignIns set    `json:"sign_ins,omitempty"` // sign-in hosts that a site redirected to
	Unknown set    `json:"unknown,omitempty"`  // digests of commits that got no answer

	Origins map[string]string `json:"origins,omitempty"` // the source of each downloaded file
}

func (s *State) sets() []*set {
	return []*set{&s.Scope, &s.Ledger, &s.Flows, &s.Writes, &s.Typed, &s.Files, &s.Uploads, &s.SignIns, &s.Unknown}
}

func (s State) clone() State {
	for _, field := range s.sets() {
		copied := set{}
		maps.Copy(copied, *field)
		*field = copied
	}
	origins := map[string]string{}
	maps.Copy(origins, s.Origins)
	s.Origins = origins
	return s
}

// State returns a copy of the conversation's state.
func (g *Gate) State() State {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state.clone()
}

// Restore resumes a saved conversation.
func (g *Gate) Restore(state State) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.state, g.unedited = state.clone(), unedited{}
	g.denied, g.secrets, g.stopped, g.last, g.neededPerson = set{}, set{}, set{}, nil, false
}

// Reset forgets the conversation. Call it only when the model's context is cleared too.
func (g *Gate) Reset() { g.Restore(State{}) }
