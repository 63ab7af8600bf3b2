// Package regex matches regular expressions as package regexp does, but faster and without allocating.
package regex

import (
	"regexp"
	"regexp/syntax"
	"sync"
	"unicode/utf8"
)

// Program is a regular expression, made ready for a search that takes a run of like characters in one step,
// and tries no way that the next character rules out. It is safe for concurrent use.
type Program struct {
	Regexp *regexp.Regexp
	steps  []instruction
	start  uint32
	// anchored is set if a match can only start where the line does.
	anchored bool
	// passed holds bytes with which no match starts.
	passed *[256]bool
	// leading is the class of the run that every match starts with, or nil.
	leading *class
	// runs is how many steps are runs. There are none if a loop can go round with no character, as in (a*)*.
	runs       int
	emptyLoops bool
	// searches lends *Search to Each.
	searches sync.Pool
}

// These stand in for a choice that repeats a class as often as it can, and as seldom as it can.
const instRun, instLazyRun syntax.InstOp = 254, 255

type instruction struct {
	Op       syntax.InstOp
	Out, Arg uint32
	// run numbers the runs.
	run int
	// class is what a character or a run takes.
	class *class
	// passed holds bytes that a lazy run takes, and with which what follows it cannot start.
	passed *[256]bool
	// first has the characters with which a match can go on from here.
	first filter
}

// Compile takes what regexp.Compile has made.
func Compile(checked *regexp.Regexp) *Program {
	tree, _ := syntax.Parse(checked.String(), syntax.Perl)
	compiled, _ := syntax.Compile(tree.Simplify())
	p := &Program{Regexp: checked, steps: stepsOf(compiled), start: uint32(compiled.Start)}
	p.anchored = compiled.StartCond()&syntax.EmptyBeginText != 0
	begun, done := make([]bool, len(p.steps)), make([]bool, len(p.steps))
	for at := range p.steps {
		p.findFirst(uint32(at), begun, done)
	}
	for at := range p.steps {
		p.fuseRun(uint32(at))
	}
	p.passed, p.leading = bytesOutside(&p.steps[p.start].first), p.leadingRun()
	p.searches.New = func() any { return p.NewSearch() }
	return p
}

func stepsOf(compiled *syntax.Prog) []instruction {
	// The copies that a repeat makes of a class have the same runes, and share it.
	steps, classes := make([]instruction, len(compiled.Inst)), map[*rune]*class{}
	for at, inst := range compiled.Inst {
		steps[at] = instruction{Op: inst.Op, Out: inst.Out, Arg: inst.Arg}
		switch {
		case inst.Op < syntax.InstRune:
		case len(inst.Rune) == 0:
			steps[at].Op = syntax.InstFail
		default:
			if classes[&inst.Rune[0]] == nil {
				classes[&inst.Rune[0]] = newClass(inst)
			}
			steps[at].Op, steps[at].class = syntax.InstRune, classes[&inst.Rune[0]]
		}
	}
	return steps
}

// findFirst follows every way from a step to its first character.
func (p *Program) findFirst(at uint32, begun, done []bool) filter {
	step := &p.steps[at]
	if begun[at] {
		p.emptyLoops = p.emptyLoops || !done[at]
		return step.first
	}
	begun[at], step.first = true, everything() // That is safe for a way that comes back here with no character.
	switch step.Op {
	case syntax.InstMatch, syntax.InstFail:
	case syntax.InstRune:
		step.first = step.class.filter
	case syntax.InstAlt:
		step.first = p.findFirst(step.Out, begun, done).or(p.findFirst(step.Arg, begun, done))
	default:
		step.first = p.findFirst(step.Out, begun, done)
	}
	done[at] = true
	return step.first
}

// fuseRun turns a choice into a run, if one of its ways is a character and then the same choice again.
func (p *Program) fuseRun(at uint32) {
	choice := &p.steps[at]
	if choice.Op != syntax.InstAlt || p.emptyLoops {
		return
	}
	switch first, second := &p.steps[choice.Out], &p.steps[choice.Arg]; {
	case first.Op == syntax.InstRune && first.Out == at:
		choice.Op, choice.Out, choice.class = instRun, choice.Arg, first.class
	case second.Op == syntax.InstRune && second.Out == at:
		choice.Op, choice.passed = instLazyRun, bytesOutside(&first.first)
		for b := range choice.passed {
			choice.passed[b] = choice.passed[b] && second.class.bytes[b]
		}
	default:
		return
	}
	choice.run, p.runs = p.runs, p.runs+1
}

// bytesOutside returns the bytes that start no character of a filter.
func bytesOutside(f *filter) *[256]bool {
	var outside [256]bool
	for b := range outside {
		outside[b] = b < utf8.RuneSelf && !f.has(byte(b)) || b >= utf8.RuneSelf && (b < firstLead || !f.hasWide())
	}
	return &outside
}

// leadingRun returns the class of the x* or x+ with which the pattern starts, or nil.
func (p *Program) leadingRun() *class {
	step := &p.steps[p.start]
	for step.Op == syntax.InstCapture {
		step = &p.steps[step.Out]
	}
	next := &p.steps[step.Out]
	if step.Op == instRun || step.Op == syntax.InstRune && next.Op == instRun && next.class == step.class {
		return step.class
	}
	return nil
}
