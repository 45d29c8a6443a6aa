package skills

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"yoke/internal/paths"
	"yoke/internal/textfile"
)

//go:embed bundled
var bundledFiles embed.FS

// largestFolder bounds what Add copies, in bytes.
const largestFolder = 20 << 20

var bundled = sync.OnceValues(func() ([]*Skill, []error) {
	var skills []*Skill
	var problems []error
	files, _ := fs.Glob(bundledFiles, "bundled/*/"+FileName) // The pattern is well formed.
	for _, file := range files {
		text, _ := bundledFiles.ReadFile(file) // It was just listed.
		if skill, err := Parse(file, string(text)); err != nil {
			problems = append(problems, err)
		} else {
			skills = append(skills, skill)
		}
	}
	return skills, problems
})

// Library is the bundled skills and those in one folder, which it reads once,
// when first asked. A nil Library is empty.
type Library struct {
	folder string
	load   func() ([]*Skill, []error)
}

// Open uses a folder of the person's own skills, which need not exist.
func Open(folder string) *Library {
	l := &Library{folder: folder}
	l.load = sync.OnceValues(l.read)
	return l
}

// All returns the person's skills, then the bundled ones that they do not
// replace, and what is wrong with each that was left out.
func (l *Library) All() (skills []*Skill, problems []error) {
	if l == nil {
		return nil, nil
	}
	return l.load()
}

func (l *Library) read() (skills []*Skill, problems []error) {
	entries, err := os.ReadDir(l.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, err)
	}
	for _, entry := range entries {
		folder := filepath.Join(l.folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if info, err := os.Stat(folder); err == nil && !info.IsDir() {
			if strings.EqualFold(filepath.Ext(folder), ".md") && !strings.EqualFold(entry.Name(), "README.md") {
				problems = append(problems, fmt.Errorf("%s: a skill needs a folder of its own; `yoke skills add` makes one", folder))
			}
			continue
		}
		skill, file, err := readSkill(folder)
		if err == nil && skill.Name != entry.Name() {
			err = fmt.Errorf("%s: the name %s differs from its folder's; rename one of them", file, skill.Name)
		}
		if err != nil {
			problems = append(problems, err)
			continue
		}
		skill.Folder = folder
		skills = append(skills, skill)
	}
	builtIn, broken := bundled()
	for _, skill := range builtIn {
		if named(skills, skill.Name) == nil {
			skills = append(skills, skill)
		}
	}
	return skills, append(problems, broken...)
}

func named(skills []*Skill, name string) *Skill {
	if i := slices.IndexFunc(skills, func(s *Skill) bool { return s.Name == name }); i >= 0 {
		return skills[i]
	}
	return nil
}

// readSkill reads a skill's folder, or its file under any name.
func readSkill(path string) (skill *Skill, file string, err error) {
	file = path
	if entries, err := os.ReadDir(path); err == nil {
		i := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), FileName) })
		if i < 0 {
			return nil, "", fmt.Errorf("%s holds no %s", path, FileName)
		}
		file = filepath.Join(path, entries[i].Name())
	}
	text, err := readText(file)
	if err == nil {
		skill, err = Parse(file, text)
	}
	return skill, file, err
}

func readText(file string) (string, error) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("there is no file %s", file)
	}
	text, isText, err := textfile.Read(file)
	if err == nil && !isText {
		err = fmt.Errorf("%s is not a text file", file)
	}
	return text, err
}

// Find returns the skill with this name.
func (l *Library) Find(name string) (*Skill, error) {
	skills, _ := l.All()
	if skill := named(skills, name); skill != nil {
		return skill, nil
	}
	return nil, fmt.Errorf("there is no skill %q", name)
}

// File returns a text file that lies in the skill's folder.
func (s *Skill) File(name string) (string, error) {
	folder, err := filepath.EvalSymlinks(s.Folder)
	if err == nil && s.Folder != "" {
		file, _ := filepath.EvalSymlinks(filepath.Join(folder, name)) // A failure gives a path outside the folder.
		if inside, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(inside) && !isHidden(inside) {
			return readText(file)
		}
	}
	return "", fmt.Errorf("the skill %s has no file %q", s.Name, name)
}

func isHidden(path string) bool { return strings.Contains("/"+filepath.ToSlash(path), "/.") }

// ErrExists is Add's error for a name that one of the person's skills has.
var ErrExists = errors.New("you have a skill of that name")

// Add copies in a skill's folder, or a lone Markdown file, if it is valid.
func (l *Library) Add(path string, replace bool) (*Skill, error) {
	skill, file, err := readSkill(path)
	if err != nil {
		return nil, err
	}
	skill.Folder = filepath.Join(l.folder, skill.Name)
	if _, err := os.Lstat(skill.Folder); err == nil && !replace {
		return nil, fmt.Errorf("%s: %w", skill.Name, ErrExists)
	}
	if err := paths.MakePrivate(l.folder); err != nil {
		return nil, err
	}
	draft, err := os.MkdirTemp(l.folder, ".adding-*")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)
	if file != path {
		err = copyFolder(path, file, draft)
	}
	if err == nil {
		err = copyFile(file, filepath.Join(draft, FileName))
	}
	if err == nil {
		err = os.RemoveAll(skill.Folder)
	}
	if err != nil {
		return nil, err
	}
	return skill, os.Rename(draft, skill.Folder)
}

// copyFolder leaves out links and hidden files, which may lead to or hold more than the skill.
func copyFolder(from, except, to string) error {
	var size int64
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source := filepath.Join(from, name)
		switch {
		case err != nil || name == ".":
			return err
		case isHidden(name) && entry.IsDir():
			return fs.SkipDir
		case isHidden(name) || !entry.Type().IsRegular() || source == except:
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += info.Size(); size > largestFolder {
			return fmt.Errorf("%s holds over %d MB; add its %s alone", from, largestFolder>>20, FileName)
		}
		return copyFile(source, filepath.Join(to, name))
	})
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return paths.WritePrivate(to, content)
}

// Remove deletes one of the person's skills, even a broken one.
func (l *Library) Remove(name string) error {
	entries, _ := os.ReadDir(l.folder) // Without the folder there is nothing to remove.
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name }) {
		return os.RemoveAll(filepath.Join(l.folder, name))
	}
	if _, err := l.Find(name); err != nil {
		return err
	}
	return fmt.Errorf("%s is bundled; to change it, add a skill of your own with that name", name)
}
