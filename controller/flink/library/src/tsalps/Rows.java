package tsalps;

import java.time.Instant;
import java.util.Arrays;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;

/** Puts values into the rows of Flink's tables, and takes them out. */
final class Rows {
    private Rows() {}

    static RowData of(Object... values) {
        GenericRowData row = new GenericRowData(values.length);
        for (int i = 0; i < values.length; i++) {
            row.setField(i, values[i] instanceof String text ? StringData.fromString(text)
                    : values[i] instanceof Instant time ? TimestampData.fromInstant(time) : values[i]);
        }
        return row;
    }

    /** Returns the event time of a record, or null. */
    static Instant time(Spelling spelling, Decoder.Decoded record, Instant arrival) {
        return record.values() == null ? null : spelling.time() == null ? arrival : (Instant) record.values()[spelling.time()];
    }

    /** Returns a row of a read's table: the fields, and then the columns that the compiler declares after them. */
    static RowData read(Spelling spelling, Decoder.Decoded record, String file, long line, long place, Instant time,
            Instant watermark) {
        Instant rowtime = Instant.ofEpochMilli(time == null ? Long.MIN_VALUE / 1_000_000 : time.toEpochMilli());
        Object[] extras = {file, line, record.text(), place, time, rowtime, watermark, record.fault()};
        int fields = spelling.fields().size();
        Object[] values = Arrays.copyOf(record.values() == null ? new Object[0] : record.values(), fields + extras.length);
        System.arraycopy(extras, 0, values, fields, extras.length);
        return of(values);
    }

    static int lineColumn(Spelling spelling) {
        return spelling.fields().size() + 1;
    }

    static Object value(RowData row, int column, String type) {
        return row.isNullAt(column) ? null : switch (type) {
            case "int" -> row.getLong(column);
            case "float" -> row.getDouble(column);
            case "bool" -> row.getBoolean(column);
            case "time" -> row.getTimestamp(column, 9).toInstant();
            case "list" -> items(row.getArray(column));
            default -> row.getString(column).toString();
        };
    }

    private static String[] items(ArrayData list) {
        String[] items = new String[list.size()];
        Arrays.setAll(items, i -> list.getString(i).toString());
        return items;
    }
}
