import { ShredError } from './layout'

/**
 * One path in the records. Its first cache line has all that shredding a member with a short key needs. `NodeField`
 * mirrors the order.
 */
@unmanaged
export class PathNode {
  /** The number of this node's tape entries, nulls included. For items, keys and values it is the next slot. */
  entryCount!: u32
  flags!: u32
  parent!: PathNode
  keyLength!: u32
  nextInBucket!: usize
  /** The serial number of the last object that had this member. */
  objectSerial!: u32
  /** The member that followed this one last time. */
  nextMember!: usize
  /** The prefix is the text that last led from the `{` or `,` to this member's value, white space included. */
  prefixLength!: u8
  prefixLineCount!: u8
  /** A bit for each byte of `prefixHead` that belongs to the prefix. */
  prefixMask!: u16
  prefixHead!: v128
  /** The first bytes of the key, padded with zeros. */
  keyHead!: v128

  /** A bit for each tag among the entries. */
  tags!: u32
  /** The range of this node's non-null values in the grouped arrays. */
  groupStart!: u32
  groupEnd!: u32
  firstAddress!: usize
  /** A count, then a length and the bytes of each `--null` spelling. */
  nullMarkers!: usize
  role!: u32
  /** In order of creation. */
  nextNode!: usize
  /** How many column values one slot takes, not counting the items of nested lists. */
  valuesPerSlot!: u32
  firstMember!: usize
  /** The number of children that have an entry. */
  activeChildCount!: u32
  /** The number of containers around this node's values. */
  depth!: u32
  items!: usize
  keys!: usize
  values!: usize
  offsets!: usize
}

/** The offset in a node of the prefix's bytes after the first 16. */
export const PREFIX_TAIL_OFFSET: usize = 128

/** The state of one parser. `StateField` mirrors the order. */
@unmanaged
export class ShredState {
  error!: u32
  errorAddress!: usize
  errorNode!: usize
  lineCount!: u32
  rowCount!: u32
  /** Saturates at the maximum. */
  columnValueCount!: u32
  /** The start of the next record, or 0 if the separator before it is left to TypeScript. */
  nextRecord!: usize
  tapeTop!: usize
  /** Of the key last read. */
  keyLength!: u32
  allowsTypePrefixes!: u32
  maxDepth!: u32
  maxStructKeys!: u32
  hashSeed!: u32

  keyAddress!: usize
  keyHash!: u32
  /** The start of the value that follows the key last resolved. */
  valueAddress!: usize
  tapeStart!: usize
  /** The keys of open maps and json objects form a stack that grows down from the end of the tape to this address. */
  keyStackTop!: usize
  objectSerial!: u32
  /** `NEEDS_REWRITE` once the container being validated has shown a reason for it. */
  rewriteBit!: u32
  recordTapeTop!: usize
  recordColumnValueCount!: u32
  root!: PathNode
  lastNode!: usize
  nodeTop!: usize
  nodeEnd!: usize
  buckets!: usize
  bucketShift!: u32
}

/** Returns 0, which is what every function that returns an address returns after an error. */
export function setError(state: ShredState, error: ShredError, address: usize): usize {
  state.error = error
  state.errorAddress = address
  return 0
}

/** Whether the tape has `byteCount` free bytes, which also serve as temporary memory. Sets the error if not. */
export function checkTapeCapacity(state: ShredState, byteCount: usize): bool {
  if (state.keyStackTop - state.tapeTop >= byteCount) return true
  setError(state, ShredError.TapeFull, 0)
  return false
}
