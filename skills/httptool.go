package skills

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// HTTPTool is a request that a skill declares. The skill fixes its server; the
// model gives only the parameters.
type HTTPTool struct {
	Name        string `json:"name"             yaml:"name"`
	Description string `json:"description"      yaml:"description"`
	Method      string `json:"method,omitempty" yaml:"method"` // GET or POST
	URL         string `json:"url"              yaml:"url"`    // {name} stands for a parameter
	// Parameters describes each by name. Those not in the URL join a GET's query or a POST's JSON body.
	Parameters map[string]string `json:"parameters,omitempty" yaml:"parameters"`
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*\}`) })

func (t HTTPTool) method() string { return strings.ToUpper(cmp.Or(t.Method, http.MethodGet)) }

func (t HTTPTool) check() error {
	address, err := url.Parse(t.URL)
	switch {
	case t.Name == "" || t.Description == "":
		return errors.New("it needs a name and a description")
	case t.method() != http.MethodGet && t.method() != http.MethodPost:
		return errors.New("its method must be GET or POST")
	case err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("its url must be an http or https address, with no {parameter} or password before the path")
	}
	for _, mark := range placeholder().FindAllString(t.URL, -1) {
		if _, declared := t.Parameters[strings.Trim(mark, "{}")]; !declared {
			return fmt.Errorf("its url has %s, which is not among its parameters", mark)
		}
	}
	return nil
}

func (t HTTPTool) usage(skill string) string {
	args := encode(t.Parameters)
	if len(t.Parameters) == 0 {
		args = []byte("{}")
	}
	return fmt.Sprintf(`%s: call skill {"name":%q,"tool":%q,"input":%s}`, strings.TrimSuffix(t.Description, "."), skill, t.Name, args)
}

func encode(values map[string]string) []byte {
	encoded, _ := json.Marshal(values) //nolint:errchkjson // It is plain data.
	return encoded
}

// Tool returns the HTTP tool with this name.
func (s *Skill) Tool(name string) (HTTPTool, error) {
	var names []string
	for _, tool := range s.Tools {
		if tool.Name == name {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	return HTTPTool{}, fmt.Errorf("the skill %s has no tool %q; its tools are: %s", s.Name, name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Request builds the request for these arguments. An argument stays one value, whatever it holds.
func (t HTTPTool) Request(ctx context.Context, args map[string]string) (request *http.Request, body string, err error) {
	rest := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Parameters)) {
		value, given := args[name]
		if !given {
			return nil, "", fmt.Errorf("input lacks %s (%s)", name, t.Parameters[name])
		}
		if !strings.Contains(t.URL, "{"+name+"}") {
			rest[name] = value
		}
	}
	fill := func(template string, escape func(string) string) string {
		return placeholder().ReplaceAllStringFunc(template, func(mark string) string { return escape(args[strings.Trim(mark, "{}")]) })
	}
	address, query, _ := strings.Cut(t.URL, "?")
	address, query = fill(address, url.PathEscape), fill(query, url.QueryEscape)
	if slices.ContainsFunc(strings.Split(address, "/"), func(part string) bool { return part == "." || part == ".." }) {
		return nil, "", errors.New("a part of the path cannot be . or two dots")
	}
	var content []byte
	if t.method() == http.MethodPost {
		content = encode(rest)
	} else {
		for _, name := range slices.Sorted(maps.Keys(rest)) {
			query = strings.TrimPrefix(query+"&"+url.QueryEscape(name)+"="+url.QueryEscape(rest[name]), "&")
		}
	}
	request, err = http.NewRequestWithContext(ctx, t.method(), strings.TrimSuffix(address+"?"+query, "?"), bytes.NewReader(content))
	if err == nil && content != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, string(content), err
}
