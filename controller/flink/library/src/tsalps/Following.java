package tsalps;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;

/**
 * Reads files as they grow, in turns. One task reads all those of a step, so it knows the step's watermark, and gives
 * each record the one that it met. Flink's own watermark is never further on, so Flink drops no record as late.
 */
final class Following implements Reading {
    static final long SCAN_MILLIS = 50;
    private static final int TURN_RECORDS = 1000;

    private final Spelling spelling;
    private final Rotation rotation;
    private final long lateness;
    private final Split split;
    /** The files that have unread text. It is the turn of the first. */
    private final Deque<Turn> turns = new ArrayDeque<>();
    private int taken;
    private long nextScanMillis;
    private long emitted = Clock.NONE;
    private volatile long pending;

    /** A file that was opened when it was as seen. */
    private record Turn(OpenFile open, Inputs.File seen, boolean ends) {}

    Following(Spelling spelling, String url, long lateness, Split split) {
        this.spelling = spelling;
        rotation = new Rotation(url, split);
        this.lateness = lateness;
        this.split = split;
    }

    @Override
    public InputStatus poll(SourceOutput<RowData> output) throws IOException {
        long millis = System.currentTimeMillis();
        if (millis >= nextScanMillis) {
            rotation.scan().forEach(gone -> reportLoss(gone, output));
            queue();
            advance(output, millis);
            // A large directory gets a tenth of the time at most.
            nextScanMillis = millis + Math.max(SCAN_MILLIS, 10 * (System.currentTimeMillis() - millis));
        }
        for (Turn turn; (turn = turns.peek()) != null; turns.remove().open.close()) {
            Cursor cursor = turn.open.cursor;
            Decoder.Decoded record = turn.open.next();
            if (record != null) {
                cursor.activeMillis = millis;
                output.collect(stamped(turn.open, record, millis * 1_000_000));
                if (++taken % TURN_RECORDS == 0) {
                    turns.add(turns.remove());
                }
                return InputStatus.MORE_AVAILABLE;
            }
            cursor.exhausted = cursor.unclosedMillis == 0 ? turn.seen : null;
            cursor.finished = turn.ends;
        }
        return InputStatus.NOTHING_AVAILABLE;
    }

    private void reportLoss(Cursor gone, SourceOutput<RowData> output) {
        if (gone.size > gone.offset) {
            String reason = "the file was truncated or removed with " + (gone.size - gone.offset) + " bytes or more still unread";
            output.collect(Rows.read(spelling, new Decoder.Decoded(new byte[0], null, reason), gone.path, gone.lines + 1, 0,
                    null, null));
        }
    }

    /** Gives a turn to each file that has more to read. */
    private void queue() throws IOException {
        for (Turn turn : turns.toArray(Turn[]::new)) {
            if (turn.open.cursor.seen == null || !turn.open.cursor.path.equals(turn.seen.path())) {
                turns.remove(turn);
                turn.open.close();
            }
        }
        long unread = 0, bytes = 0, lines = 0;
        for (Cursor cursor : split.cursors) {
            boolean ends = cursor.rotated && Rotation.isSilent(cursor.seen);
            if (!cursor.seen.equals(cursor.exhausted) || ends && !cursor.finished) {
                open(cursor, ends);
                unread += Math.max(cursor.seen.size() - cursor.offset, 0);
            }
            bytes += cursor.offset;
            lines += cursor.lines;
        }
        pending = (long) (unread * (lines + 1.0) / (bytes + 100));
    }

    private void open(Cursor cursor, boolean ends) throws IOException {
        try {
            if (turns.stream().noneMatch(turn -> turn.open.cursor == cursor)) {
                if (!cursor.isBegun()) {
                    cursor.passHole(cursor.seen);
                }
                turns.add(new Turn(new OpenFile(spelling, cursor, cursor.seen, ends), cursor.seen, ends));
            }
        } catch (FileNotFoundException e) {
            if (Inputs.file(cursor.path) != null) {
                throw e;
            }
        }
    }

    private RowData stamped(OpenFile file, Decoder.Decoded record, long now) {
        Clock clock = file.cursor.clock;
        long met = Math.max(split.watermark, clock.watermark(lateness));
        Instant time = Rows.time(spelling, record, Times.ofNanos(Math.max(now, met)));
        Instant watermark = met == Clock.NONE ? null : Times.ofNanos(met);
        if (time != null && disbelieves(Times.nanos(time), now)) {
            watermark = Windows.FUTURE;
        } else if (time != null) {
            clock.observe(Times.nanos(time), now);
        }
        return Reading.row(spelling, file, record, time, watermark);
    }

    /** A source whose times run ahead of the present, as they do in a wrong zone, is taken at its word. */
    private boolean disbelieves(long time, long now) {
        if (time <= now + Clock.SUSPECT_JUMP || split.cursors.stream().anyMatch(cursor -> cursor.clock.ahead)) {
            return false;
        }
        long newest = split.cursors.stream().mapToLong(cursor -> cursor.clock.newest).max().orElse(Clock.NONE);
        return newest != Clock.NONE && time > newest + Clock.SUSPECT_JUMP;
    }

    /** Moves the watermark to the hindmost file that is not idle or, if all are, to the furthest. */
    private void advance(SourceOutput<RowData> output, long millis) {
        long least = Long.MAX_VALUE, furthest = Clock.NONE;
        for (Cursor cursor : split.cursors) {
            if (cursor.seen.equals(cursor.exhausted) && millis - cursor.activeMillis > Rotation.SILENCE_MILLIS) {
                cursor.clock.rest(millis * 1_000_000);
            } else {
                least = Math.min(least, cursor.clock.watermark(lateness));
            }
            furthest = Math.max(furthest, cursor.clock.watermark(lateness));
        }
        split.watermark = Math.max(split.watermark, spelling.time() == null ? millis * 1_000_000 : Math.min(least, furthest));
        if (split.watermark > emitted) {
            emitted = split.watermark;
            output.emitWatermark(Reading.watermark(emitted));
        }
    }

    @Override
    public long pending() {
        return pending;
    }

    @Override
    public void close() {
        turns.forEach(turn -> IOUtils.closeQuietly(turn.open));
    }
}
