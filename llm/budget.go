package llm

import (
	"fmt"
	"strconv"
)

// Budget is the most that one run may spend, in US dollars. Zero is no limit.
type Budget float64

// Check says whether a run that has used spent may send another request to
// the model. A cap that cannot be enforced is an error too.
func (b Budget) Check(model Info, spent Usage) error {
	switch {
	case b == 0:
		return nil
	case spent.Cost >= float64(b):
		return &Error{OverBudget, fmt.Sprintf("This run has cost $%.4f, which reaches the spending cap of $%s. Raise spending_cap in the settings to allow more.", spent.Cost, strconv.FormatFloat(float64(b), 'f', -1, 64))}
	case !model.Local && !model.Priced:
		return &Error{OverBudget, fmt.Sprintf("The price of %s at %s is unknown, so the spending cap cannot be kept. Choose another model, or remove spending_cap from the settings.", model.Model, model.Provider)}
	}
	return nil
}
