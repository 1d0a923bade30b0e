// "Timestamp Columns" in the ORC specification.
import { NANOS_PER_MILLI, NANOS_PER_SECOND } from '../constants'

/** The factor for each count of removed zeros, which is in the low three bits. */
const NANO_FACTORS = memory.data<i32>([1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000])
/** Within this many seconds of 1970, a timestamp of any unit fits 64 bits. */
const SAFE_SECONDS: i64 = 9000000000
/** Time zones and calendars are applied to doubles, which are exact up to here. */
const MAX_SECONDS: i64 = 0x1fffffffffffff

function isWithin(value: i64, bound: i64): bool {
  return u64(value + bound) <= u64(bound << 1)
}

/**
 * Replaces the values of both streams by Unix seconds and nanoseconds. Returns the minimum of the seconds, or NaN if a
 * fraction exceeds a second.
 */
export function decodeOrcTimestamps(seconds: usize, nanos: usize, count: u32, epoch: f64): f64 {
  const epochSeconds = i64(epoch)
  let minSecond = i64.MAX_VALUE
  for (let offset: u32 = 0; offset < count << 3; offset += 8) {
    const encoded = load<i64>(nanos + offset)
    // Arrow stores a negative fraction before 1970, hence the signed shift.
    const digits = encoded >> 3
    const fraction = digits * i64(load<i32>(NANO_FACTORS + (usize(encoded & 7) << 2)))
    if (!isWithin(digits, NANOS_PER_SECOND) || !isWithin(fraction, NANOS_PER_SECOND - 1)) return NaN
    let second = load<i64>(seconds + offset) + epochSeconds
    if (second < 0 && fraction >= NANOS_PER_MILLI) second--
    store<i64>(seconds + offset, second)
    store<i64>(nanos + offset, fraction)
    minSecond = min(minSecond, second)
  }
  return f64(minSecond)
}

/** Returns false if a timestamp overflows, or would be rounded, in this unit. */
export function joinOrcTimestamps(seconds: usize, nanos: usize, count: u32, ticksPerSecond: i32, target: usize): bool {
  const nanosPerTick = NANOS_PER_SECOND / ticksPerSecond
  for (let offset: u32 = 0; offset < count << 3; offset += 8) {
    const second = load<i64>(seconds + offset)
    const fraction = load<i32>(nanos + offset)
    const fractionTicks = nanosPerTick === 1 ? fraction : fraction / nanosPerTick
    if (fractionTicks * nanosPerTick !== fraction) return false
    const ticks = second * ticksPerSecond + fractionTicks
    if (!isWithin(second, SAFE_SECONDS)) {
      // A result that wrapped around is at least 2^64 away from the rounded product.
      if (!isWithin(second, MAX_SECONDS) || abs(f64(second) * f64(ticksPerSecond) - f64(ticks)) > 1e18) return false
    }
    store<i64>(target + offset, ticks)
  }
  return true
}
