// The checks that precede the formatting of Vespa documents.

import { CARRIAGE_RETURN, LINE_FEED, loadByte, SPACE, TAB } from '../characters'
import { hashBytes } from '../encodings/hash'
import { pinVector } from '../vectors'

/** The first byte of U+F000 to U+FFFF. Every byte above it starts a code point beyond the first plane. */
const LAST_THREE_BYTE_LEAD: u32 = 0xef

function isInvalidCodePoint(address: usize): bool {
  const lead = loadByte(address)
  if (lead < SPACE) return lead !== TAB && lead !== LINE_FEED && lead !== CARRIAGE_RETURN
  const next = ((loadByte(address + 1) & 0x3f) << 6) | (loadByte(address + 2) & 0x3f)
  if (lead === LAST_THREE_BYTE_LEAD) return next >= 0xffe || (next >= 0xdd0 && next <= 0xdef)
  return (next & 0x3ff) === 0x3ff && (loadByte(address + 3) & 0x3e) === 0x3e
}

/**
 * The first row from `row` on whose UTF-8 has a control character other than tab, LF and CR, or a noncharacter.
 * Returns `rowCount` if there is none.
 */
export function findInvalidVespaText(bytes: usize, offsets: usize, row: usize, rowCount: usize): usize {
  const end = load<usize>(offsets + 4 * rowCount)
  // After this addition the leads from 0xef on and the control characters are the smallest values.
  const shift = pinVector(i8x16.splat(i8(256 - LAST_THREE_BYTE_LEAD)))
  const maxSuspect = pinVector(i8x16.splat(i8(256 - LAST_THREE_BYTE_LEAD + SPACE - 1)))
  for (let block = load<usize>(offsets + 4 * row); block < end; block += 16) {
    let suspects = i8x16.bitmask(i8x16.le_u(i8x16.add(v128.load(bytes + block), shift), maxSuspect))
    for (; suspects !== 0; suspects &= suspects - 1) {
      const offset = block + usize(ctz(suspects))
      if (offset >= end || !isInvalidCodePoint(bytes + offset)) continue
      while (load<usize>(offsets + 4 * row, 4) <= offset) row++
      return row
    }
  }
  return rowCount
}

/** The first index from `index` on whose value is NaN or infinite, or `count`. */
export function findNonFinite(values: usize, index: usize, count: usize): usize {
  while (index < count && isFinite(load<f64>(values + 8 * index))) index++
  return index
}

/** Stores a 64-bit hash of each document id. It is never 0, and both halves are well mixed. */
export function hashDocumentIds(bytes: usize, offsets: usize, count: usize, hashes: usize): void {
  for (let row: usize = 0; row < count; row++) {
    const start = load<usize>(offsets + 4 * row)
    const hash = inline.always(hashBytes(bytes + start, load<usize>(offsets + 4 * row, 4) - start, 0))
    store<u64>(hashes + 8 * row, max<u64>(hash ^ (hash >> 32), 1))
  }
}

/**
 * Appends each hash from `index` on to the one of 256 buckets that its top byte selects. The buckets are `stride` bytes
 * apart. Returns the index of the first hash whose bucket already holds `capacity` hashes, or `count`.
 */
export function partitionHashes(
  hashes: usize,
  index: usize,
  count: usize,
  buckets: usize,
  stride: usize,
  capacity: usize,
  sizes: usize,
): usize {
  for (; index < count; index++) {
    const hash = load<u64>(hashes + 8 * index)
    const bucket = usize(hash >> 56)
    const size = load<usize>(sizes + 4 * bucket)
    if (size === capacity) break
    store<u64>(buckets + bucket * stride + 8 * size, hash)
    store<usize>(sizes + 4 * bucket, size + 1)
  }
  return index
}

/** Inserts the hashes other than 0 into a table whose `slotCount` is a power of two. Returns how many were new. */
export function insertDistinctHashes(hashes: usize, count: usize, table: usize, slotCount: usize): usize {
  let insertedCount: usize = 0
  for (let index: usize = 0; index < count; index++) {
    const hash = load<u64>(hashes + 8 * index)
    if (hash === 0) continue
    let slot = usize(hash) & (slotCount - 1)
    while (load<u64>(table + 8 * slot) !== 0 && load<u64>(table + 8 * slot) !== hash)
      slot = (slot + 1) & (slotCount - 1)
    insertedCount += usize(load<u64>(table + 8 * slot) === 0)
    store<u64>(table + 8 * slot, hash)
  }
  return insertedCount
}
