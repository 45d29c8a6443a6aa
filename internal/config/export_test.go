package config

import (
	"strings"
	"testing"
)

func TestExportedSettingsHoldNoSecretAndLoadAgain(t *testing.T) {
	settings, err := parse([]byte(`
provider = "office"
model = "big"
base_url = "https://models.example/v1?key=SECRET"
[roles.vision]
model = "small"
base_url = "localhost:8080?key=SECRET"
[providers.office]
base_url = "https://models.example/v1"
headers = { Authorization = "Bearer SECRET" }
[agent]
search_url = "https://find.example/?token=SECRET&q=%s"
`))
	if err != nil {
		t.Fatal(err)
	}
	text, err := settings.WithoutSecrets()
	if err != nil || strings.Contains(string(text), "SECRET") {
		t.Fatalf("%v\n%s", err, text)
	}
	again, err := parse(text)
	if err != nil || again.BaseURL != "https://models.example/v1" || again.Roles["vision"].BaseURL != "localhost:8080" {
		t.Errorf("%v\n%s", err, text)
	}
	if settings.Providers["office"].Headers == nil {
		t.Error("exporting changed the settings in use")
	}
}
