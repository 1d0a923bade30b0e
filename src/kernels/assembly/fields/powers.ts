// Powers of ten for converting decimals to doubles. The tables are computed when the module is instantiated.

export const MIN_POWER = -330
export const MAX_POWER = 308
/** The largest power of ten that a double holds exactly. */
export const MAX_EXACT_POWER = 22

/** A power of ten, truncated to 96 bits: `(high + low / 2^32) * 2^(exponent - 63)`, with the top bit of `high` set. */
@unmanaged
export class WidePower {
  high: u64 = 0
  low: u32 = 0
  exponent: i32 = 0
}

const WIDE_POWERS = memory.data((MAX_POWER - MIN_POWER + 1) * 16, 16)
const EXACT_POWERS = memory.data((MAX_EXACT_POWER + 1) * 8, 8)

export function getWidePower(power: i32): WidePower {
  return changetype<WidePower>(WIDE_POWERS + (usize(power - MIN_POWER) << 4))
}

export function getExactPower(power: usize): f64 {
  return load<f64>(power << 3, EXACT_POWERS)
}

/** Fills the table from 10^0 in one direction. It works on 128 bits, so the accumulated error stays below bit 96. */
function initializeWidePowers(step: i32): void {
  let high: u64 = u64(1) << 63
  let low: u64 = 0
  let exponent = 0
  for (let power = 0; power >= MIN_POWER && power <= MAX_POWER; power += step) {
    const entry = getWidePower(power)
    entry.high = high
    entry.low = u32(low >> 32)
    entry.exponent = exponent
    if (step > 0) {
      // Ten is (1/2 + 1/8) * 16.
      const halfLow = (low >> 1) | (high << 63)
      low = halfLow + ((low >> 3) | (high << 61))
      high = (high >> 1) + (high >> 3) + u64(low < halfLow)
      exponent += 4
    } else {
      const middle = ((high % 5) << 32) | (low >> 32)
      low = ((middle / 5) << 32) | ((((middle % 5) << 32) | (low & 0xffffffff)) / 5)
      high /= 5
      exponent--
    }
    for (; i64(high) > 0; exponent--) {
      high = (high << 1) | (low >> 63)
      low <<= 1
    }
  }
}

function initializePowers(): void {
  initializeWidePowers(1)
  initializeWidePowers(-1)
  let value: f64 = 1
  for (let power = 0; power <= MAX_EXACT_POWER; power++) {
    store<f64>(EXACT_POWERS + power * 8, value)
    value *= 10
  }
}
initializePowers()
