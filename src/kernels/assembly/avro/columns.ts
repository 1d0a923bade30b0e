// The arrays that the decoder fills. Growing them here spares a wide row a return to TypeScript for each column.
import {
  ARENA_LIMIT,
  ARENA_POSITION,
  DATA,
  DATA_CAPACITY,
  HAS_NULLS,
  INSTRUCTION_BYTES,
  IS_PROJECTED,
  OPCODE,
  Opcode,
  ROW_CAPACITY,
  SUBTREE_END,
  VALIDITY,
  VALUES,
  WIDTH,
} from './program'
import { getState, requestMemory } from './state'

const PADDING_BYTES: u64 = 64
const MIN_ROW_CAPACITY: u64 = 16

function getPaddedSize(byteCount: u64): u64 {
  return ((byteCount + 15) & ~u64(15)) + PADDING_BYTES
}

function checkArena(byteCount: u64): bool {
  if (byteCount <= u64(load<usize>(getState(), ARENA_LIMIT) - load<usize>(getState(), ARENA_POSITION))) return true
  requestMemory(byteCount)
  return false
}

/** Replaces the array whose address is at `field`. `checkArena` has passed. */
function growArray(field: usize, usedBytes: usize, byteCount: u64): usize {
  const array = load<usize>(getState(), ARENA_POSITION)
  store<usize>(getState(), array + usize(getPaddedSize(byteCount)), ARENA_POSITION)
  memory.copy(array, load<usize>(field), usedBytes)
  store<usize>(field, array)
  return array
}

/** The next instruction in pre-order whose column has the same rows. */
function getNextColumn(instruction: usize): usize {
  const isArray = load<i32>(instruction, OPCODE) === Opcode.Array
  return isArray ? load<usize>(instruction, SUBTREE_END) : instruction + INSTRUCTION_BYTES
}

/** Gives the columns under `owner` memory for `rowCount` rows, in which every row is valid. */
export function ensureRowCapacity(owner: usize, rowCount: usize): bool {
  return rowCount <= load<usize>(owner, ROW_CAPACITY) || growRows(owner, rowCount)
}

function growRows(owner: usize, rowCount: usize): bool {
  const oldCapacity = load<usize>(owner, ROW_CAPACITY)
  const capacity = max<u64>(max<u64>(rowCount, u64(oldCapacity) * 2), MIN_ROW_CAPACITY)
  const end = load<usize>(owner, SUBTREE_END)
  let byteCount: u64 = 0
  for (let column = owner + INSTRUCTION_BYTES; column < end; column = getNextColumn(column)) {
    if (!load<bool>(column, IS_PROJECTED)) continue
    byteCount += getPaddedSize(capacity) + getPaddedSize((capacity + 1) * load<u32>(column, WIDTH))
  }
  if (!checkArena(byteCount)) return false
  for (let column = owner + INSTRUCTION_BYTES; column < end; column = getNextColumn(column)) {
    if (!load<bool>(column, IS_PROJECTED)) continue
    const width = load<usize>(column, WIDTH)
    const validity = growArray(column + VALIDITY, oldCapacity, capacity)
    memory.fill(validity + oldCapacity, 1, usize(capacity) - oldCapacity)
    const values = growArray(column + VALUES, oldCapacity === 0 ? 0 : (oldCapacity + 1) * width, (capacity + 1) * width)
    if (oldCapacity === 0) store<u32>(values, 0)
  }
  store<usize>(owner, usize(capacity), ROW_CAPACITY)
  return true
}

export function growData(instruction: usize, usedBytes: usize, byteCount: usize): bool {
  const capacity = max<u64>(byteCount, u64(load<usize>(instruction, DATA_CAPACITY)) * 2)
  if (!checkArena(getPaddedSize(capacity))) return false
  growArray(instruction + DATA, usedBytes, capacity)
  store<usize>(instruction, usize(capacity), DATA_CAPACITY)
  return true
}

/** Makes the row null in the instruction's column, and in the fields under it. */
export function setNull(instruction: usize, row: usize): void {
  if (!load<bool>(instruction, IS_PROJECTED)) return
  const end = load<usize>(instruction, SUBTREE_END)
  let column = instruction
  do {
    store<u8>(load<usize>(column, VALIDITY) + row, 0)
    store<u32>(column, 1, HAS_NULLS)
    if (load<i32>(column, OPCODE) <= Opcode.Null) {
      const offset = load<usize>(column, VALUES) + (row << 2)
      store<u32>(offset, load<u32>(offset), 4)
    }
    column = inline.always(getNextColumn(column))
  } while (column < end)
}
