package setup

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/format"

	"yoke/llm"
	"yoke/llm/wire"
)

const chatMLConfig = `{"chat_template":"<|im_start|>{% if add_generation_prompt %}"}`

func digestOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// serve plays both Ollama, which answers a pull with the given lines, and
// Hugging Face. created receives each request to make a model.
func serve(t *testing.T, pull string) (ollama *Ollama, created <-chan api.CreateRequest) {
	t.Helper()
	requests := make(chan api.CreateRequest, 1)
	files := map[string]string{"model.safetensors": "weights", "tokenizer_config.json": chatMLConfig}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/pull", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, pull) })
	mux.HandleFunc("POST /api/blobs/{digest}", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.PathValue("digest") != "sha256:"+digestOf(string(body)) {
			http.Error(w, "digest mismatch", http.StatusBadRequest)
		}
	})
	mux.HandleFunc("HEAD /api/blobs/{digest}", http.NotFound)
	mux.HandleFunc("POST /api/create", func(w http.ResponseWriter, r *http.Request) {
		var request api.CreateRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		requests <- request
		fmt.Fprintln(w, `{"status":"success"}`)
	})
	mux.HandleFunc("GET /api/models/"+fallbackSource+"/tree/main", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `[{"type":"directory","path":"onnx"},{"type":"file","path":"README.md","size":1},
			{"type":"file","path":"model.safetensors","size":7,"lfs":{"oid":%q}},{"type":"file","path":"tokenizer_config.json","size":%d}]`,
			digestOf("weights"), len(chatMLConfig))
	})
	mux.HandleFunc("GET /"+fallbackSource+"/resolve/main/{file}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, files[r.PathValue("file")]) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_TOKEN", "")
	ollama, err := New(wire.Endpoint{BaseURL: server.URL}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return ollama, requests
}

func ignore(llm.Progress) {}

func TestPullSumsItsLayers(t *testing.T) {
	ollama, _ := serve(t, `{"digest":"a","total":90,"completed":30}
{"digest":"b","total":10,"completed":10}
{"digest":"a","total":90,"completed":90}
{"status":"success"}`)
	var done []int64
	name, err := ollama.GetRecommended(t.Context(), func(progress llm.Progress) { done = append(done, progress.Done) })
	if err != nil || !strings.HasPrefix(name, "qwen") || !slices.Equal(done, []int64{0, 30, 40, 100}) {
		t.Errorf("got %q, %v, with progress %v", name, err, done)
	}
}

func TestAFailedPullNamesItsCause(t *testing.T) {
	for pull, want := range map[string]string{
		`{"error":"pull model manifest: file does not exist"}`: "there is no model",
		`{"error":"no space left on device"}`:                  "no space left",
		`{"digest":"a","total":90,"completed":30}`:             "was cut",
	} {
		ollama, _ := serve(t, pull)
		if err := ollama.Pull(t.Context(), "m", ignore); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", pull, err)
		}
	}
}

func TestWithoutTheRegistryImportsFromHuggingFace(t *testing.T) {
	ollama, created := serve(t, `{"error":"pull model manifest: no such host"}`)
	var last llm.Progress
	name, err := ollama.GetRecommended(t.Context(), func(progress llm.Progress) {
		if progress.Total > 0 {
			last = progress
		}
	})
	if err != nil || name != "smollm2-1.7b-instruct" || last.Total == 0 || last.Done != last.Total {
		t.Fatalf("got %q, %v, ending at %+v", name, err, last)
	}
	request := <-created
	if !slices.Equal(slices.Sorted(maps.Keys(request.Files)), []string{"model.safetensors", "tokenizer_config.json"}) || request.Template != chatML {
		t.Errorf("created %+v", request)
	}
}

func TestImportsFromAFolder(t *testing.T) {
	for _, c := range []struct {
		files []string
		want  string // the file that is used, or the error
	}{
		{[]string{"a.Q8_0.gguf", "a.Q4_K_M.GGUF"}, "a.Q4_K_M.GGUF"},
		{[]string{"a.gguf", "b.gguf"}, "several GGUF files"},
		{[]string{"notes.txt"}, "no weights"},
	} {
		ollama, created := serve(t, "")
		dir := t.TempDir()
		for _, name := range c.files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		_, err := ollama.Import(t.Context(), dir, "mine", ignore)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(<-created)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v gave %s", c.files, got)
		}
	}
}

func TestImportOfWhatIsNotThere(t *testing.T) {
	ollama, _ := serve(t, "")
	for source, want := range map[string]string{"./absent.gguf": "no such folder or file", "nobody/nothing": "Hugging Face did not give it"} {
		if _, err := ollama.Import(t.Context(), source, "", ignore); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", source, err)
		}
	}
}

func TestUnpacksARelease(t *testing.T) {
	const script = "#!/bin/sh\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var packed io.WriteCloser = gzip.NewWriter(w)
		if strings.HasSuffix(r.URL.Path, ".zst") {
			packed, _ = zstd.NewWriter(w)
		}
		archive := tar.NewWriter(packed)
		err := archive.AddFS(fstest.MapFS{"bin": {Mode: fs.ModeDir | 0o755}, "bin/ollama": {Data: []byte(script), Mode: 0o755}})
		if err := errors.Join(err, archive.Close(), packed.Close()); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	for _, name := range []string{"/ollama.tar.zst", "/ollama.tgz"} {
		ollama := &Ollama{dir: t.TempDir()}
		err := ollama.unpack(t.Context(), server.URL+name, ignore)
		if _, missing := exec.LookPath(filepath.Join(ollama.prefix(), "bin", "ollama")); err != nil || missing != nil {
			t.Errorf("%s: %v, %v", name, err, missing)
		}
	}
}

func TestRecommendsByMemory(t *testing.T) {
	for memory, want := range map[float64]string{3.8: "qwen3.5:0.8b", 7.6: "qwen3.5:4b", 15.4: "qwen3.5:9b"} {
		if got, _ := recommend(uint64(memory * format.GibiByte)); got != want {
			t.Errorf("%g GiB gets %s", memory, got)
		}
	}
}
