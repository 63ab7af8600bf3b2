package tsalps;

import java.io.IOException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the header of a file of CSV, and learns from the first rows what a single value leaves in doubt. */
final class CsvSearch {
    private static final int MAX_HEAD_LINES = 100;
    private static final int SAMPLE_BYTES = 64 << 10;

    /** A line that may be the header or the first record. body is the line at which the records start. */
    record Start(CsvHead head, int body, long named, long filled) {}

    private final Spelling spelling;
    private final Lines lines;

    CsvSearch(Spelling spelling, Lines lines) {
        this.spelling = spelling;
        this.lines = lines;
    }

    /** Takes no line. It returns null if there is nothing to go by, or not yet, and throws a Fault if the header does not fit. */
    Start find() throws IOException {
        String delimiters = spelling.delimiter() != null ? spelling.delimiter().toString() : ",;\t|";
        Start best = new Start(null, 0, 0, 0);
        int tried = 0;
        for (int at = 0; tried < MAX_HEAD_LINES && lines.peek(at) != null && !isPerfect(best); at++) {
            String line = lines.text(at, 1);
            if (Texts.trim(line, c -> c != ' ' && c != '\r').indexOf('\r') >= 0 && !line.contains("\"")) {
                throw new Fault("its lines end with CR alone; convert them with tr '\\r' '\\n'");
            }
            String blanks = " \r" + delimiters;
            if (line.matches("\"?sep=[\\t\\p{Punct}].*")) {
                delimiters = spelling.delimiter() != null ? delimiters : line.substring(line.indexOf('=') + 1).substring(0, 1);
            } else if (!Texts.trim(line, c -> blanks.indexOf(c) >= 0).isEmpty()) {
                tried++;
                for (char delimiter : delimiters.toCharArray()) {
                    best = better(best, attempt(at, delimiter));
                }
            }
        }
        if (tried == 0 || !lines.ends() && tried < MAX_HEAD_LINES && 2 * best.named <= spelling.fields().size()) {
            return null;
        }
        if (best.named == 0) {
            throw new Fault("no header names any field; if it has none set header: false, "
                    + "and otherwise correct \"fields\", \"delimiter\" or \"format\"");
        }
        return new Start(study(best), best.body, best.named, best.filled);
    }

    private boolean isPerfect(Start start) {
        return start.named == spelling.fields().size() && (start.filled > 1 || spelling.headless());
    }

    /** A title may happen to be the name of a field, but it has only one cell. */
    private static Start better(Start best, Start rival) {
        boolean fuller = rival.named == best.named && rival.filled > best.filled && (best.filled == 1 || rival.body == best.body);
        return rival.named > best.named || fuller ? rival : best;
    }

    private Start attempt(int at, char delimiter) throws IOException {
        int count = Math.max(CsvDecoder.rowLines(lines, at, delimiter, row -> row.cells() != null), 1);
        String text = lines.text(at, count);
        List<String> cells = Cells.of(text, delimiter).cells();
        long filled = cells == null ? 0 : cells.stream().filter(cell -> !cell.isBlank()).count();
        if (filled == 0) {
            return new Start(null, 0, 0, 0);
        }
        int all = spelling.fields().size();
        CsvHead head = new CsvHead(delimiter, spelling.headless() ? "" : text);
        if (spelling.headless()) {
            return new Start(head, at, all, cells.size() == head.names(spelling).size() ? Integer.MAX_VALUE : cells.size());
        }
        if (spelling.columns() != null) {
            boolean emptyCorner = cells.get(0).isBlank() && filled == cells.size() - 1;
            return new Start(head, at + count, cells.size() == spelling.columns().size() ? all : 0, emptyCorner ? filled + 1
                    : filled);
        }
        return new Start(head, at + count, head.candidates(spelling).stream().filter(columns -> columns.length > 0)
                .count(), filled);
    }

    private CsvHead study(Start start) throws IOException {
        CsvHead head = start.head;
        int[] columns = head.columns(spelling);
        List<String> names = head.names(spelling);
        List<String> sample = sample(start);
        if (names.size() == 1 && spelling.delimiter() == null && spelling.fields().get(0).is("float")
                && sample.stream().anyMatch(row -> row.contains(","))) {
            // A lone column of numbers leaves its decimal commas unquoted.
            head = new CsvHead(';', head.header());
        }
        char delimiter = head.delimiter();
        List<Cells> rows = sample.stream().map(row -> Cells.of(row, delimiter)).filter(row -> row.fit(names)).toList();
        Set<Character> marks = new HashSet<>();
        Map<Integer, String> layouts = new HashMap<>();
        for (int i = 0; i < columns.length; i++) {
            Spelling.Field field = spelling.fields().get(i);
            int column = columns[i];
            List<String> values = rows.stream().map(row -> FieldReader.bare(row.at(column)))
                    .filter(v -> !FieldReader.meansNull(v)).toList();
            if (field.is("int") || field.is("float")) {
                char usual = head.marks(spelling).decimal();
                values.forEach(value -> noteMark(marks, value, field.is("int"), usual));
            } else if (field.is("time") && field.layout().isEmpty() && !values.isEmpty()) {
                layouts.put(column, layoutOf(field, values));
            }
        }
        return new CsvHead(delimiter, head.header(), marks.size() == 1 ? marks.iterator().next() : null, layouts);
    }

    private List<String> sample(Start start) throws IOException {
        List<String> rows = new ArrayList<>();
        List<String> names = start.head.names(spelling);
        for (int at = start.body, size = 0, count; lines.peek(at) != null; at += count) {
            count = Math.max(CsvDecoder.rowLines(lines, at, start.head.delimiter(), row -> row.fit(names)), 1);
            if ((size += lines.size(at, count)) > SAMPLE_BYTES) {
                break;
            }
            rows.add(lines.text(at, count));
        }
        return rows;
    }

    /** In a whole number 1,234 has thousands, unless that is the usual decimal mark. */
    private static void noteMark(Set<Character> marks, String value, boolean whole, char usual) {
        char mark = Marks.shownBy(value);
        if (Marks.isDoubtful(value)) {
            mark = whole && mark != usual && !value.endsWith("000") ? Marks.other(mark) : 0;
        }
        if (mark != 0 && Numbers.isDecimal(new Marks(mark, true).plain(value))) {
            marks.add(mark);
        }
    }

    private static String layoutOf(Spelling.Field field, List<String> values) {
        if (values.stream().allMatch(value -> value.matches("[345]\\d{4}([.,]\\d*)?|60000"))) {
            throw new Fault("field " + Json.quote(field.name()) + ": " + Fault.excerpt(values.get(0))
                    + " may count a spreadsheet's days or seconds since 1970; give the field the layout spreadsheet or seconds");
        }
        if (values.stream().allMatch(TimeReader::isCompactDate)) {
            return "20060102";
        }
        List<String> plain = values.stream().filter(value -> reads(value, "")).toList();
        boolean dayFirst = !plain.stream().allMatch(value -> reads(value, TimeReader.MONTH_FIRST));
        boolean monthFirst = !plain.stream().allMatch(value -> reads(value, TimeReader.DAY_FIRST));
        return dayFirst == monthFirst ? "" : dayFirst ? TimeReader.DAY_FIRST : TimeReader.MONTH_FIRST;
    }

    private static boolean reads(String value, String order) {
        try {
            return TimeReader.typed(value, order, ZoneOffset.UTC) != null;
        } catch (Fault fault) {
            return false;
        }
    }
}
