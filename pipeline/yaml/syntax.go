package yaml

import (
	"errors"
	"iter"
	"regexp"
	"strings"

	goyaml "github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	yamlparser "github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// These have limits, because the YAML library takes quadratic time in each.
const (
	maxTokens     = 40000
	MaxNesting    = 32
	maxBlankLines = 200
)

const quoteAdvice = "put the whole value in single quotes"

// Parse returns the tree of an excerpt, or nil if that is empty or faulty.
func (p *Parser) Parse(text Excerpt) (found *Node) {
	p.Source, p.weight = text, 0
	tokens := p.tokenize(text)
	for tokens := range splitDocuments(tokens) {
		switch tree := p.tree(tokens); {
		case p.Err != nil:
			return nil
		case tree == nil || tree.Shape == Nothing:
		case found != nil:
			p.Fail(tree, `put the "---" between two pipelines on a line of its own`)
			return nil
		default:
			found = tree
		}
	}
	return found
}

// tokenize returns nothing if there are too many tokens. The lexer cannot be stopped, and each token takes
// some 500 bytes, so it is given ever longer starts of a large document.
func (p *Parser) tokenize(text Excerpt) (tokens token.Tokens) {
	const stride = 128 << 10
	masked := maskReferences(text.Text)
	for size := 0; size < len(masked); {
		size = min(size+stride, len(masked))
		tokens = lexer.Tokenize(masked[:size])
		count := 0
		for _, t := range tokens {
			moved := *t.Position
			moved.Line += text.Before
			if t.Position = &moved; t.Type == token.CommentType || t.Type == token.DocumentHeaderType {
				continue
			}
			if count++; count > maxTokens {
				p.Fail(placeOf(t), "the pipeline has more than %d keys, values and marks; split it", maxTokens)
				return nil
			}
		}
	}
	return tokens
}

// splitDocuments does the parser's own job, because it drops all that follows an empty document.
func splitDocuments(tokens token.Tokens) iter.Seq[token.Tokens] {
	return func(yield func(token.Tokens) bool) {
		var document token.Tokens
		directiveLine := 0
		for _, t := range tokens {
			switch {
			case t.Type == token.DirectiveType && len(document) == 0 && strings.HasPrefix(nextValue(t), "YAML"):
				directiveLine = t.Position.Line
			case t.Type == token.CommentType || t.Position.Line == directiveLine:
			case t.Type != token.DocumentHeaderType && t.Type != token.DocumentEndType:
				document = append(document, t)
			case !yield(document):
				return
			default:
				document = nil
			}
		}
		yield(document)
	}
}

func nextValue(t *token.Token) string {
	if t.Next == nil {
		return ""
	}
	return t.Next.Value
}

func (p *Parser) tree(tokens token.Tokens) *Node {
	if p.screen(tokens); p.Err != nil || len(tokens) == 0 {
		return nil
	}
	file, err := yamlparser.Parse(tokens, 0, yamlparser.AllowDuplicateMapKey())
	if err != nil {
		at, message := placeOf(tokens[0]), err.Error()
		if fault, ok := errors.AsType[goyaml.Error](err); ok && fault.GetToken() != nil {
			at, message = placeOf(fault.GetToken()), fault.GetMessage()
		}
		p.Fail(at, "%s", explainSyntax(message, p.line(at.Line)))
		return nil
	}
	if len(file.Docs) != 1 || file.Docs[0].Body == nil {
		p.Fail(placeOf(tokens[0]), `this is not a pipeline; it needs "steps", with a read and a write`)
		return nil
	}
	p.anchors = map[string]*Node{}
	return p.convert(file.Docs[0].Body)
}

// screen limits the nesting before parsing, refuses tags, and lets a lone dash be a value.
func (p *Parser) screen(tokens token.Tokens) {
	brackets, dashes := 0, 0
	for i, t := range tokens {
		switch t.Type {
		case token.TagType:
			p.Fail(placeOf(t), `YAML reads a value that starts with "!" as a tag; %s, or write "not"`, quoteAdvice)
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
			if t.Value == "-" && isWholeValue(tokens, i) {
				t.Type, t.Indicator, t.CharacterType = token.StringType, token.NotIndicator, token.CharacterTypeMiscellaneous
			}
		default:
			dashes = 0
		}
		if brackets+dashes > MaxNesting {
			p.Fail(placeOf(t), "values are nested more than %d deep", MaxNesting)
		}
	}
}

// isWholeValue reports whether a token is all that follows a key on its line or in its braces.
func isWholeValue(tokens token.Tokens, i int) bool {
	line := tokens[i].Position.Line
	if i == 0 || tokens[i-1].Type != token.MappingValueType || tokens[i-1].Position.Line != line {
		return false
	}
	return i+1 == len(tokens) || tokens[i+1].Position.Line != line ||
		tokens[i+1].Type == token.MappingEndType || tokens[i+1].Type == token.CollectEntryType
}

// explainSyntax says what to do about the ways in which an expression or a URL trips YAML.
func explainSyntax(message, line string) string {
	for _, trap := range []struct{ pattern, explanation string }{
		{`^ *\t`, "does not allow tabs in indentation; use spaces"},
		{`(^ *-?|:)\x{a0}`, "does not take a no-break space (U+00A0) for a space; type the spaces on this line again"},
		{` \? .*: `, `reads the ":" of "a ? b : c" as the end of a key; ` + quoteAdvice},
		{`: +("[^"]*"|'[^']*') *[^\s,}\]#]`, "ends a value that starts with a quote at the closing quote; " + quoteAdvice},
		{`\{.*: +[^\s\[{"'][^,:]*\[`, `does not allow "[" in a value between braces; ` + quoteAdvice},
		{`: +[*&@%` + "`]", "gives the first character of this value a meaning of its own; " + quoteAdvice},
	} {
		if regexp.MustCompile(trap.pattern).MatchString(line) {
			return "YAML " + trap.explanation
		}
	}
	return "this is not valid YAML: " + message + "; check the indentation, brackets and quotes"
}

func placeOf(t *token.Token) *Node {
	if t == nil || t.Position == nil {
		return FileStart()
	}
	return &Node{Line: max(t.Position.Line, 1), Column: t.Position.Column}
}
