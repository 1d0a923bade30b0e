// A direct-mapped cache of dates that TypeScript has parsed from a locale's notation. Such a column has few distinct
// values, so most of them are found here.
import { hashVector } from '../encodings/hash'
import { loadPrefixMask } from '../vectors'
import { DATE_CACHE_BITS, DATE_CACHE_ENTRY_BYTES } from './constants'
import { FieldStatistics, loadFieldEnd, loadFieldStart } from './field'

const MAX_KEY_LENGTH: usize = 23

/** It follows the first 16 bytes of the text. An entry of zeros matches nothing. */
@unmanaged
class DateCacheEntry {
  keyTail: u64 = 0
  days: i32 = 0
  seen: i32 = 0
}

function loadKeyHead(start: usize, length: usize): v128 {
  return v128.and(v128.load(start), loadPrefixMask(length))
}

/** The last 7 bytes of the key, and a byte with its length and the `variant`. */
function loadKeyTail(start: usize, length: usize, variant: u32): u64 {
  const text = u64(i64x2.extract_lane(v128.and(v128.load(start, 16), loadPrefixMask(max<usize>(length, 16) - 16)), 0))
  return text | (u64(length | (variant << 5)) << 56)
}

function findEntry(cache: usize, keyHead: v128, keyTail: u64): usize {
  return cache + usize(hashVector(keyHead, keyTail) >> (64 - DATE_CACHE_BITS)) * DATE_CACHE_ENTRY_BYTES
}

/** `variant`, from 0 to 7, distinguishes ways of reading the same text. A field that is too long is not cached. */
export function insertCachedDate(cache: usize, field: usize, variant: u32, days: i32, seen: i32): void {
  const start = loadFieldStart(field)
  const length = loadFieldEnd(field) - start
  if (length > MAX_KEY_LENGTH) return
  const keyHead = loadKeyHead(start, length)
  const keyTail = loadKeyTail(start, length, variant)
  const address = findEntry(cache, keyHead, keyTail)
  v128.store(address, keyHead)
  const entry = changetype<DateCacheEntry>(address + 16)
  entry.keyTail = keyTail
  entry.days = days
  entry.seen = seen
}

/** Reads nulls and cached dates into `values` and `validity`. Returns the index of the first other field, or `fieldCount`. */
export function readCachedDates(
  cache: usize,
  fields: usize,
  stride: usize,
  fieldCount: u32,
  variant: u32,
  values: usize,
  validity: usize,
  statistics: FieldStatistics,
): u32 {
  for (let index: u32 = 0; index < fieldCount; index++, fields += stride) {
    const start = loadFieldStart(fields)
    const length = loadFieldEnd(fields) - start
    store<u8>(validity + index, u32(length !== 0))
    if (length === 0) continue
    if (length > MAX_KEY_LENGTH) return index
    const keyHead = inline.always(loadKeyHead(start, length))
    const keyTail = inline.always(loadKeyTail(start, length, variant))
    const address = inline.always(findEntry(cache, keyHead, keyTail))
    const entry = changetype<DateCacheEntry>(address + 16)
    if (entry.keyTail !== keyTail || v128.any_true(v128.xor(v128.load(address), keyHead))) return index
    store<i32>(values + (index << 2), entry.days)
    statistics.seen |= entry.seen
    statistics.valueCount++
  }
  return fieldCount
}
