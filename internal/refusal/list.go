package refusal

import (
	"cmp"
	"errors"
	"strings"

	"credence/internal/lists"
)

// List is several refusals at once, such as those of a form's fields.
type List []*Error

// Join gathers the refusals in errs, and returns nil if there is none.
func Join(errs ...error) error {
	if list := All(errors.Join(errs...)); list != nil {
		return list
	}
	return nil
}

// All returns the outermost refusals in err's tree.
func All(err error) (list List) {
	switch err := err.(type) { //nolint:errorlint // this is the walk of the tree
	case *Error:
		return List{err}
	case interface{ Unwrap() error }:
		return All(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range err.Unwrap() {
			list = append(list, All(inner)...)
		}
	}
	return list
}

// Reason returns the text of the refusals in err for a page, if there are any.
func Reason(err error) (text string, refused bool) {
	list := All(err)
	return list.ForPage(), list != nil
}

// Rename lets change alter the field and label of a copy of each refusal in err,
// since a cache may share the originals. Any other error stays as it is.
func Rename(err error, change func(*Error)) error {
	list := All(err)
	if list == nil {
		return err
	}
	for i, original := range list {
		renamed := *original
		change(&renamed)
		list[i] = &renamed
	}
	return list
}

// Error names fields as a spec does.
func (l List) Error() string { return strings.Join(lists.Map(l, (*Error).Error), "; ") }

// ForPage names fields as a form does.
func (l List) ForPage() string {
	return strings.Join(lists.Map(l, func(e *Error) string { return e.under(cmp.Or(e.Label, e.Field)) }), "; ")
}

func (l List) Unwrap() []error { return lists.Map(l, func(e *Error) error { return e }) }

// Of returns the messages about a field.
func (l List) Of(field string) (messages []string) {
	for _, refused := range l {
		if refused.Field == field {
			messages = append(messages, refused.Message())
		}
	}
	return messages
}
