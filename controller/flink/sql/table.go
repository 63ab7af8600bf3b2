package sql

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/regex"
)

// option is a setting of a table.
type option struct{ key, value string }

func (c *compiler) table(name string, columns []string, options []option) {
	var settings []string
	for _, o := range options {
		settings = append(settings, expression.SQLText(o.key)+" = "+expression.SQLText(o.value))
	}
	c.add(fmt.Sprintf("CREATE TABLE %s (\n  %s\n) WITH (\n  %s\n)",
		quoted(name), strings.Join(columns, ",\n  "), strings.Join(settings, ",\n  ")))
}

func declarations(fields record.Schema) (columns []string) {
	for _, field := range fields {
		columns = append(columns, fieldName(field.Name)+" "+expression.SQLType(field.Type))
	}
	return columns
}

// place returns the path or the URL at which Flink's file systems find the files of a read or a write.
func (c *compiler) place(url string, connector pipeline.Connector) string {
	s3, _ := connector.(*pipeline.S3)
	hdfs, _ := connector.(*pipeline.HDFS)
	switch {
	case strings.EqualFold(filepath.Ext(url), ".zst"):
		c.refuse("Flink has no zstd for text; use gzip")
	case strings.Contains(pipeline.UnescapeGlob(url), `\`):
		c.refuse("Flink takes a backslash in a path for a slash; choose another path")
	case s3 != nil && (s3.Endpoint != "" || s3.Region != "" || s3.AccessKey.IsSet()):
		c.refuse("a job cannot bring its own endpoint, region or keys for S3; remove them, " +
			"and set s3.endpoint, s3.access-key and s3.secret-key in the cluster's configuration")
	case hdfs != nil && (len(hdfs.NameNodes) > 1 || hdfs.User.IsSet()):
		c.refuse("a job cannot bring its own user or standby NameNodes for HDFS; name a service of the cluster's Hadoop configuration")
	case s3 == nil && hdfs == nil && !filepath.IsAbs(url) && url != pipeline.StandardStream && c.options.Directory != "":
		return strings.TrimSuffix(c.options.Directory, "/") + "/" + url
	}
	return url
}

// spelling tells the library how records are written as text. It matches Spelling.java.
type spelling struct {
	Format    pipeline.Format `json:"format"`
	Fields    []spelledField  `json:"fields,omitempty"`
	Time      *int            `json:"time,omitempty"`
	Pattern   string          `json:"pattern,omitempty"`
	Delimiter string          `json:"delimiter,omitempty"`
	Decimal   string          `json:"decimal,omitempty"`
	Headless  bool            `json:"headless,omitempty"`
	Columns   []string        `json:"columns,omitempty"`
	Verbatim  bool            `json:"verbatim,omitempty"`
	Longitude int             `json:"longitude,omitempty"`
	Latitude  int             `json:"latitude,omitempty"`
}

type spelledField struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Path     []string `json:"path,omitempty"`
	Layout   string   `json:"layout,omitempty"`
	Zone     string   `json:"zone,omitempty"`
	Groups   []int    `json:"groups,omitempty"`
	Optional bool     `json:"optional,omitempty"`
}

func (s spelling) option() option {
	encoded, _ := json.Marshal(s) // Strings and numbers always encode.
	return option{"tsalps.spelling", string(encoded)}
}

func (c *compiler) spelling(format pipeline.Format, given pipeline.Spelling, fields record.Schema) spelling {
	switch {
	case format == pipeline.Avro:
		c.refuse("Avro is not read or written there; use json or csv")
	case given.Encoding != nil:
		c.refuse(`text is read there only as UTF-8; convert the input, and remove "encoding"`)
	}
	sign := func(b byte) string { return strings.Trim(string(rune(b)), "\x00") }
	s := spelling{
		Format: format, Delimiter: sign(given.Delimiter), Decimal: sign(given.Decimal), Headless: given.Headless,
		Columns: given.Columns, Verbatim: given.Verbatim, Longitude: given.Longitude, Latitude: given.Latitude,
	}
	for _, field := range fields {
		s.Fields = append(s.Fields, spelledField{Name: field.Name, Type: field.Type.String()})
	}
	return s
}

func (c *compiler) sourceSpelling(read *pipeline.Read) option {
	s := c.spelling(read.Format, read.Spelling, fieldsOf(read))
	if read.Time >= 0 {
		s.Time = &read.Time
	}
	var groups []string
	if pattern := read.Spelling.Pattern; pattern != "" {
		var err error
		s.Pattern, err = regex.ForJava(pattern)
		c.fail(err)
		groups = regexp.MustCompile(pattern).SubexpNames()
	}
	for i, field := range read.Fields {
		spelled := &s.Fields[i]
		spelled.Path, spelled.Optional = field.Path, slices.Contains(read.Spelling.Optional, field.Name)
		if field.Type == record.Time {
			spelled.Layout, spelled.Zone = field.Layout, field.Zone.String()
			c.fail(expression.CheckLayoutOnFlink(field.Layout))
		}
		for group, name := range groups {
			if name == field.Path[0] {
				spelled.Groups = append(spelled.Groups, group)
			}
		}
	}
	return s.option()
}

func fieldsOf(read *pipeline.Read) (fields record.Schema) {
	for _, field := range read.Fields {
		fields = append(fields, field.Field)
	}
	return fields
}
