// Dictionary encoding. Each `index` kernel writes the entry of every selected row to `indices`, adding entries as it
// goes. It returns how many rows it finished, which is fewer than `rowCount` when the dictionary has to grow.
import { copyVectors } from '../memory'
import { loadPrefixMask } from '../vectors'
import { findMismatch } from './bytes'
import {
  BYTES_KEY_SIZE,
  DATA,
  ENTRY_COUNT,
  KEYS,
  MAX_DATA_BYTES,
  MAX_ENTRY_COUNT,
  OFFSETS,
  SLOT_BITS,
  SLOTS,
} from './dictionary-layout'
import { hashBytes, hashVector, hashWord } from './hash'
import { loadRow } from './selection'

const DICTIONARY_FULL = -1
/** A key holds a value of up to this length, and the length in its last byte. A longer value's key holds its hash. */
const MAX_INLINE_BYTES: u32 = 15

/**
 * Rows are first looked up a block at a time in their home slots only, without a branch, so that the cache misses of
 * consecutive rows overlap. Those that were not found are listed in `MISSES`, and then probed or added one by one.
 */
const BLOCK_ROW_COUNT: u32 = 256
const MISSES = memory.data(4 * BLOCK_ROW_COUNT, 16)

function loadField(header: usize, field: i32): u32 {
  return load<u32>(header + (field << 2))
}

function findOrAddScalar<T>(header: usize, value: T): i32 {
  const slots = inline.always(loadField(header, SLOTS))
  const slotBits = inline.always(loadField(header, SLOT_BITS))
  const keys = inline.always(loadField(header, KEYS))
  let slot = u32(inline.always(hashWord(u64(value), 0)) >> u64(64 - slotBits))
  for (; load<u16>(slots + (slot << 1)) !== 0; slot = (slot + 1) & ((1 << slotBits) - 1)) {
    const entry = u32(load<u16>(slots + (slot << 1))) - 1
    if (load<T>(keys + entry * sizeof<T>()) === value) return entry
  }
  const entry = inline.always(loadField(header, ENTRY_COUNT))
  if (entry >= inline.always(loadField(header, MAX_ENTRY_COUNT))) return DICTIONARY_FULL
  store<u32>(header, entry + 1, ENTRY_COUNT << 2)
  store<u16>(slots + (slot << 1), entry + 1)
  store<T>(keys + entry * sizeof<T>(), value)
  return entry
}

/** Like `probeBytes`, it works on the byte offsets `[start, end)` of `rows`, and returns the size of `MISSES`. */
function probeScalars<T>(header: usize, values: usize, rows: usize, start: u32, end: u32, indices: usize): u32 {
  const slots = loadField(header, SLOTS)
  const shift = u64(64 - loadField(header, SLOT_BITS))
  const keys = loadField(header, KEYS)
  let missBytes: u32 = 0
  for (let offset = start; offset < end; offset += 4) {
    const value = load<T>(values + load<u32>(rows + offset) * sizeof<T>())
    const entry = u32(load<u16>(slots + (u32(inline.always(hashWord(u64(value), 0)) >> shift) << 1))) - 1
    store<u32>(indices + offset, entry)
    store<u32>(missBytes, offset, MISSES)
    missBytes += ((entry >> 31) | u32(load<T>(keys + entry * sizeof<T>()) !== value)) << 2
  }
  return missBytes
}

function indexScalars<T>(header: usize, values: usize, rows: usize, rowCount: u32, indices: usize): u32 {
  for (let start: u32 = 0; start < rowCount; start += BLOCK_ROW_COUNT) {
    const end = min(start + BLOCK_ROW_COUNT, rowCount)
    const missBytes = probeScalars<T>(header, values, rows, start << 2, end << 2, indices)
    for (let miss: u32 = 0; miss < missBytes; miss += 4) {
      const offset = load<u32>(miss, MISSES)
      const entry = inline.always(findOrAddScalar<T>(header, load<T>(values + load<u32>(rows + offset) * sizeof<T>())))
      if (entry === DICTIONARY_FULL) return offset >> 2
      store<i32>(indices + offset, entry)
    }
  }
  return rowCount
}

/** For values of 4 or 8 bytes, which are their own keys. */
export function indexWords(
  header: usize,
  values: usize,
  valueBytes: u32,
  rows: usize,
  rowCount: u32,
  indices: usize,
): u32 {
  return valueBytes === 8
    ? indexScalars<u64>(header, values, rows, rowCount, indices)
    : indexScalars<u32>(header, values, rows, rowCount, indices)
}

function createInlineKey(start: usize, length: u32): v128 {
  return i8x16.replace_lane(v128.and(v128.load(start), inline.always(loadPrefixMask(length))), 15, u8(length))
}

function findOrAddBytes(header: usize, start: usize, length: u32): i32 {
  const slots = inline.always(loadField(header, SLOTS))
  const slotBits = inline.always(loadField(header, SLOT_BITS))
  const keys = inline.always(loadField(header, KEYS))
  const offsets = inline.always(loadField(header, OFFSETS))
  const data = inline.always(loadField(header, DATA))
  const key =
    length <= MAX_INLINE_BYTES
      ? inline.always(createInlineKey(start, length))
      : i64x2.replace_lane(i64x2.splat(inline.always(hashBytes(start, length, 0))), 1, ~u64(length))
  let slot = u32(inline.always(hashVector(key, 0)) >> u64(64 - slotBits))
  for (; load<u16>(slots + (slot << 1)) !== 0; slot = (slot + 1) & ((1 << slotBits) - 1)) {
    const entry = u32(load<u16>(slots + (slot << 1))) - 1
    if (v128.any_true(v128.xor(key, v128.load(keys + entry * BYTES_KEY_SIZE)))) continue
    if (length <= MAX_INLINE_BYTES) return entry
    if (inline.always(findMismatch(start, data + load<u32>(offsets + (entry << 2)), length)) === length) return entry
  }
  const entry = inline.always(loadField(header, ENTRY_COUNT))
  if (entry >= inline.always(loadField(header, MAX_ENTRY_COUNT))) return DICTIONARY_FULL
  const dataBytes = load<u32>(offsets + (entry << 2))
  if (length > inline.always(loadField(header, MAX_DATA_BYTES)) - dataBytes) return DICTIONARY_FULL
  store<u32>(header, entry + 1, ENTRY_COUNT << 2)
  store<u16>(slots + (slot << 1), entry + 1)
  v128.store(keys + entry * BYTES_KEY_SIZE, key)
  store<u32>(offsets + (entry << 2), dataBytes + length, 4)
  inline.always(copyVectors(data + dataBytes, start, length))
  return entry
}

/** A value that is too long for its key always counts as a miss. */
function probeBytes(
  header: usize,
  bytes: usize,
  offsets: usize,
  rows: usize,
  start: u32,
  end: u32,
  indices: usize,
): u32 {
  const slots = loadField(header, SLOTS)
  const shift = u64(64 - loadField(header, SLOT_BITS))
  const keys = loadField(header, KEYS)
  let missBytes: u32 = 0
  for (let offset = start; offset < end; offset += 4) {
    const range = offsets + (load<u32>(rows + offset) << 2)
    // No key has the length that a longer value gets here.
    const length = min(load<u32>(range, 4) - load<u32>(range), MAX_INLINE_BYTES + 1)
    const key = inline.always(createInlineKey(bytes + load<u32>(range), length))
    const entry = u32(load<u16>(slots + (u32(inline.always(hashVector(key, 0)) >> shift) << 1))) - 1
    store<u32>(indices + offset, entry)
    store<u32>(missBytes, offset, MISSES)
    missBytes += ((entry >> 31) | u32(v128.any_true(v128.xor(key, v128.load(keys + entry * BYTES_KEY_SIZE))))) << 2
  }
  return missBytes
}

export function indexBytes(
  header: usize,
  bytes: usize,
  offsets: usize,
  rows: usize,
  rowCount: u32,
  indices: usize,
): u32 {
  for (let start: u32 = 0; start < rowCount; start += BLOCK_ROW_COUNT) {
    const end = min(start + BLOCK_ROW_COUNT, rowCount)
    const missBytes = probeBytes(header, bytes, offsets, rows, start << 2, end << 2, indices)
    for (let miss: u32 = 0; miss < missBytes; miss += 4) {
      const offset = load<u32>(miss, MISSES)
      const range = offsets + (load<u32>(rows + offset) << 2)
      const entry = findOrAddBytes(header, bytes + load<u32>(range), load<u32>(range, 4) - load<u32>(range))
      if (entry === DICTIONARY_FULL) return offset >> 2
      store<i32>(indices + offset, entry)
    }
  }
  return rowCount
}

/** For fixed-width values of more than 8 bytes. */
export function indexWideValues(
  header: usize,
  values: usize,
  valueBytes: u32,
  rows: usize,
  rowCount: u32,
  indices: usize,
): u32 {
  for (let index: u32 = 0; index < rowCount; index++) {
    const entry = findOrAddBytes(header, values + loadRow(rows, index) * valueBytes, valueBytes)
    if (entry === DICTIONARY_FULL) return index
    store<i32>(indices + (index << 2), entry)
  }
  return rowCount
}

/**
 * For a column that is itself dictionary-encoded. `remap` holds our entry for each of the source's, or -1, so that each
 * is looked up once, and only if a row uses it.
 */
export function indexEncodedBytes(
  header: usize,
  bytes: usize,
  offsets: usize,
  sourceIndices: usize,
  remap: usize,
  rows: usize,
  rowCount: u32,
  indices: usize,
): u32 {
  for (let index: u32 = 0; index < rowCount; index++) {
    const sourceOffset = inline.always(loadRow(sourceIndices, inline.always(loadRow(rows, index)))) << 2
    let entry = load<i32>(remap + sourceOffset)
    if (entry < 0) {
      const start = load<u32>(offsets + sourceOffset)
      entry = findOrAddBytes(header, bytes + start, load<u32>(offsets + sourceOffset, 4) - start)
      if (entry === DICTIONARY_FULL) return index
      store<i32>(remap + sourceOffset, entry)
    }
    store<i32>(indices + (index << 2), entry)
  }
  return rowCount
}

/** Clears the hash table, and inserts the existing keys, which are `keyBytes` wide. */
export function rebuildDictionarySlots(header: usize, keyBytes: u32): void {
  const slots = loadField(header, SLOTS)
  const slotBits = loadField(header, SLOT_BITS)
  const entryCount = loadField(header, ENTRY_COUNT)
  memory.fill(slots, 0, 2 << slotBits)
  for (let entry: u32 = 1, key = loadField(header, KEYS); entry <= entryCount; entry++, key += keyBytes) {
    const hash =
      keyBytes === BYTES_KEY_SIZE
        ? hashVector(v128.load(key), 0)
        : hashWord(keyBytes === 8 ? load<u64>(key) : u64(load<u32>(key)), 0)
    let slot = u32(hash >> u64(64 - slotBits))
    while (load<u16>(slots + (slot << 1)) !== 0) slot = (slot + 1) & ((1 << slotBits) - 1)
    store<u16>(slots + (slot << 1), entry)
  }
}
