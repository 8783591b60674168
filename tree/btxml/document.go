package btxml

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Document is a file and all that it includes. It never changes.
type Document struct {
	root   *tag   // with the contents of each included file in place of its <include>
	trees  []*tag // the <BehaviorTree> elements
	byID   map[string]*tag
	models []*tag // what the <TreeNodesModel> elements hold
}

// ReadFile reads a tree's file, a file of node models, or a Groot2 project.
func ReadFile(name string) (*Document, error) {
	return read(func(name string) (fs.File, error) { return os.Open(name) }, name)
}

// ReadFS is [ReadFile] for another file system, such as an embedded one.
func ReadFS(files fs.FS, name string) (*Document, error) { return read(files.Open, name) }

func read(open func(string) (fs.File, error), name string) (*Document, error) {
	r := &reader{open: open, done: map[string]bool{}}
	root, err := r.read(filepath.Clean(name), 0)
	if err != nil {
		return nil, err
	}
	d := &Document{root: root, byID: map[string]*tag{}}
	for _, child := range root.children {
		switch child.name {
		case "TreeNodesModel":
			d.models = append(d.models, child.children...)
		case "BehaviorTree":
			id := child.get("ID")
			if first := d.byID[id]; first != nil && first.file == child.file {
				return nil, child.errorf("the tree of line %d has the ID %q too; give each its own", first.line, id)
			}
			d.trees, d.byID[id] = append(d.trees, child), child
		}
	}
	// As in BehaviorTree.CPP, a file's own tree replaces an included one.
	replaced := func(t *tag) bool { return t.name == "BehaviorTree" && d.byID[t.get("ID")] != t }
	d.trees, root.children = slices.DeleteFunc(d.trees, replaced), slices.DeleteFunc(root.children, replaced)
	return d, nil
}

func (d *Document) treeIDs() (ids []string) {
	for _, t := range d.trees {
		ids = append(ids, t.get("ID"))
	}
	return ids
}

type reader struct {
	open  func(string) (fs.File, error)
	chain []string // the files being read, outermost first
	done  map[string]bool
	bytes int64
}

// read is given the format of the file that includes this one, or 0.
func (r *reader) read(name string, includer int) (*tag, error) {
	file, err := r.open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1-r.bytes))
	file.Close()
	if err != nil {
		return nil, err
	} else if r.bytes += int64(len(data)); r.bytes > maxBytes {
		return nil, position{name, 1}.errorf("the document is larger than the limit of %d MiB", maxBytes>>20)
	}
	root, err := parseTags(name, data)
	if err != nil {
		return nil, err
	}
	format, err := formatOf(root, includer)
	if format == 3 {
		err = upgrade(root)
	}
	if err != nil {
		return nil, err
	}

	r.done[name], r.chain = true, append(r.chain, name)
	var included, own []*tag
	for _, child := range root.children {
		if child.name == "include" {
			contents, err := r.include(child, format)
			if err != nil {
				return nil, err
			}
			if len(contents) > 0 {
				contents[0].before = slices.Concat(child.before, contents[0].before)
			} else {
				root.after = slices.Concat(child.before, root.after)
			}
			included = append(included, contents...)
		} else if meant := nearest(child.name, []string{"BehaviorTree", "TreeNodesModel", "include"}); meant != "" && meant != child.name {
			return nil, child.errorf("<root> cannot hold <%s>; did you mean %s?", child.name, meant)
		} else {
			own = append(own, child)
		}
	}
	root.children = append(included, own...)
	if format == 3 {
		root.children = keepFirstTrees(root.children)
	}
	r.chain = r.chain[:len(r.chain)-1]
	return root, nil
}

// keepFirstTrees drops each tree whose ID an earlier one has, as format 3 does.
func keepFirstTrees(tags []*tag) []*tag {
	first := map[string]*tag{}
	return slices.DeleteFunc(tags, func(t *tag) bool {
		if t.name != "BehaviorTree" {
			return false
		}
		id := t.get("ID")
		first[id] = cmp.Or(first[id], t)
		return first[id].file != t.file // twins in one file are a mistake
	})
}

func (r *reader) include(t *tag, format int) ([]*tag, error) {
	name, err := includedPath(t)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(r.chain, name):
		return nil, t.errorf("the includes go in a circle: %s → %s", strings.Join(r.chain, " → "), name)
	case r.done[name]:
		return nil, nil
	case len(r.done) == maxFiles:
		return nil, t.errorf("the document includes more than the limit of %d files", maxFiles)
	}
	root, err := r.read(name, format)
	if _, located := err.(*Error); err != nil && !located { //nolint:errorlint // read wraps nothing
		return nil, t.errorf("cannot include: %v", err)
	} else if err != nil {
		return nil, err
	}
	if len(root.children) > 0 { // the file's heading, such as its licence, has no <root> to stay with
		root.children[0].before = slices.Concat(root.before, root.after, root.children[0].before)
	}
	return root.children, nil
}

func includedPath(t *tag) (string, error) {
	name, rosPackage := strings.ReplaceAll(t.get("path"), `\`, "/"), t.get("ros_pkg")
	switch {
	case name == "":
		return "", t.errorf(`<include> needs a path, as in <include path="dock.xml"/>`)
	case filepath.IsAbs(name):
		return filepath.Clean(name), nil
	case rosPackage == "":
		return filepath.Join(filepath.Dir(t.file), name), nil
	}
	for _, prefix := range filepath.SplitList(os.Getenv("AMENT_PREFIX_PATH")) {
		share := filepath.Join(prefix, "share", rosPackage)
		if _, err := os.Stat(share); err == nil {
			return filepath.Join(share, name), nil
		}
	}
	return "", t.errorf("the ROS package %q is not in AMENT_PREFIX_PATH; source its workspace's setup file", rosPackage)
}

// main returns the tree of an ID, or for an empty one the tree to execute.
func (d *Document) main(id string) (*tag, error) {
	named, _ := d.root.find("main_tree_to_execute")
	if id != "" {
		named = attribute{position: d.root.position, value: id}
	}
	switch outermost := d.outermost(); {
	case named.value != "":
		return d.tree(named)
	case len(d.trees) == 0:
		return nil, d.root.errorf("there is no <BehaviorTree>")
	case len(outermost) > 1:
		return nil, d.root.errorf("there are several trees; choose one of %.200s, or name it in main_tree_to_execute", strings.Join(d.treeIDs(), ", "))
	case len(outermost) == 1:
		return outermost[0], nil
	}
	return d.trees[0], nil // which is recursive, and is refused for that
}

func (d *Document) tree(id attribute) (*tag, error) {
	if found := d.byID[id.value]; found != nil {
		return found, nil
	}
	const advice = "<include> the file that has it, or declare that file"
	return nil, id.errorf("there is no tree %q; %s", id.value, suggest(id.value, slices.Collect(maps.Keys(d.byID)), advice))
}

// outermost returns the trees that are no other's subtree.
func (d *Document) outermost() []*tag {
	used := map[string]bool{}
	for _, t := range d.trees {
		t.walk(func(t *tag) {
			if t.name == subTree {
				used[t.get("ID")] = true
			}
		})
	}
	return slices.DeleteFunc(slices.Clone(d.trees), func(t *tag) bool { return used[t.get("ID")] })
}

func (t *tag) walk(visit func(*tag)) {
	visit(t)
	for _, child := range t.children {
		child.walk(visit)
	}
}
