# Counts the words of INPUT, which is a file, a glob or a directory.
name: wordcount
steps:
  - read:
      url: ${INPUT}
      format: lines
  - flatmap: {word: words(lower(line))}
  - name: counts
    aggregate:
      by: [word]
      compute:
        count: count()
  - write:
      url: ${OUTPUT:--}
      format: json
