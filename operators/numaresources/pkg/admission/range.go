package admission

// Range is an amount that is known to lie between two bounds.
type Range struct{ Min, Max int64 }

func exactly(n int64) Range { return Range{n, n} }

func (r Range) plus(o Range) Range { return Range{r.Min + o.Min, r.Max + o.Max} }

// minus subtracts from an amount that cannot be negative.
func (r Range) minus(o Range) Range { return Range{max(0, r.Min-o.Max), max(0, r.Max-o.Min)} }

// hull returns the narrowest range that includes both.
func (r Range) hull(o Range) Range { return Range{min(r.Min, o.Min), max(r.Max, o.Max)} }

func (r Range) includes(n int64) bool { return r.Min <= n && n <= r.Max }

func (r Range) atLeast(n int64) certainty { return judge(r.Min >= n, r.Max >= n) }

// certainty is a truth value. The builtins min and max are its "and" and "or".
type certainty int8

const (
	no certainty = iota
	maybe
	yes
)

func judge(surely, possibly bool) certainty {
	switch {
	case surely:
		return yes
	case possibly:
		return maybe
	default:
		return no
	}
}

func certain(fact bool) certainty { return judge(fact, fact) }

func (c certainty) not() certainty { return yes - c }
