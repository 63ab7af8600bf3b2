package tsalps;

import java.io.Serializable;
import java.time.Instant;

/**
 * How a trial is fed by one read. recording names a resource of the job, and the rest matches pipeline.Playback, in
 * nanoseconds. With a rate of 0 the recording is played once, at full speed.
 */
record Replay(String recording, double rate, long from, long lap, double scale) implements Serializable {
    static final String OPTION = "tsalps.replay";

    /** Returns null for a read that is not on trial. */
    static Replay of(String json) {
        return json == null ? null : Json.read(json, Replay.class);
    }

    /** Returns the present in nanoseconds, which tell records apart at any rate. */
    static long now() {
        return System.currentTimeMillis() * 1_000_000;
    }

    boolean loops() {
        return rate > 0;
    }

    /** Returns the nanoseconds in which so many records arrive. */
    long nanos(long records) {
        return loops() ? (long) (records * 1e9 / rate) : 0;
    }

    Instant eventTime(long laps, Instant recorded) {
        return Times.ofNanos(from + (long) (((double) laps * lap + (Times.nanos(recorded) - from)) * scale));
    }
}
