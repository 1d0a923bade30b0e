// "Integer Run Length Encoding", versions 1 and 2, in the ORC specification. Values are 64 bits, and arithmetic wraps.
import { decodeZigzag, getVarintLength, MAX_VARINT_BYTES, readVarint } from '../../encodings/varint'
import { decodeWidth, encodeWidth, getPackedBytes, loadBigEndian, unpackValues } from '../bit-packing'
import { DELTA, DIRECT, INVALID_RUN, MIN_REPEAT, SHORT_REPEAT } from '../constants'
import { setConsumedBytes } from './stream'

/** What a run's decoder returns in place of a value count if the run extends past `inputEnd`. */
const INCOMPLETE_RUN = 0
/** 31 patches, and what `unpackValues` writes past them. */
const PATCHES = memory.data(320, 16)

let position: usize = 0
let inputEnd: usize = 0
let hasInvalidVarint = false

/**
 * Decodes complete runs until there are `minCount` values or the input ends, and returns the value count or
 * `INVALID_RUN`. `target` has capacity for one more run.
 */
export function decodeOrcIntegerRuns(
  source: usize,
  byteCount: usize,
  version: u32,
  isSigned: bool,
  minCount: u32,
  target: usize,
): i32 {
  inputEnd = source + byteCount
  let runStart = source
  let count: u32 = 0
  while (count < minCount && runStart < inputEnd) {
    position = runStart
    hasInvalidVarint = false
    const output = target + (count << 3)
    const length = version === 1 ? decodeRunV1(isSigned, output) : decodeRunV2(isSigned, output)
    // Whatever was read past the end is no evidence of corruption.
    if (length === INCOMPLETE_RUN || position > inputEnd) break
    if (length === INVALID_RUN || hasInvalidVarint) return INVALID_RUN
    count += length
    runStart = position
  }
  setConsumedBytes(runStart - source)
  return count
}

function readByte(): u32 {
  return load<u8>(position++)
}

function readInteger(isSigned: bool): i64 {
  const length = inline.always(getVarintLength(position))
  const value = inline.always(readVarint(position, length))
  if (length > MAX_VARINT_BYTES) hasInvalidVarint = true
  position += length
  return isSigned ? decodeZigzag(value) : value
}

function readPacked(width: u32, count: u32, target: usize): bool {
  const start = position
  position += getPackedBytes(count, width)
  if (position > inputEnd) return false
  unpackValues(start, width, count, target)
  return true
}

function writeSequence(first: i64, step: i64, count: u32, target: usize): void {
  const steps = i64x2.splat(step << 1)
  let values = i64x2.replace_lane(i64x2.splat(first), 1, first + step)
  for (let offset: u32 = 0; offset < count << 3; offset += 16) {
    v128.store(target + offset, values)
    values = i64x2.add(values, steps)
  }
}

function decodeRunV1(isSigned: bool, target: usize): i32 {
  const header = i32(i8(readByte()))
  if (header >= 0) {
    const step = i64(i8(readByte()))
    writeSequence(readInteger(isSigned), step, header + MIN_REPEAT, target)
    return header + MIN_REPEAT
  }
  for (let index = 0; index < -header && position <= inputEnd; index++)
    store<i64>(target + (index << 3), inline.always(readInteger(isSigned)))
  return -header
}

function decodeRunV2(isSigned: bool, target: usize): i32 {
  const header = readByte()
  const kind = i32(header >> 6)
  if (kind === SHORT_REPEAT) {
    const size = ((header >> 3) & 7) + 1
    const value = loadBigEndian(position, size)
    position += size
    writeSequence(isSigned ? decodeZigzag(value) : value, 0, (header & 7) + MIN_REPEAT, target)
    return (header & 7) + MIN_REPEAT
  }
  const widthCode = (header >> 1) & 31
  const count = (((header & 1) << 8) | readByte()) + 1
  if (kind === DELTA) return decodeDelta(widthCode, count, isSigned, target)
  if (kind !== DIRECT) return decodePatchedBase(decodeWidth(widthCode), count, target)
  if (!readPacked(decodeWidth(widthCode), count, target)) return INCOMPLETE_RUN
  if (isSigned) decodeZigzagValues(target, count)
  return count
}

function decodeZigzagValues(values: usize, count: u32): void {
  const zero = i64x2.splat(0)
  for (let address = values, end = values + (count << 3); address < end; address += 16) {
    const pair = v128.load(address)
    const signs = i64x2.sub(zero, i64x2.shr_u(i64x2.shl(pair, 63), 63))
    v128.store(address, v128.xor(i64x2.shr_u(pair, 1), signs))
  }
}

function decodeDelta(widthCode: u32, count: u32, isSigned: bool, target: usize): i32 {
  const first = readInteger(isSigned)
  const step = readInteger(true)
  writeSequence(first, step, widthCode === 0 ? count : 2, target)
  if (widthCode === 0) return count
  if (count < 2) return INVALID_RUN
  if (!readPacked(decodeWidth(widthCode), count - 2, target + 16)) return INCOMPLETE_RUN
  const sign = step >> 63
  let value = first + step
  for (let address = target + 16, end = target + (count << 3); address < end; address += 8) {
    value += (load<i64>(address) ^ sign) - sign
    store<i64>(address, value)
  }
  return count
}

function decodePatchedBase(width: u32, count: u32, target: usize): i32 {
  const third = readByte()
  const fourth = readByte()
  const baseBytes = (third >> 5) + 1
  const patchWidth = decodeWidth(third & 31)
  const patchCount = fourth & 31
  const entryBits = patchWidth + (fourth >> 5) + 1
  if (entryBits > 64) return INVALID_RUN
  const signBit = u64(1) << u64((baseBytes << 3) - 1)
  const storedBase = loadBigEndian(position, baseBytes)
  const base = (storedBase & signBit) === 0 ? i64(storedBase) : -i64(storedBase ^ signBit)
  position += baseBytes
  if (!readPacked(width, count, target) || !readPacked(decodeWidth(encodeWidth(entryBits)), patchCount, PATCHES))
    return INCOMPLETE_RUN
  let index: u64 = 0
  for (let patchIndex: u32 = 0; patchIndex < patchCount; patchIndex++) {
    const entry = load<u64>(PATCHES + (patchIndex << 3))
    index += entry >> u64(patchWidth)
    if (index >= count) return INVALID_RUN
    const address = target + (usize(index) << 3)
    const patch = entry & ((u64(1) << u64(patchWidth)) - 1)
    if (width < 64) store<u64>(address, load<u64>(address) | (patch << u64(width)))
  }
  const bases = i64x2.splat(base)
  for (let address = target, end = target + (count << 3); address < end; address += 16)
    v128.store(address, i64x2.add(v128.load(address), bases))
  return count
}
