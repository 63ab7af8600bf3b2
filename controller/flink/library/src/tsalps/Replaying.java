package tsalps;

import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;

/**
 * Reads a recording in laps. Records arrive by the clock, also while the job is down. A cursor's number is its lap, and
 * a row has the time of its arrival in place of a line number.
 */
final class Replaying implements Reading {
    private final Spelling spelling;
    private final Replay replay;
    private final long lateness;
    private final Split split;
    private OpenFile lap;
    private long nextWatermark;

    Replaying(Spelling spelling, Replay replay, long lateness, Split split) throws IOException {
        this.spelling = spelling;
        this.replay = replay;
        this.lateness = lateness;
        this.split = split;
        open(split.cursors.isEmpty() ? Cursor.of(replay.recording(), 0) : split.cursors.get(0));
    }

    private void open(Cursor cursor) throws IOException {
        InputStream text = Replaying.class.getResourceAsStream("/" + cursor.path);
        text.skipNBytes(cursor.offset);
        split.cursors.clear();
        split.cursors.add(cursor);
        lap = new OpenFile(spelling, cursor, text, true);
    }

    @Override
    public InputStatus poll(SourceOutput<RowData> output) throws IOException {
        long now = Replay.now(), arrival = split.arrival * 1_000_000 + replay.nanos(split.replayed);
        if (now >= nextWatermark && split.watermark != Clock.NONE) {
            nextWatermark = now + Following.SCAN_MILLIS * 1_000_000;
            output.emitWatermark(Reading.watermark(split.watermark));
        }
        if (arrival > now) {
            return InputStatus.NOTHING_AVAILABLE;
        }
        Decoder.Decoded record = next();
        if (record == null) {
            return InputStatus.END_OF_INPUT;
        }
        Instant time = Rows.time(spelling, record, Times.ofNanos(now));
        Instant met = split.watermark == Clock.NONE ? null : Times.ofNanos(split.watermark);
        if (time != null) {
            split.watermark = Math.max(split.watermark, Times.nanos(time) - lateness);
        }
        output.collect(Rows.read(spelling, record, lap.cursor.path, arrival, split.replayed++, time, met));
        return InputStatus.MORE_AVAILABLE;
    }

    private Decoder.Decoded next() throws IOException {
        Decoder.Decoded record = lap.next();
        if (record == null && replay.loops()) {
            close();
            open(Cursor.of(lap.cursor.path, lap.cursor.number + 1));
            record = lap.next();
        }
        Object[] values = record == null || spelling.time() == null ? null : record.values();
        if (values != null && values[spelling.time()] instanceof Instant recorded) {
            values[spelling.time()] = replay.eventTime(lap.cursor.number, recorded);
        }
        return record;
    }

    @Override
    public void close() throws IOException {
        lap.close();
    }
}
