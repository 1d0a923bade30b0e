// The tape has an entry for each value, in order of the value's end. Grouping sorts the entries by node.
import { KIND_MASK, ShredError, TAG_MASK, TAPE_ENTRY_BYTES, ValueKind } from './layout'
import { PathNode, ShredState, setError } from './state'

/** Added to a start and an end as one 64-bit word, these remove the quotes, and the type prefix before them. */
const QUOTES: i64 = 1 - 0x100000000
const PREFIX_AND_QUOTES: i64 = QUOTES + 1
/** Indexed by `ValueKind`. */
const RANGE_ADJUSTMENTS = memory.data<i64>([
  0,
  0,
  0,
  0,
  0,
  QUOTES,
  QUOTES,
  PREFIX_AND_QUOTES,
  PREFIX_AND_QUOTES,
  0,
  0,
  0,
  0,
])

/** The length of the type prefix and the opening quote. */
export function getOpeningLength(tag: u32): u32 {
  return load<u32>(RANGE_ADJUSTMENTS + ((tag & KIND_MASK) << 3))
}

/** Starts a batch on an empty tape. */
export function resetJsonTape(state: ShredState, tape: usize, tapeBytes: usize): void {
  state.tapeStart = tape
  state.tapeTop = tape
  state.keyStackTop = tape + tapeBytes
  state.rowCount = 0
  state.columnValueCount = 0
  state.objectSerial = 0
  for (let address = changetype<usize>(state.root); address !== 0; address = changetype<PathNode>(address).nextNode) {
    const node = changetype<PathNode>(address)
    node.entryCount = 0
    node.objectSerial = 0
    node.activeChildCount = 0
  }
}

/** Returns `end`. */
export function appendEntry(state: ShredState, node: PathNode, tag: u32, slot: u32, start: usize, end: usize): usize {
  const entry = state.tapeTop
  if (entry + TAPE_ENTRY_BYTES > state.keyStackTop) return setError(state, ShredError.TapeFull, 0)
  state.tapeTop = entry + TAPE_ENTRY_BYTES
  store<u32>(entry, changetype<usize>(node) | tag)
  store<u32>(entry, slot, 4)
  store<u32>(entry, start, 8)
  store<u32>(entry, end, 12)
  if (node.entryCount++ === 0) {
    node.firstAddress = start
    node.parent.activeChildCount++
  }
  return end
}

/** Removes the entries of the last record, whether or not it was read to its end. */
export function rollBackJsonRecord(state: ShredState): void {
  for (let entry = state.recordTapeTop; entry < state.tapeTop; entry += TAPE_ENTRY_BYTES) {
    const node = changetype<PathNode>(load<usize>(entry) & ~usize(TAG_MASK))
    if (--node.entryCount === 0) node.parent.activeChildCount--
  }
  state.tapeTop = state.recordTapeTop
  state.columnValueCount = state.recordColumnValueCount
}

/**
 * Sorts the non-null entries by node into three parallel arrays, each with an element for every entry: `ranges` (start
 * and end, inside any quotes), `slots` and `tags`.
 */
export function groupJsonTape(state: ShredState, ranges: usize, slots: usize, tags: usize): void {
  let groupStart: u32 = 0
  for (let address = changetype<usize>(state.root); address !== 0; address = changetype<PathNode>(address).nextNode) {
    const node = changetype<PathNode>(address)
    node.tags = 0
    node.groupStart = groupStart
    node.groupEnd = groupStart
    groupStart += node.entryCount
  }
  const tapeTop = state.tapeTop
  for (let entry = state.tapeStart; entry < tapeTop; entry += TAPE_ENTRY_BYTES) {
    const tag = load<u32>(entry) & TAG_MASK
    const node = changetype<PathNode>(load<usize>(entry) ^ tag)
    const index = node.groupEnd
    // The next value overwrites a null, which avoids a branch.
    node.groupEnd = index + u32(tag !== ValueKind.Null)
    node.tags |= 1 << tag
    store<u64>(ranges + (index << 3), load<u64>(entry, 8) + load<u64>(RANGE_ADJUSTMENTS + ((tag & KIND_MASK) << 3)))
    store<u32>(slots + (index << 2), load<u32>(entry, 4))
    store<u8>(tags + index, tag)
  }
}
