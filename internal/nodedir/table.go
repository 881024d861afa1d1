package nodedir

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

var textType = reflect.TypeFor[encoding.TextUnmarshaler]()

// A Setting is one field of Settings, under each of its names.
type Setting struct {
	Key, Flag, Variable string
	// Arg is the word of Help that stands for the value. A switch has none.
	Arg, Help string

	field reflect.StructField
}

// Table lists the settings.
func Table() (table []Setting) {
	for field := range reflect.TypeFor[Settings]().Fields() {
		if flag := field.Tag.Get("flag"); flag != "" {
			variable := "VALID_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
			table = append(table, Setting{keyOf(field), flag, variable, field.Tag.Get("arg"), field.Tag.Get("help"), field})
		}
	}
	return table
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// Names says, for an error, every place where a flag's value may have been set.
func Names(flag string) string {
	table := Table()
	s := table[slices.IndexFunc(table, func(s Setting) bool { return s.Flag == flag })]
	return fmt.Sprintf("--%s (or %s, or %q in %s)", s.Flag, s.Variable, s.Key, SettingsFile)
}

// A Layer is the settings that one source gives, to go over those of another.
type Layer struct {
	values Settings
	given  []Setting
}

// Environment returns the layer of the variables that are set and not empty.
func Environment(getenv func(string) string) (*Layer, error) {
	layer := new(Layer)
	for _, s := range Table() {
		texts := []string{strings.TrimSpace(getenv(s.Variable))}
		if texts[0] == "" {
			continue
		}
		if s.field.Type == reflect.TypeFor[[]string]() {
			texts = strings.FieldsFunc(texts[0], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		}
		for _, text := range texts {
			if err := layer.Set(s, text); err != nil {
				return nil, fault.Invalid.Errorf("%s: %w", s.Variable, err)
			}
		}
	}
	return layer, nil
}

// Set gives a setting a value, or adds one to a list. No text gives the default.
func (l *Layer) Set(s Setting, text string) (err error) {
	l.given = append(l.given, s)
	field := reflect.ValueOf(&l.values).Elem().FieldByIndex(s.field.Index)
	if text == "" && field.Kind() != reflect.Pointer {
		field.SetZero()
		return nil
	}
	switch target := field.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case **harmony.Network:
		*target = new(harmony.Network)
		**target, err = ReadNetwork(text)
	case *[]string:
		*target = append(*target, text)
	case *string:
		*target = text
	case *bool:
		*target, err = ParseSwitch(text)
	default:
		if decodeJSON([]byte(text), target) != nil {
			err = fmt.Errorf("%.40q is not %s", text, shapeOf(field.Type()))
		}
	}
	return err
}

// ParseSwitch reads the value of a setting that is on or off.
func ParseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%.40q is neither true nor false", text)
	}
	return on, nil
}

// Apply puts the layer over s.
func (l *Layer) Apply(s *Settings) {
	for _, given := range l.given {
		index := given.field.Index
		reflect.ValueOf(s).Elem().FieldByIndex(index).Set(reflect.ValueOf(l.values).FieldByIndex(index))
	}
}
