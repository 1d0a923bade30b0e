// "Integer Run Length Encoding, version 2" in the ORC specification. Values are split into windows of one run's length.
import { encodeZigzag, writeVarint } from '../../encodings/varint'
import { encodeWidth, getBitWidth, packValues } from '../bit-packing'
import { DELTA, DIRECT, MAX_RUN_LENGTH, MIN_REPEAT, SHORT_REPEAT } from '../constants'
import { writePatchedBase } from './patched-base'
import { alignWidth, writeRunHeader } from './run-header'

const MAX_SHORT_REPEAT: u32 = 10
/** A repeat among other values costs its own header and one more for the values after it. */
const REPEAT_OVERHEAD_BITS: u32 = 40
/** The difference of wider values may overflow. */
const MAX_DELTA_BITS: u32 = 62
const WINDOW_BYTES: usize = MAX_RUN_LENGTH * 8 + 64

/** The current window as it is stored, which is zigzag-encoded if it is signed. */
let stored: usize = 0
/** The deltas of a run, or its values less the base and then its patches. */
let differences: usize = 0

/** Writes 64-bit values as complete runs, and returns the byte count, which is at most 10 for each value. */
export function encodeOrcIntegerRuns(
  values: usize,
  count: u32,
  isSigned: bool,
  workspace: usize,
  target: usize,
): usize {
  differences = workspace + WINDOW_BYTES
  let output = target
  for (let start: u32 = 0; start < count; start += MAX_RUN_LENGTH) {
    const window = values + (start << 3)
    const length = min<u32>(count - start, MAX_RUN_LENGTH)
    stored = isSigned ? workspace : window
    if (isSigned) encodeZigzagValues(window, length, workspace)
    output = writeWindow(window, length, output)
  }
  return output - target
}

function encodeZigzagValues(values: usize, count: u32, target: usize): void {
  const zero = i64x2.splat(0)
  for (let offset: u32 = 0; offset < count << 3; offset += 16) {
    const pair = v128.load(values + offset)
    v128.store(target + offset, v128.xor(i64x2.add(pair, pair), i64x2.sub(zero, i64x2.shr_u(pair, 63))))
  }
}

/** The bit width of the widest value. */
function getMaxWidth(values: usize, count: u32): u32 {
  const last = values + ((count - 1) << 3)
  let bits = v128.load64_splat(last)
  for (let address = values; address < last; address += 16) bits = v128.or(bits, v128.load(address))
  return getBitWidth(i64x2.extract_lane(bits, 0) | i64x2.extract_lane(bits, 1))
}

function writeWindow(window: usize, count: u32, target: usize): usize {
  const bitCount = getMaxWidth(stored, count)
  const width = alignWidth(bitCount)
  const minRepeat = max<u32>(MIN_REPEAT, 1 + (REPEAT_OVERHEAD_BITS + width - 1) / width)
  let output = target
  let literals: u32 = 0
  while (literals < count) {
    const repeat = findRepeat(literals, count, minRepeat)
    if (repeat > literals) {
      const offset = literals << 3
      const literalBits = repeat - literals === count ? bitCount : getMaxWidth(stored + offset, repeat - literals)
      output = writeLiterals(window + offset, stored + offset, repeat - literals, literalBits, output)
    }
    if (repeat === count) break
    literals = findRepeatEnd(stored, repeat, count)
    output = writeRepeat(stored + (repeat << 3), literals - repeat, output)
  }
  return output
}

/** The index of the first repeat of `minLength` values from `start` on, or `count`. */
function findRepeat(start: u32, count: u32, minLength: u32): u32 {
  // Such a repeat covers three consecutive probes that are a third of its length apart.
  const stride = minLength / 3
  const values = stored
  for (let index = start; index + 2 * stride < count; index += stride) {
    const address = values + (index << 3)
    const value = load<u64>(address)
    if (((value ^ load<u64>(address + (stride << 3))) | (value ^ load<u64>(address + (stride << 4)))) !== 0) continue
    let first = index
    while (first > start && load<u64>(values + ((first - 1) << 3)) === value) first--
    if (inline.always(findRepeatEnd(values, index, count)) - first >= minLength) return first
  }
  return count
}

function findRepeatEnd(values: usize, start: u32, count: u32): u32 {
  const value = load<u64>(values + (start << 3))
  let end = start + 1
  while (end < count && load<u64>(values + (end << 3)) === value) end++
  return end
}

function writeRepeat(value: usize, count: u32, target: usize): usize {
  if (count > MAX_SHORT_REPEAT) {
    const step = writeVarint(writeRunHeader(DELTA, 0, count, target), load<u64>(value))
    store<u8>(step, 0)
    return step + 1
  }
  const size = (getBitWidth(load<u64>(value) | 1) + 7) >> 3
  store<u8>(target, u8((SHORT_REPEAT << 6) | ((size - 1) << 3) | (count - MIN_REPEAT)))
  return packValues(value, size << 3, 1, target + 1)
}

function writeLiterals(values: usize, storedValues: usize, count: u32, bitCount: u32, target: usize): usize {
  if (count > u32(MIN_REPEAT) && bitCount <= MAX_DELTA_BITS && computeDeltas(values, count))
    return writeDelta(load<u64>(storedValues), load<i64>(values, 8) - load<i64>(values), count, target)
  const end = writePatchedBase(values, count, bitCount, differences, target)
  if (end !== target) return end
  const width = alignWidth(bitCount)
  return packValues(storedValues, width, count, writeRunHeader(DIRECT, encodeWidth(width), count, target))
}

/** Stores the `count - 1` absolute differences, and returns whether all have the direction of the first. */
function computeDeltas(values: usize, count: u32): bool {
  const deltas = differences
  const sign = (load<i64>(values, 8) - load<i64>(values)) >> 63
  for (let offset: u32 = 0; offset < (count - 1) << 3; offset += 8) {
    const delta = ((load<i64>(values + offset, 8) - load<i64>(values + offset)) ^ sign) - sign
    if (delta < 0) return false
    store<i64>(deltas + offset, delta)
  }
  return true
}

function writeDelta(storedFirst: u64, step: i64, count: u32, target: usize): usize {
  const isFixed = findRepeatEnd(differences, 0, count - 1) === count - 1
  // In a delta run, the code of width 1 means a fixed step.
  const width = isFixed ? 1 : max<u32>(2, alignWidth(getMaxWidth(differences + 8, count - 2)))
  const first = writeRunHeader(DELTA, encodeWidth(width), count, target)
  const end = writeVarint(writeVarint(first, storedFirst), encodeZigzag(step))
  return isFixed ? end : packValues(differences + 8, width, count - 2, end)
}
