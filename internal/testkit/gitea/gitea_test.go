//go:build unix

package gitea

import (
	"net/http"
	"testing"
)

func TestStartsWithAUserAndARepository(t *testing.T) {
	site := Start(t)
	var readme struct{ Name string }
	site.API(http.MethodGet, "/repos/"+User+"/"+Repo+"/contents/README.md", nil, &readme)
	if readme.Name != "README.md" {
		t.Errorf("the repository's README is %q", readme.Name)
	}
}
