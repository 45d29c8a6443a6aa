package llm

import "testing"

func TestBudget(t *testing.T) {
	for _, c := range []struct {
		budget  Budget
		model   Info
		spent   float64
		allowed bool
	}{
		{0, Info{}, 100, true},
		{1, Info{Priced: true}, 0.99, true},
		{1, Info{Priced: true}, 1, false},
		{1, Info{Local: true}, 0, true},
		{1, Info{}, 0, false},
	} {
		if err := c.budget.Check(c.model, Usage{Cost: c.spent}); (err == nil) != c.allowed {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
