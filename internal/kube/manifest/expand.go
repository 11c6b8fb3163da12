package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// location identifies, in an error, something that has no name.
type location struct {
	file string
	line int
	// item is the position in nested lists, such as ", item 3".
	item string
}

func (l location) inItem(index int) location {
	l.item += fmt.Sprintf(", item %d", index+1)
	return l
}

func (l location) errorf(format string, args ...any) error {
	return &Error{File: l.file, Line: l.line, Err: fmt.Errorf("line %d%s: %w", l.line, l.item, fmt.Errorf(format, args...))}
}

var errNoKind = errors.New("has no kind; add it, or check whether the file is cut off")

// addDocument adds the objects of a top-level value, and skips one that is not meant for a cluster.
func (r *reader) addDocument(at location, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		if meantAsObject(value) {
			r.addObject(at, value)
		}
	case []any: // What `jq .items` prints.
		for i, item := range value {
			if content, ok := item.(map[string]any); ok {
				r.addDocument(at.inItem(i), content)
			}
		}
	default:
		r.fail(at.errorf("found bare text where an object should be; is the file cut off?"))
	}
}

func (r *reader) addObject(at location, content map[string]any) {
	head := unstructured.Unstructured{Object: content}
	object := Object{File: at.file, Line: at.line, GVK: head.GroupVersionKind(), Namespace: head.GetNamespace(), Name: head.GetName()}
	_, hasItems := content["items"]
	namespace, _, _ := unstructured.NestedFieldNoCopy(content, "metadata", "namespace") // Bad metadata has no name either.
	_, namespaceIsText := namespace.(string)
	label := strings.TrimSpace(head.GetKind() + " " + object.Name)
	switch {
	case IsEncrypted(head.GetKind()):
		r.set.Unread = append(r.set.Unread, &Unread{
			What: "a manifest", File: at.file, Line: at.line, Cause: Encrypted, Supply: "sops decrypt " + Quote(at.file), Unwaivable: true,
		})
	case head.GetKind() == "":
		r.fail(at.errorf("%s %w", strings.TrimSpace("object "+object.Name), errNoKind))
	case object.GVK.Version == "":
		r.fail(at.errorf("%s needs an apiVersion, such as v1 or networking.k8s.io/v1", label))
	case object.GVK.Kind == "List" || hasItems && object.Name == "" && strings.HasSuffix(object.GVK.Kind, "List"):
		r.addList(at, object.GVK, content)
	case object.Name == "" && (head.GetGenerateName() == "" || isOurs(object.GVK)):
		r.fail(at.errorf("%s needs metadata.name, as a string; add it, or check whether the file is cut off", label))
	case namespace != nil && !namespaceIsText:
		r.fail(object.Errorf("metadata.namespace must be a string; quote it"))
	default:
		var err error
		if object.JSON, err = json.Marshal(content); err != nil {
			r.fail(object.Errorf("%w", err))
			return
		}
		object.setNamespace()
		r.set.Objects = append(r.set.Objects, object)
	}
}

// complete checks the object's kind, and admits it if that is Portico's and all of its values are known.
func (o *Object) complete() (err error) {
	if o.isEncrypted() {
		o.Doubt = Encrypted
	}
	if !isOurs(o.GVK) {
		return checkSpelling(o.GVK)
	}
	if o.Unknown() != nil {
		_, err = schemaOf(o.GVK)
		return err
	}
	content := o.Content()
	if err = admit(o.GVK, content); err == nil {
		o.JSON, err = json.Marshal(content)
	}
	return err
}

func (r *reader) addList(at location, gvk schema.GroupVersionKind, content map[string]any) {
	value, found := content["items"]
	items, isList := value.([]any)
	if !found || value != nil && !isList {
		r.fail(at.errorf("%s needs a list of items; is the file cut off?", gvk.Kind))
	}
	if (&unstructured.Unstructured{Object: content}).GetContinue() != "" {
		r.fail(at.errorf("%s is one page of a longer list; fetch it again without a limit", gvk.Kind))
	}
	for i, value := range items {
		item, ok := value.(map[string]any)
		if !ok {
			r.fail(at.inItem(i).errorf("not an object; is the file cut off?"))
			continue
		}
		// The API server leaves the type out of a typed list's items.
		if itemKind := strings.TrimSuffix(gvk.Kind, "List"); itemKind != "" {
			if item["kind"] == nil {
				item["kind"] = itemKind
			}
			if item["apiVersion"] == nil {
				item["apiVersion"] = gvk.GroupVersion().String()
			}
		}
		r.addObject(at.inItem(i), item)
	}
}
