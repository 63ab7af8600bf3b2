package tsalps;

import java.io.Closeable;
import java.io.IOException;
import java.time.Instant;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;

/** Works through a split. */
interface Reading extends Closeable {
    /** Emits a record if it returns MORE_AVAILABLE, and else none. */
    InputStatus poll(SourceOutput<RowData> output) throws IOException;

    /** Estimates how many records are still to be read. Any thread may call it. */
    default long pending() {
        return 0;
    }

    static Reading once(Spelling spelling, Split split) throws IOException {
        Cursor cursor = split.cursors.get(0);
        Inputs.File file = Inputs.file(cursor.path);
        if (file == null || cursor.offset > 0 && !cursor.isAt(file)) {
            throw new Refusal("cannot read " + cursor.path + ": it is gone or has changed, or this TaskManager does not see it");
        }
        OpenFile open = new OpenFile(spelling, cursor, file, true);
        Instant arrival = Instant.ofEpochMilli(split.arrival);
        return new Reading() {
            @Override
            public InputStatus poll(SourceOutput<RowData> output) throws IOException {
                Decoder.Decoded record = open.next();
                if (record == null) {
                    return InputStatus.END_OF_INPUT;
                }
                output.collect(row(spelling, open, record, Rows.time(spelling, record, arrival), null));
                return InputStatus.MORE_AVAILABLE;
            }

            @Override
            public void close() throws IOException {
                open.close();
            }
        };
    }

    /** Flink's watermark says that its own instant has passed. */
    static Watermark watermark(long nanos) {
        return new Watermark(Math.floorDiv(nanos, 1_000_000) - 1);
    }

    static RowData row(Spelling spelling, OpenFile file, Decoder.Decoded record, Instant time, Instant watermark) {
        return Rows.read(spelling, record, file.cursor.path, file.line, file.cursor.number << Cursor.LINE_BITS | file.line,
                time, watermark);
    }
}
