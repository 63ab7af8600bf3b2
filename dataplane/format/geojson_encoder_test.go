package format

import "testing"

func TestGeoJSON(t *testing.T) {
	const (
		read = "fields: {Lat: float, lng: int}"
		head = `{"type":"FeatureCollection","features":[` + "\n"
	)
	for input, want := range map[string]string{
		"": head + "]}\n",
		`{"Lat":56.5,"lng":-10}` + "\n" + `{"lng":10}` + "\n" + `{"Lat":91,"lng":10}`: head +
			`{"type":"Feature","geometry":{"type":"Point","coordinates":[-10,56.5]},"properties":{"Lat":56.5,"lng":-10}}` + "\n" +
			`,{"type":"Feature","geometry":null,"properties":{"Lat":null,"lng":10}}` + "\n" +
			`,{"type":"Feature","geometry":null,"properties":{"Lat":91,"lng":10}}` + "\n]}\n",
	} {
		if got := convert(t, read, "format: geojson", input, nil); got.output != want {
			t.Errorf("got %s", got)
		}
	}
}
