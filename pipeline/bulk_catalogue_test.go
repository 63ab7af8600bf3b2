package pipeline

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// ruleForms are pipelines in several styles of YAML. Each @ is followed by the kind of text that goes there.
func ruleForms() []string {
	const fields = "fields: {device: string, temp: float, n: int, at: time}"
	return []string{
		`# The rule for @w.
name: @N
labels: {site: @w, tier: "@w"}
goals: {latency: @d}
steps:
  - read: {url: in/events.json, follow: true, ` + fields + `}
  - name: @w
    filter: device == "@s" && temp > @f
  - aggregate: {by: [device], window: {tumble: @d}, compute: {hot: 'sum(temp * @f)', n: count()}}
  - write: {url: out/@w.@e}
`,
		`name: "@N"
rejects: ${OUT}/@w.json
steps:
- name: in
  read:
    url: mqtt://${USER}:${PASSWORD}@@${HOST:-broker}/sensors/@t
    ` + fields + `
- filter: |
    device in [@l] || at > "@T"
    || n % @i == 0
- map: &extra
    rule: '"@s"'
- alert: {by: [device], when: "temp > @f", for: @d}
- write:
    url: mqtt://broker:1884/alerts/@w/{@F}
    qos: @i
`,
		`{"name": "@N", "steps": [{"name": "@w", "read": {"url": "@w.csv", "fields": {"device": "string", "n": "int"}}},
 {"name": "@w", "filter": "device matches \"@w\" and n in @i..9"},
 {"write": {"url": "https://hooks.example/@w/{device}?k=${TOKEN}"}},
 {"from": "@w", "write": {"url": "@w/"}}]}
`,
		`name: @N
steps:
  - {name: a, read: {url: "${@V}", ` + fields + `, time: at}}
  - filter: n > @i
      and n < 100
  - aggregate: &same {compute: {n: sum(n + @i)}}
  - write: {url: @w}
  - {from: a, aggregate: {compute: {n: sum(n + @i)}}, parallelism: @i}
  - write: {url: @w}
`,
		`# @w: the rule for @w
name: @N
rejects: {url: "${OUT}/@R.jsonl"}
steps:
  - {read: {url: in.json, follow: true, ` + fields + `}}
  - map: {note: '"@w: over @i"', my @w: n}
  - write: {url: out/@R.jsonl}
`,
		`name: @N
steps:
  - {name: a, read: {url: in.json, ` + fields + `, time: at}}
  - {name: b, filter: n > @i}
  - {from: a, join: {with: b, on: [device], within: @d}}
  - sequence: {by: [device], steps: [{name: low, when: temp < @f}, {when: temp > low.temp + @i}]}
  - write: {url: "kafka://broker/@w", key: @F}
`,
	}
}

func ruleEnvironment(name string) (string, bool) {
	value, set := map[string]string{"OUT": "out", "IN": "in.json", "ALSO": "in.json", "TOKEN": "t", "PASSWORD": "p"}[name]
	return value, set
}

// inventRule fills in a form. With oddness, some texts are of the kinds that trip a shortcut, or are faulty.
func inventRule(random *rand.Rand, form string, number int, oddness float64) string {
	usual := map[byte][]string{
		'w': {"a", "b", "c-1", "d.e", "zürich", "filter"}, 's': {"d1", "d2", "a b", "x:y", ""}, 'f': {"1", "31.5", "-2", "-0.5", "1e3"},
		'i': {"1"}, 'd': {"1s", "1m"}, 'e': {"json", "json", "csv"}, 't': {"a", "b/c", "+/raw", "#", "10.0.0.1"}, 'F': {"device"},
		'l': {`"a"`, `"a", "b"`, `'c', "d", "e"`}, 'T': {"2024-05-17", "2025-01-01T10:00:00Z"}, 'V': {"IN", "ALSO"}, '@': {"@"},
		'N': {fmt.Sprint("rule-", number)}, 'R': {fmt.Sprint("rule-", number), fmt.Sprint("bad.rule-", number), "rule-1", "all"},
	}
	odd := []string{
		"null", "~", "0", "2", "a", "n", "rule-0", "a/b", "a: b", "a #b", "*x", "&x", "*extra", `\n`, `\x41`,
		"'", `"`, "${IN}", "${UNSET}", "$${", "9223372036854775808", "9007199254740993", "0x", "1_0",
		"[", "{", "..", "x.tsv", "$share/g/a", "-", "", "a\nb", "true", "a,b", "-1 ** 2",
	}
	return regexp.MustCompile(`@.`).ReplaceAllStringFunc(form, func(mark string) string {
		if choices := usual[mark[1]]; random.Float64() >= oddness {
			return choices[random.IntN(len(choices))]
		}
		return odd[random.IntN(len(odd))]
	})
}

// checkAgainstParse holds Define and Members to what the full parser makes of a file.
func checkAgainstParse(t *testing.T, file string) {
	t.Helper()
	specs, wantErr := Parse("rules.yaml", []byte(file), ruleEnvironment)
	definitions, err := Define("rules.yaml", []byte(file), ruleEnvironment, "/home")
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || len(definitions) != len(specs) {
		t.Fatalf("got %d pipelines and %v, want %d and %v, of\n%s", len(definitions), err, len(specs), wantErr, file)
	}
	p := newParser("rules.yaml", ruleEnvironment, nil)
	p.directory = "/home"
	for i, m := range slices.Collect(p.documents(strings.NewReader(file), nil))[:min(len(specs), len(definitions))] {
		if own, spec := p.parseInFull(m); spec != nil && !definitions[i].Equal(own.definition(m, spec)) {
			t.Fatalf("got %+v, want %+v", definitions[i], own.definition(m, spec))
		}
	}
	checkMembers(t, definitions)
}

func checkMembers(t *testing.T, definitions []Definition) {
	t.Helper()
	catalogue, i := NewCatalogue(), 0
	for got, err := range catalogue.Members(definitions) {
		d := definitions[i]
		spec, wantErr := d.Parse()
		if i++; fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("got %v, want %v, of\n%s", err, wantErr, d.source())
		}
		if err != nil {
			continue
		}
		first, _ := (&bulkParser{shapes: catalogue.shapes}).member(d)
		want := spec.member()
		want.Shape, want.Source, want.Literals, want.Reads = first.Shape, first.Source, first.Literals, got.Reads
		if reads := spec.Reads(); len(reads) > 0 && spec.Steps[0].Operation == Operation(reads[0]) && reads[0].Subscription() != nil {
			want.Topic = reads[0].Subscription().Filter
		}
		if want.Alone != "" {
			want.StateKeys, want.Topic = nil, got.Topic
		}
		if describeMember(got) != describeMember(want) || got.Shape != want.Shape {
			t.Fatalf("got\n%s\nwant\n%s\nof\n%s", describeMember(got), describeMember(want), d.source())
		}
	}
}

func describeMember(m *Member) string {
	own := *m
	own.Shape, own.Reads, own.Writes, own.Rejection.Place = nil, nil, nil, nil
	parts := []any{fmt.Sprintf("%+v", own), m.Rejection.URL()}
	for _, w := range m.Writes {
		parts = append(parts, w.URL, w.encoding())
		if w.Broker() != nil {
			parts = append(parts, w.Broker().Envelope.Topic)
		}
		if w.Capabilities().Messages {
			parts = append(parts, w.Connection())
		}
	}
	return fmt.Sprintln(parts...)
}

func TestShortcutsAgreeWithTheFullParser(t *testing.T) {
	valid := 0
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		form := ruleForms()[int(seed)%len(ruleForms())]
		var good []string
		var all []Definition
		for number := range 24 {
			text := inventRule(random, form, number, 0.04*float64(seed%3))
			all = append(all, Definition{
				Name: fmt.Sprint("rule-", number), File: "rules.yaml", Text: text, Directory: "/home",
				Variables: map[string]string{"OUT": "out", "IN": "in.json", "ALSO": "in.json"},
			})
			if _, err := Parse("rules.yaml", []byte(text), ruleEnvironment); err == nil && strings.Contains(text, all[number].Name) {
				good = append(good, text)
			} else if number%4 == 0 {
				checkAgainstParse(t, strings.Join(append(slices.Clone(good[max(len(good)-3, 0):]), text), "---\n"))
			}
		}
		valid += len(good)
		checkAgainstParse(t, strings.Join(good, "---\n"))
		checkMembers(t, all)
	}
	if valid < 100 {
		t.Errorf("only %d pipelines were valid", valid)
	}
}

// FuzzShortcuts makes a file of a text and of variants of it, in which one word is replaced by others.
func FuzzShortcuts(f *testing.F) {
	for i, form := range ruleForms() {
		f.Add(inventRule(rand.New(rand.NewPCG(1, 1)), form, 0, 0), uint16(20+i), "b", "2")
	}
	f.Fuzz(func(t *testing.T, text string, place uint16, one, other string) {
		words := regexp.MustCompile(`\w+`).FindAllStringIndex(text, -1)
		if len(words) == 0 || strings.Contains(text+one+other, "parameters") {
			return
		}
		word, documents := words[int(place)%len(words)], []string{text}
		for i, replacement := range []string{one, other} {
			variant := text[:word[0]] + replacement + text[word[1]:]
			documents = append(documents, strings.Replace(variant, "rule-0", fmt.Sprint("rule-", i+1), 1))
		}
		checkAgainstParse(t, strings.Join(documents, "\n---\n"))
	})
}

func manyRules(count int, rule string) []byte {
	var file []byte
	for i := range count {
		file = fmt.Appendf(file, "---\nname: rule-%d\n"+rule, i, i%50, i%7)
	}
	return file
}

const fileRule = `labels: {site: s%[3]d}
steps:
  - read: {url: events.json, follow: true, fields: {device: string, temp: float, at: time}, time: at}
  - {name: hot-%[1]d, filter: device == "d%[1]d" && temp > %[2]d.5}
  - aggregate: {by: [device], window: {tumble: 1m}, compute: {n: count(), peak: max(temp)}}
  - write: {url: out/rule-%[1]d.json}
`

const brokerRule = `steps:
  - read:
      url: mqtt://broker/site%[3]d/d%[1]d/temp
      fields: {device: string, temp: float}
  - alert: {by: [device], when: temp > %[2]d.%[1]d, for: 5m}
  - write: {url: "mqtt://broker/alerts/d%[1]d"}
`

func TestLikePipelinesShareTheirShapeAndText(t *testing.T) {
	for _, rule := range []string{fileRule, brokerRule, "# Rule %[1]d: hot\nrejects: bad/rule-%[1]d.jsonl\n" + brokerRule} {
		definitions, err := Define("rules.yaml", manyRules(300, rule), nil, "/home")
		if err != nil {
			t.Fatal(err)
		}
		shapes, sources := map[*Shape]bool{}, map[string]bool{}
		for member := range NewCatalogue().Members(definitions) {
			shapes[member.Shape], sources[member.Source] = true, true
		}
		if len(shapes) != 1 || shapes[nil] || len(sources) != 1 {
			t.Errorf("%d shapes and %d sources of\n%s", len(shapes), len(sources), rule)
		}
		sent, _ := json.Marshal(Definitions(definitions))
		var received Definitions
		if err := json.Unmarshal(sent, &received); err != nil || !reflect.DeepEqual([]Definition(received), definitions) {
			t.Errorf("the definitions changed on the way: %v", err)
		}
		if size := len(sent) / len(definitions); size > 120 {
			t.Errorf("a definition takes %d bytes", size)
		}
	}
}

func TestFilesOfRejectsShareAGroupIfTheyAreNamedAfterTheirPipelines(t *testing.T) {
	for url, want := range map[string]string{
		"bad/rule-%[1]d.jsonl": "/home/bad/@g.jsonl", "bad-rule-%[1]d.rejects.json": "/home/bad-@g.rejects.json",
		"rule-%[1]d0.jsonl": "", "subrule-%[1]d.jsonl": "", "rule-%[1]d.jsonl.gz": "", "rule-%[1]d/": "", "bad/%[1]d.jsonl": "",
	} {
		definitions, err := Define("rules.yaml", manyRules(2, "rejects: "+url+"\n"+brokerRule), nil, "/home")
		if err != nil {
			t.Fatal(err)
		}
		checkMembers(t, definitions)
		one, _ := NewCatalogue().Member(definitions[0])
		other, _ := NewCatalogue().Member(definitions[1])
		group, _ := GroupDefinition("@g", definitions[0]).Parse()
		shares := want != ""
		if (one.Source == other.Source) != shares || group.Rejection.ByMember != shares || shares && group.Rejection.URL() != want {
			t.Errorf("%s: got the sources %s and %s, and the file %s", url, one.Source, other.Source, group.Rejection.URL())
		}
	}
}

// The key of a source is stored, so a change of it would part new pipelines from the groups that they belong in.
func TestTheKeyOfASourceStays(t *testing.T) {
	definitions, _ := Define("rules.yaml", manyRules(1, brokerRule), nil, "/home")
	if member, _ := NewCatalogue().Member(definitions[0]); member.Source != "c441addb8fc203f6" {
		t.Errorf("got %s", member.Source)
	}
}

func TestACatalogueForgetsShapesThatNoMemberHas(t *testing.T) {
	definitions, _ := Define("rules.yaml", manyRules(50, strings.Replace(fileRule, "1m", "1m%[1]ds", 1)), nil, "/home")
	catalogue := NewCatalogue()
	var last *Member
	for last = range catalogue.Members(definitions) {
		if last.Shape == nil {
			t.Fatal(last.Alone)
		}
	}
	for kept, deadline := 2, time.Now().Add(time.Minute); kept > 1; time.Sleep(time.Millisecond) {
		runtime.GC()
		catalogue.shapes.mutex.Lock()
		kept = len(catalogue.shapes.byKey)
		catalogue.shapes.mutex.Unlock()
		if time.Now().After(deadline) {
			t.Fatalf("%d shapes are kept", kept)
		}
	}
	if again, _ := catalogue.Member(definitions[len(definitions)-1]); again.Shape != last.Shape {
		t.Error("a shape that is in use was forgotten")
	}
}

func BenchmarkManyRules(b *testing.B) {
	for name, rule := range map[string]string{"file": fileRule, "broker": brokerRule} {
		b.Run(name+"/define", func(b *testing.B) {
			file := manyRules(b.N, rule)
			b.ResetTimer()
			if _, err := Define("rules.yaml", file, nil, "/home"); err != nil {
				b.Fatal(err)
			}
		})
		b.Run(name+"/members", func(b *testing.B) {
			definitions, _ := Define("rules.yaml", manyRules(b.N, rule), nil, "/home")
			b.ResetTimer()
			for _, err := range NewCatalogue().Members(definitions) {
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
