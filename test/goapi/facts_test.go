package goapi

import (
	"fmt"
	"go/types"
	"iter"
	"slices"
	"strings"
)

// describer turns packages into facts. A fact says nothing that may change freely, such as a parameter's name.
type describer struct {
	// publicNames has the name by which users know each type, so that moving a type behind an alias changes no fact.
	publicNames map[*types.TypeName]string
	facts       []string
}

// factsOf returns the facts about packages, sorted. A type with several names goes by the one in released, if any.
func factsOf(packages []*types.Package, released []string) []string {
	d := &describer{publicNames: map[*types.TypeName]string{}}
	for name, object := range exportedObjects(packages) {
		_, isType := object.(*types.TypeName)
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if !isType || !isNamed || named.Obj().Pkg() == nil || named.TypeArgs() != nil {
			continue
		}
		wasDefinedHere := slices.ContainsFunc(released, func(fact string) bool { return strings.HasPrefix(fact, "type "+name+" is ") })
		hasNoBetterName := named.Obj() == object || !isImportable(named.Obj())
		if wasDefinedHere || d.publicNames[named.Obj()] == "" && hasNoBetterName {
			d.publicNames[named.Obj()] = name
		}
	}
	for name, object := range exportedObjects(packages) {
		switch object := object.(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.spell(object.Type()))
		case *types.Func:
			d.add("func %s %s", name, d.spell(object.Type()))
		case *types.TypeName:
			d.addType(name, types.Unalias(object.Type()))
		}
	}
	slices.Sort(d.facts)
	return slices.Compact(d.facts)
}

func exportedObjects(packages []*types.Package) iter.Seq2[string, types.Object] {
	return func(yield func(string, types.Object) bool) {
		for _, p := range packages {
			for _, name := range p.Scope().Names() {
				object := p.Scope().Lookup(name)
				if object.Exported() && !yield(p.Path()+"."+name, object) {
					return
				}
			}
		}
	}
}

// isImportable reports whether a user can write the name under which a type was declared.
func isImportable(name *types.TypeName) bool {
	return name.Exported() && !slices.Contains(strings.Split(name.Pkg().Path(), "/"), "internal")
}

func (d *describer) add(format string, args ...any) {
	d.facts = append(d.facts, fmt.Sprintf(format, args...))
}

func (d *describer) addType(name string, t types.Type) {
	named, isNamed := t.(*types.Named)
	if !isNamed || d.publicNames[named.Obj()] != name {
		d.add("type %s = %s", name, d.spell(t))
		return
	}
	kind := d.spell(t.Underlying())
	if _, isStruct := t.Underlying().(*types.Struct); isStruct {
		kind = "a struct" // which may gain fields
		d.addFields(name, t, t)
	}
	d.add("type %s is %s%s", name, d.spellTypeParams(named.TypeParams()), kind)
	if types.Comparable(t) {
		d.add("comparable %s", name)
	}
	// The two method sets are listed apart, since they decide whether a value or only its pointer satisfies an interface.
	for receiver, methods := range map[string]*types.MethodSet{name: types.NewMethodSet(t), "*" + name: types.NewMethodSet(types.NewPointer(t))} {
		for method := range methods.Methods() {
			if method.Obj().Exported() {
				d.add("method %s.%s %s", receiver, method.Obj().Name(), d.spell(method.Type()))
			}
		}
	}
}

// addFields adds the fields that outer has from part, which is outer itself or a struct embedded in it.
func (d *describer) addFields(name string, outer, part types.Type) {
	if pointer, ok := part.Underlying().(*types.Pointer); ok {
		part = pointer.Elem()
	}
	fields, isStruct := part.Underlying().(*types.Struct)
	if !isStruct {
		return
	}
	for field := range fields.Fields() {
		selected, _, _ := types.LookupFieldOrMethod(outer, true, field.Pkg(), field.Name())
		if selected != field { // a field of the same name hides it
			continue
		}
		if field.Exported() {
			d.add("field %s.%s %s", name, field.Name(), d.spell(field.Type()))
		}
		if field.Exported() && part == outer {
			d.add("field %s.%s can be set in a literal", name, field.Name())
		}
		if field.Embedded() {
			d.addFields(name, outer, field.Type())
		}
	}
}

// spell writes a type without aliases or the names of parameters.
func (d *describer) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		name, isPublic := d.publicNames[t.Obj()]
		if !isPublic {
			name, _, _ = strings.Cut(t.String(), "[")
		}
		if t.TypeArgs() != nil {
			name += "[" + spellEach(t.TypeArgs().Types(), d.spell) + "]"
		}
		return name
	case *types.Basic:
		return types.Typ[t.Kind()].Name() // byte is uint8
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	case *types.Pointer:
		return "*" + d.spell(t.Elem())
	case *types.Slice:
		return "[]" + d.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), d.spell(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", d.spell(t.Key()), d.spell(t.Elem()))
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + d.spell(t.Elem())
	case *types.Signature:
		typeOf := func(v *types.Var) string { return d.spell(v.Type()) }
		params := spellEach(t.Params().Variables(), typeOf)
		if t.Variadic() {
			params += "..."
		}
		return fmt.Sprintf("%sfunc(%s) (%s)", d.spellTypeParams(t.TypeParams()), params, spellEach(t.Results().Variables(), typeOf))
	case *types.Struct:
		return "struct{" + spellEach(t.Fields(), func(f *types.Var) string { return f.Name() + " " + d.spell(f.Type()) }) + "}"
	case *types.Interface:
		if !t.IsMethodSet() {
			return t.String()
		}
		return "interface{" + spellEach(t.Methods(), func(m *types.Func) string { return m.Name() + " " + d.spell(m.Type()) }) + "}"
	default:
		return t.String()
	}
}

func (d *describer) spellTypeParams(params *types.TypeParamList) string {
	if params == nil {
		return ""
	}
	return "[" + spellEach(params.TypeParams(), func(p *types.TypeParam) string { return d.spell(p.Constraint()) }) + "] "
}

func spellEach[T any](items iter.Seq[T], spell func(T) string) string {
	var texts []string
	for item := range items {
		texts = append(texts, spell(item))
	}
	return strings.Join(texts, ", ")
}
