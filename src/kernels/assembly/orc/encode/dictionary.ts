// The ORC specification requires a dictionary's entries in the order of their UTF-8 bytes.
import { compareBytes, loadSortablePrefix } from '../../encodings/bytes'
import { loadRow } from '../../encodings/selection'

/** A sort key is an entry's first 8 bytes as an integer, and then its index. */
const KEY_BYTES: usize = 16
const KEY_INDEX = 8

/** Stores the entry at each rank in `order`, and the rank of each entry in `ranks`. `workspace` has 32 bytes an entry. */
export function sortOrcDictionary(
  bytes: usize,
  offsets: usize,
  count: u32,
  workspace: usize,
  order: usize,
  ranks: usize,
): void {
  const size = count * KEY_BYTES
  let keys = workspace
  let merged = workspace + size
  for (let index: u32 = 0; index < count; index++) {
    const start = load<u32>(offsets + (index << 2))
    store<u64>(
      keys + index * KEY_BYTES,
      loadSortablePrefix(bytes + start, load<u32>(offsets + (index << 2), 4) - start),
    )
    store<u32>(keys + index * KEY_BYTES, index, KEY_INDEX)
  }
  for (let runBytes = KEY_BYTES; runBytes < size; runBytes <<= 1) {
    for (let start: usize = 0; start < size; start += 2 * runBytes) {
      const middle = keys + min(start + runBytes, size)
      mergeRuns(bytes, offsets, keys + start, middle, keys + min(start + 2 * runBytes, size), merged + start)
    }
    const previous = keys
    keys = merged
    merged = previous
  }
  for (let rank: u32 = 0; rank < count; rank++) {
    const index = load<u32>(keys + rank * KEY_BYTES, KEY_INDEX)
    store<u32>(order + (rank << 2), index)
    store<u32>(ranks + (index << 2), rank)
  }
}

function mergeRuns(bytes: usize, offsets: usize, start: usize, middle: usize, end: usize, target: usize): void {
  let left = start
  let right = middle
  let output = target
  for (; left < middle && right < end; output += KEY_BYTES) {
    const isTie = load<u64>(left) === load<u64>(right)
    const isLeftFirst = isTie ? isEntryLess(bytes, offsets, left, right) : load<u64>(left) < load<u64>(right)
    // Arithmetic in place of a branch, which would be mispredicted half the time.
    const leftStep = usize(isLeftFirst) * KEY_BYTES
    v128.store(output, v128.load(right + ((left - right) & -usize(isLeftFirst))))
    left += leftStep
    right += KEY_BYTES - leftStep
  }
  for (; left < middle; left += KEY_BYTES, output += KEY_BYTES) v128.store(output, v128.load(left))
  for (; right < end; right += KEY_BYTES, output += KEY_BYTES) v128.store(output, v128.load(right))
}

function isEntryLess(bytes: usize, offsets: usize, leftKey: usize, rightKey: usize): bool {
  const left = offsets + (load<u32>(leftKey, KEY_INDEX) << 2)
  const right = offsets + (load<u32>(rightKey, KEY_INDEX) << 2)
  const leftLength = load<u32>(left, 4) - load<u32>(left)
  const rightLength = load<u32>(right, 4) - load<u32>(right)
  return inline.always(compareBytes(bytes + load<u32>(left), leftLength, bytes + load<u32>(right), rightLength)) < 0
}

/**
 * Stores the rank of each of `indices` as 64 bits, and the minimum and maximum rank as 32 bits in `bounds`. Returns the
 * total length of the values.
 */
export function gatherOrcRanks(
  offsets: usize,
  ranks: usize,
  indices: usize,
  count: u32,
  bounds: usize,
  target: usize,
): f64 {
  let minRank = i32x4.splat(-1)
  let maxRank = i32x4.splat(0)
  let totalLength: u64 = 0
  for (let position: u32 = 0; position < count; position++) {
    const entry = loadRow(indices, position) << 2
    const rank = v128.load32_zero(ranks + entry)
    v128.store64_lane(target + (position << 3), rank, 0)
    minRank = i32x4.min_u(minRank, rank)
    maxRank = i32x4.max_u(maxRank, rank)
    totalLength += load<u32>(offsets + entry, 4) - load<u32>(offsets + entry)
  }
  store<u32>(bounds, i32x4.extract_lane(minRank, 0))
  store<u32>(bounds, i32x4.extract_lane(maxRank, 0), 4)
  return f64(totalLength)
}
