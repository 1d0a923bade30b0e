// The table of path nodes: their allocation, and the lookup of a member by its key.
import { findMismatch } from '../encodings/bytes'
import { copyVectors } from '../memory'
import { loadPrefixMask } from '../vectors'
import { hashKey } from './keys'
import {
  NODE_ALIGNMENT,
  NODE_KEY_OFFSET,
  NodeField,
  NodeFlag,
  NodeRole,
  ShredError,
  STATE_BYTES,
  StateField,
} from './layout'
import { PathNode, PREFIX_TAIL_OFFSET, ShredState, setError } from './state'

export const MAX_PREFIX_BYTES: u32 = 64
const INFERRED_FLAGS = NodeFlag.Inferred | NodeFlag.ShredsObjects | NodeFlag.ShredsArrays

/** Gives the table a chunk for new nodes and `2^bucketBits` new buckets. With `isFirst` the table starts anew. */
export function addJsonNodeChunk(
  state: ShredState,
  chunk: usize,
  chunkBytes: usize,
  buckets: usize,
  bucketBits: u32,
  isFirst: bool,
): void {
  assert(
    offsetof<PathNode>('valuesPerSlot') === 4 * NodeField.ValuesPerSlot && offsetof<PathNode>() <= PREFIX_TAIL_OFFSET,
  )
  assert(offsetof<ShredState>('hashSeed') === 4 * StateField.HashSeed && offsetof<ShredState>() <= usize(STATE_BYTES))
  state.nodeTop = chunk
  state.nodeEnd = chunk + chunkBytes
  state.buckets = buckets
  state.bucketShift = 32 - bucketBits
  memory.fill(buckets, 0, usize(4) << bucketBits)
  if (isFirst) state.root = changetype<PathNode>(allocateNode(state, 0))
  if (isFirst) state.lastNode = chunk
  for (let address = state.root.nextNode; address !== 0; address = changetype<PathNode>(address).nextNode) {
    const node = changetype<PathNode>(address)
    if (node.role === NodeRole.Member)
      insertMember(state, node, hashKey(state, address + NODE_KEY_OFFSET, node.keyLength))
  }
}

function allocateNode(state: ShredState, keyLength: u32): usize {
  const address = state.nodeTop
  const byteCount = (usize(keyLength) + NODE_KEY_OFFSET + NODE_ALIGNMENT - 1) & ~usize(NODE_ALIGNMENT - 1)
  if (byteCount > state.nodeEnd - address) return setError(state, ShredError.NodesFull, 0)
  state.nodeTop = address + byteCount
  memory.fill(address, 0, NODE_KEY_OFFSET)
  return address
}

/** A new node's flags are provisional. TypeScript sets the final ones, and shreds the batch again if they differ. */
function addNode(state: ShredState, parent: PathNode, role: NodeRole, keyLength: u32): usize {
  const address = allocateNode(state, keyLength)
  if (address === 0) return 0
  const node = changetype<PathNode>(address)
  const isInferred = (parent.flags & NodeFlag.Inferred) !== 0
  node.flags = isInferred ? INFERRED_FLAGS | (parent.flags & NodeFlag.HasNullMarkers) : NodeFlag.Skipped
  node.nullMarkers = parent.nullMarkers
  node.parent = parent
  node.role = role
  node.keyLength = keyLength
  node.depth = parent.depth + 1
  changetype<PathNode>(state.lastNode).nextNode = address
  state.lastNode = address
  return address
}

function getBucket(state: ShredState, parent: PathNode, keyHash: u32): usize {
  return state.buckets + (((keyHash + u32(changetype<usize>(parent)) * 0x9e3779b1) >> state.bucketShift) << 2)
}

function insertMember(state: ShredState, member: PathNode, keyHash: u32): void {
  const bucket = getBucket(state, member.parent, keyHash)
  member.nextInBucket = load<usize>(bucket)
  store<usize>(bucket, changetype<usize>(member))
}

function loadKeyHead(address: usize, length: u32): v128 {
  return v128.and(v128.load(address), inline.always(loadPrefixMask(min<u32>(length, 16))))
}

/** The member with a decoded key, or 0. */
export function findMember(state: ShredState, parent: PathNode, key: usize, length: u32, hash: u32): usize {
  const head = inline.always(loadKeyHead(key, length))
  let address = load<usize>(getBucket(state, parent, hash))
  for (; address !== 0; address = changetype<PathNode>(address).nextInBucket) {
    const member = changetype<PathNode>(address)
    if (changetype<usize>(member.parent) !== changetype<usize>(parent) || member.keyLength !== length) continue
    if (v128.any_true(v128.xor(head, member.keyHead))) continue
    if (length <= 16 || inline.always(findMismatch(address + NODE_KEY_OFFSET, key, length)) === length) break
  }
  return address
}

/** Adds a member for the key last read. */
export function addMember(state: ShredState, parent: PathNode): usize {
  const address = addNode(state, parent, NodeRole.Member, state.keyLength)
  if (address === 0) return 0
  copyVectors(address + NODE_KEY_OFFSET, state.keyAddress, state.keyLength)
  changetype<PathNode>(address).keyHead = loadKeyHead(state.keyAddress, state.keyLength)
  insertMember(state, changetype<PathNode>(address), state.keyHash)
  return address
}

/** Finds or adds the member with a decoded key. */
export function ensureJsonMember(state: ShredState, parent: PathNode, keyAddress: usize, keyLength: u32): usize {
  state.keyAddress = keyAddress
  state.keyLength = keyLength
  state.keyHash = hashKey(state, keyAddress, keyLength)
  const member = findMember(state, parent, keyAddress, keyLength, state.keyHash)
  return member !== 0 ? member : addMember(state, parent)
}

/** Finds or adds the child with a role from `Items` on. The fields for those roles are consecutive. */
export function ensureJsonChild(state: ShredState, parent: PathNode, role: NodeRole): usize {
  const field = changetype<usize>(parent) + offsetof<PathNode>('items') + ((role - NodeRole.Items) << 2)
  if (load<usize>(field) === 0) store<usize>(field, addNode(state, parent, role, 0))
  return load<usize>(field)
}

/** Whether the member's prefix lies at `address`. */
export function matchesPrefix(member: PathNode, address: usize): bool {
  if ((~i8x16.bitmask(i8x16.eq(v128.load(address), member.prefixHead)) & member.prefixMask) !== 0) return false
  const length = usize(member.prefixLength)
  if (length <= 16) return true
  const tail = changetype<usize>(member) + PREFIX_TAIL_OFFSET
  return inline.always(findMismatch(address + 16, tail, length - 16)) === length - 16
}

/** `length` is at most `MAX_PREFIX_BYTES`. */
export function setPrefix(member: PathNode, address: usize, length: u32, lineCount: u32): void {
  member.prefixLength = u8(length)
  member.prefixLineCount = u8(lineCount)
  member.prefixMask = u16((u32(1) << min<u32>(length, 16)) - 1)
  member.prefixHead = v128.load(address)
  if (length > 16) copyVectors(changetype<usize>(member) + PREFIX_TAIL_OFFSET, address + 16, length - 16)
}
