package tsalps;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.table.data.RowData;

/** Spells rows, and what a file has around them, as docs/formats.md says. */
record Encoder(Spelling spelling) implements Serializable {
    private static final Pattern FORMULA = Pattern.compile("[\\t\\r]|[ \\n\\t\\r]*+[-+=@\uff1d\uff20\uff0b\uff0d]");

    String extension() {
        return spelling.is("lines") ? ".txt" : spelling.is("csv") || spelling.is("geojson") ? "." + spelling.format() : ".jsonl";
    }

    byte[] head() {
        if (spelling.is("csv") && !spelling.headless()) {
            return bytes(spelling.fields().stream().map(field -> textCell(field.name()))
                    .collect(Collectors.joining(spelling.delimiter().toString(), "", "\n")));
        }
        return bytes(spelling.is("geojson") ? "{\"type\":\"FeatureCollection\",\"features\":[\n" : "");
    }

    /** What comes before each row of a file but the first. */
    byte[] separator() {
        return bytes(spelling.is("geojson") ? "," : "");
    }

    byte[] tail() {
        return bytes(spelling.is("geojson") ? "]}\n" : "");
    }

    /** Returns a row with no line ending. */
    byte[] encode(RowData row) {
        return bytes(switch (spelling.format()) {
            case "lines" -> row.isNullAt(0) ? "" : Values.text(value(row, 0));
            case "csv" -> cells(row);
            case "geojson" -> feature(row);
            case "rejects" -> reject(row);
            default -> object(row);
        });
    }

    /** Returns a row of a file, in which a line break in a value must not start another. */
    byte[] line(RowData row) {
        boolean escapes = spelling.is("lines") && !spelling.verbatim() && !row.isNullAt(0);
        return escapes ? bytes(Values.text(value(row, 0)).replace("\n", "\\n")) : encode(row);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private Object value(RowData row, int column) {
        return Rows.value(row, column, spelling.fields().get(column).type());
    }

    private String object(RowData row) {
        StringJoiner members = new StringJoiner(",", "{", "}");
        for (int i = 0; i < spelling.fields().size(); i++) {
            Spelling.Field field = spelling.fields().get(i);
            members.add(Json.quote(field.name()) + ":" + (field.is("json") ? value(row, i) : Values.json(value(row, i))));
        }
        return members.toString();
    }

    private String feature(RowData row) {
        Number east = (Number) value(row, spelling.longitude());
        Number north = (Number) value(row, spelling.latitude());
        boolean placed = east != null && north != null && Math.abs(east.doubleValue()) <= 180
                && Math.abs(north.doubleValue()) <= 90;
        String geometry = placed ? "{\"type\":\"Point\",\"coordinates\":[" + Values.text(east) + "," + Values.text(north)
                + "]}" : null;
        return "{\"type\":\"Feature\",\"geometry\":" + geometry + ",\"properties\":" + object(row) + "}";
    }

    private String cells(RowData row) {
        StringJoiner cells = new StringJoiner(spelling.delimiter().toString());
        for (int i = 0; i < spelling.fields().size(); i++) {
            Object value = value(row, i);
            cells.add(value == null ? "" : value instanceof String text ? textCell(text) : otherCell(value));
        }
        // Readers pass over an empty line.
        return cells.length() == 0 ? "\"\"" : cells.toString();
    }

    private String otherCell(Object value) {
        String text = value instanceof Double ? Values.text(value).replace('.', spelling.decimal()) : Values.text(value);
        return value instanceof String[] || text.indexOf(spelling.delimiter()) >= 0 ? quoted(text) : text;
    }

    /** An apostrophe keeps a spreadsheet from running text as a formula. */
    private String textCell(String text) {
        if (!spelling.verbatim() && FORMULA.matcher(text).lookingAt()
                && !Numbers.isDecimal(text.replaceFirst("^[ \\n][ \\n\\t\\r]*", ""))) {
            return quoted("'" + text);
        }
        boolean plain = !text.isEmpty() && text.chars()
                .noneMatch(c -> c < ' ' || c == '"' || c == ';' || c == spelling.delimiter());
        return plain ? text : quoted(text);
    }

    private static String quoted(String text) {
        return '"' + text.replace("\"", "\"\"") + '"';
    }

    /** Takes the columns of the table of rejects. */
    private static String reject(RowData row) {
        String place = row.isNullAt(0) ? "" : "\"file\":" + Values.json(Rows.value(row, 0, "string")) + ",\"line\":"
                + row.getLong(1) + ",";
        byte[] bytes = row.getBinary(4);
        String text = new String(bytes, StandardCharsets.UTF_8);
        String exact = Arrays.equals(bytes(text), bytes) ? ""
                : ",\"record_base64\":" + Json.quote(Base64.getEncoder().encodeToString(bytes));
        return "{" + place + "\"step\":" + Values.json(Rows.value(row, 2, "string")) + ",\"reason\":"
                + Values.json(Rows.value(row, 3, "string")) + ",\"record\":" + Json.quote(text) + exact + "}";
    }
}
