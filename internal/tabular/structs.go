package tabular

import (
	"reflect"
	"strings"

	"credence/internal/lists"
)

// Layout maps the fields of a struct to cells. A field with a `label` tag is a
// column, named by its `json` tag; `role:"parameter"` marks a parameter, and
// `role:"chance"` a Chance. Such fields are strings, booleans, ints, float64s or Cells.
type Layout[T any] struct {
	Columns []Column
	fields  [][]int
}

// LayoutOf returns the layout of the struct type T.
func LayoutOf[T any]() Layout[T] {
	var layout Layout[T]
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if label, ok := field.Tag.Lookup("label"); ok {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			role := field.Tag.Get("role")
			layout.Columns = append(layout.Columns, Column{Name: name, Label: label, Parameter: role == "parameter", Chance: role == "chance"})
			layout.fields = append(layout.fields, field.Index)
		}
	}
	return layout
}

// Append appends the cells of value to row.
func (l Layout[T]) Append(row []Cell, value T) []Cell {
	whole := reflect.ValueOf(value)
	for _, index := range l.fields {
		switch field := whole.FieldByIndex(index); {
		case field.CanInt():
			row = append(row, Number(field.Int()))
		case field.CanFloat():
			row = append(row, Number(field.Float()))
		case field.Kind() == reflect.Struct:
			row = append(row, field.Interface().(Cell))
		case field.Kind() != reflect.Bool:
			row = append(row, Text(field.String()))
		case field.Bool():
			row = append(row, Text("yes"))
		default:
			row = append(row, Text("no"))
		}
	}
	return row
}

// Reader returns a function, for one goroutine, that makes a T of a row. Columns
// match by name, so a table stored with other columns still reads: a field
// without one is zero, or NaN if it is a float.
func (l Layout[T]) Reader(frame Frame) func(Row) T {
	var value T
	fields, series := make([]reflect.Value, len(l.fields)), make([]*Series, len(l.fields))
	for i, column := range l.Columns {
		fields[i], series[i] = reflect.ValueOf(&value).Elem().FieldByIndex(l.fields[i]), frame.Named(column.Name)
	}
	return func(row Row) T {
		for i, field := range fields {
			switch cell := series[i].At(row); {
			case field.CanInt():
				field.SetInt(int64(cell.number))
			case field.CanFloat():
				field.SetFloat(cell.Float())
			case field.Kind() == reflect.Struct:
				*field.Addr().Interface().(*Cell) = cell
			case field.Kind() == reflect.Bool:
				field.SetBool(cell.text == "yes")
			default:
				field.SetString(cell.String())
			}
		}
		return value
	}
}

// Of returns a table with a row for each struct.
func Of[T any](values []T) Table {
	layout := LayoutOf[T]()
	rows := lists.Map(values, func(value T) []Cell { return layout.Append(make([]Cell, 0, len(layout.Columns)), value) })
	return Table{Columns: layout.Columns, Rows: rows}
}
