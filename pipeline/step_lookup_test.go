package pipeline_test

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestLookupRefusals(t *testing.T) {
	for body, want := range map[string]string{
		`url: t, fields: {id: int, unit: string}`:                           `the key "on" is missing`,
		`url: t, fields: {id: int, unit: string}, on: []`:                   `"on" must name at least one field`,
		`url: t, fields: {id: int, unit: string}, on: [sensor]`:             `write on: {sensor: ITS_NAME_IN_THE_TABLE}`,
		`url: t, fields: {id: string, unit: string}, on: {sensor: id}`:      `give them one type`,
		`url: t, fields: {id: int, name: string}, on: {sensor: id}`:         `table_name: {type: string, path: name}`,
		`url: t, fields: {id: int}, on: {sensor: id}`:                       `the lookup adds nothing`,
		`url: "-", fields: {sensor: int, unit: string}, on: sensor`:         `a lookup reads its table from files`,
		`url: t, fields: {sensor: int, a: int}, on: sensor, refresh: 1ms`:   `"refresh" must be 100ms or more`,
		`url: t, fields: {sensor: int, a: int}, on: sensor, follow: "true"`: `unknown key "follow"`,
	} {
		source := "steps:\n- read: {url: in, fields: {sensor: int, name: string}}\n- lookup: {" + body + "}\n- write: {url: out}"
		_, err := pipeline.Parse("test.yaml", []byte(source), func(string) (string, bool) { return "", false })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}
