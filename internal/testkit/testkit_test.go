package testkit

import "testing"

func TestFindRef(t *testing.T) {
	const view = `[1] link Save draft [2] link "Save" → /save
[3] button "Save" disabled
[4] textbox "Say \"hi\"" = "Save"`
	for name, want := range map[string]int{"Save draft": 1, "Save": 2, "button Save": 3, `Say "hi"`: 4, "Sav": 0} {
		if got, ok := FindRef(view, name); got != want || ok != (want != 0) {
			t.Errorf("FindRef(%q) = %d, %v; want %d", name, got, ok, want)
		}
	}
}
