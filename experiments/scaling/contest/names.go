package contest

// Policies names ALPS and its rivals.
func Policies() []string { return append([]string{ALPS}, Rivals()...) }
