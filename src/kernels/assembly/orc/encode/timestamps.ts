// "Timestamp Columns" in the ORC specification.
import { loadRow } from '../../encodings/selection'
import { NANOS_PER_MILLI, NANOS_PER_SECOND, ORC_EPOCH } from '../constants'

/** The decoder's limit, rounded down: 285 million years from 1970. Only milliseconds can exceed it. */
const MAX_MILLIS: i64 = 9000000000000000000

/** Stores the 64-bit values of both streams. */
export function splitOrcTimestamps(
  values: usize,
  ticksPerSecond: i32,
  rows: usize,
  rowCount: u32,
  seconds: usize,
  nanos: usize,
): void {
  // With a constant divisor, a division is compiled to a multiplication.
  if (ticksPerSecond === 1000) inline.always(splitTicks(values, 1000, rows, rowCount, seconds, nanos))
  else if (ticksPerSecond === 1000000) inline.always(splitTicks(values, 1000000, rows, rowCount, seconds, nanos))
  else inline.always(splitTicks(values, NANOS_PER_SECOND, rows, rowCount, seconds, nanos))
}

function splitTicks(
  values: usize,
  ticksPerSecond: i32,
  rows: usize,
  rowCount: u32,
  seconds: usize,
  nanos: usize,
): void {
  const nanosPerTick = NANOS_PER_SECOND / ticksPerSecond
  for (let index: u32 = 0; index < rowCount; index++) {
    const ticks = load<i64>(values + (loadRow(rows, index) << 3))
    let second = ticks / ticksPerSecond
    let fraction = i32(ticks - second * ticksPerSecond) * nanosPerTick
    if (fraction < 0) {
      fraction += NANOS_PER_SECOND
      // Readers take the seconds before 1970 to be rounded up if the fraction has a millisecond.
      if (fraction < NANOS_PER_MILLI) second--
    }
    store<i64>(seconds + (index << 3), second - ORC_EPOCH)
    store<u64>(nanos + (index << 3), inline.always(encodeNanos(fraction)))
  }
}

/** The low three bits count the removed zeros, less one. Removing only groups of three takes no loop. */
function encodeNanos(nanos: u32): u64 {
  if (nanos === 0) return 0
  const micros = nanos / 1000
  if (micros * 1000 !== nanos) return u64(nanos) << 3
  const millis = micros / 1000
  return millis * 1000 === micros ? (millis << 3) | 5 : (micros << 3) | 2
}

/** The first row of `[startRow, endRow)` whose timestamp ORC cannot hold, null or not, or else `endRow`. */
export function findUnsupportedOrcTimestamp(values: usize, ticksPerSecond: i32, startRow: u32, endRow: u32): u32 {
  const firstAmbiguous = i64(ticksPerSecond / 1000 - ticksPerSecond)
  for (let row = startRow; row < endRow; row++) {
    const ticks = load<i64>(values + (row << 3))
    if (u64(ticks) >= u64(firstAmbiguous)) return row
    if (ticksPerSecond === 1000 && (ticks > MAX_MILLIS || ticks < -MAX_MILLIS)) return row
  }
  return endRow
}
