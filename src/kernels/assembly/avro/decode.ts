// Interprets a program over a block. A row's only effects are stores at its own index, so it can be decoded again.
import { readBigEndian } from '../encodings/big-endian'
import { decodeZigzag, getVarintLength, MAX_VARINT_BYTES, readVarint } from '../encodings/varint'
import { copyBytes } from '../memory'
import { ensureRowCapacity, growData, setNull } from './columns'
import {
  DATA,
  DATA_CAPACITY,
  EMPTY_VALUE_COUNT,
  EMPTY_VALUE_TOTAL,
  HEIGHT,
  INSTRUCTION_BYTES,
  IS_PROJECTED,
  LAST_TOP_ROW,
  LIMIT,
  MAX_EMPTY_VALUES,
  NEXT_ROW,
  NULL_TAG,
  OPCODE,
  Opcode,
  POSITION,
  PREVIOUS_ROW_COUNT,
  RECORD_PROGRAM,
  ROW_COUNT,
  SIZE,
  Status,
  SUBTREE_END,
  UNTAGGED,
  VALUE_TAG,
  VALUES,
  WIDTH,
} from './program'
import { beginCall, getState, getStatus, STOPPED, stop } from './state'

let blockEnd: usize = 0
let topRow: usize = 0
/** The levels of nesting that records within themselves may still use. */
let remainingDepth = 0

/** Checks the row count in a block's header against the block's size. */
export function checkAvroRowCount(state: usize, root: usize, rowCount: f64): i32 {
  beginCall(state)
  blockEnd = load<usize>(state, LIMIT)
  checkRowCount(root, u64(min<f64>(rowCount, u32.MAX_VALUE)), load<usize>(state, POSITION))
  return getStatus()
}

/** Decodes top-level rows until `endRow`, or until the position reaches `targetPosition`. Returns a `Status`. */
export function decodeAvroRows(state: usize, root: usize, endRow: usize, targetPosition: usize, maxDepth: i32): i32 {
  beginCall(state)
  blockEnd = load<usize>(state, LIMIT)
  remainingDepth = maxDepth
  const end = load<usize>(root, SUBTREE_END)
  let position = load<usize>(state, POSITION)
  let row = load<usize>(state, NEXT_ROW)
  for (; row < endRow && position < targetPosition && inline.always(ensureRowCapacity(root, row + 1)); row++) {
    const emptyValueTotal = load<u32>(state, EMPTY_VALUE_TOTAL)
    topRow = row
    const rowEnd = decodeRows(root + INSTRUCTION_BYTES, end, row, row + 1, position)
    if (rowEnd === STOPPED) {
      store<u32>(state, emptyValueTotal, EMPTY_VALUE_TOTAL)
      break
    }
    position = rowEnd
  }
  store<usize>(state, position, POSITION)
  store<usize>(state, row, NEXT_ROW)
  return getStatus()
}

/**
 * Runs the instructions `[first, end)` for each row, and returns the position after them. A value may read a few bytes
 * of padding before the check that follows it.
 */
function decodeRows(first: usize, end: usize, startRow: usize, endRow: usize, start: usize): usize {
  const limit = blockEnd
  let position = start
  for (let row = startRow; row < endRow; row++) {
    let instruction = first
    while (instruction < end) {
      let next = instruction + INSTRUCTION_BYTES
      const valueTag = load<i32>(instruction, VALUE_TAG)
      if (valueTag !== UNTAGGED) {
        if (position >= limit) return stop(Status.Truncated, instruction)
        const tag = i32(load<u8>(position++))
        if (tag !== valueTag) {
          if (tag !== load<i32>(instruction, NULL_TAG)) return stop(Status.InvalidBranch, instruction)
          inline.always(setNull(instruction, row))
          instruction = load<usize>(instruction, SUBTREE_END)
          continue
        }
      }
      const values = load<usize>(instruction, VALUES)
      switch (load<i32>(instruction, OPCODE)) {
        case Opcode.Bytes: {
          let size = usize(load<u8>(position))
          if ((size & 0x81) === 0) {
            size >>= 1
            position++
          } else {
            size = readSize(position)
            position += getVarintLength(position)
          }
          position = inline.always(decodeBytes(instruction, row, position, size))
          break
        }
        case Opcode.Long: {
          const length = inline.always(getVarintLength(position))
          if (length > MAX_VARINT_BYTES) return stop(Status.LongOverflow, instruction)
          store<i64>(values + (row << 3), decodeZigzag(inline.always(readVarint(position, length))))
          position += length
          break
        }
        case Opcode.Int: {
          const length = inline.always(getVarintLength(position))
          const value = inline.always(readVarint(position, length))
          if (length > MAX_VARINT_BYTES || value >> 32 !== 0) return stop(Status.IntOverflow, instruction)
          store<i32>(values + (row << 2), i32(decodeZigzag(value)))
          position += length
          break
        }
        case Opcode.Double:
          store<u64>(values + (row << 3), load<u64>(position))
          position += 8
          break
        case Opcode.Float:
          store<f64>(values + (row << 3), f64(load<f32>(position)))
          position += 4
          break
        case Opcode.Uint32:
          store<u32>(values + (row << 2), load<u32>(position))
          position += 4
          break
        case Opcode.Boolean: {
          const value = load<u8>(position++)
          if (value > 1 && position <= limit) return stop(Status.InvalidBoolean, instruction)
          store<u8>(values + row, value)
          break
        }
        case Opcode.Record:
          break
        case Opcode.Array:
          position = decodeArray(instruction, row, position)
          next = load<usize>(instruction, SUBTREE_END)
          break
        case Opcode.Union:
          position = decodeUnion(instruction, row, position)
          next = load<usize>(instruction, SUBTREE_END)
          break
        case Opcode.Enum:
          position = decodeEnum(instruction, row, position)
          break
        case Opcode.Fixed:
          position = decodeBytes(instruction, row, position, load<usize>(instruction, SIZE))
          break
        case Opcode.Decimal:
          position = decodeDecimal(instruction, row, position)
          break
        case Opcode.JsonRecord:
          position = decodeJsonRecord(instruction, row, position)
          break
        case Opcode.SkipVarint:
          position += inline.always(getVarintLength(position))
          break
        case Opcode.SkipBytes:
          position = skipBytes(instruction, position + getVarintLength(position), readSize(position))
          break
        case Opcode.SkipFixed:
          position = skipBytes(instruction, position, load<usize>(instruction, SIZE))
          break
        default:
          setNull(instruction, row)
      }
      // `STOPPED` wraps around, so one comparison finds both cases.
      if (position - 1 >= limit) return position === STOPPED ? STOPPED : stop(Status.Truncated, instruction)
      instruction = next
    }
  }
  return position
}

/** Reads a size or an index. One that is negative or has more than 31 bits gives a value that fails every range check. */
function readSize(position: usize): usize {
  const length = inline.always(getVarintLength(position))
  const value = inline.always(readVarint(position, length))
  return length > MAX_VARINT_BYTES || (value & 0xffffffff00000001) !== 0 ? usize.MAX_VALUE : usize(value >> 1)
}

function skipBytes(instruction: usize, position: usize, size: usize): usize {
  return u64(position) + size > blockEnd ? stop(Status.Truncated, instruction) : position + size
}

function decodeBytes(instruction: usize, row: usize, position: usize, size: usize): usize {
  if (u64(position) + size > blockEnd) return stop(Status.Truncated, instruction)
  const offset = load<usize>(instruction, VALUES) + (row << 2)
  const start = load<usize>(offset)
  const end = start + size
  // An empty value also takes this branch at first, which gives the column an array to overrun.
  if (end >= load<usize>(instruction, DATA_CAPACITY) && !growData(instruction, start, end + 1)) return STOPPED
  inline.always(copyBytes(load<usize>(instruction, DATA) + start, position, size))
  store<usize>(offset, end, 4)
  return position + size
}

function decodeEnum(instruction: usize, row: usize, position: usize): usize {
  const index = readSize(position)
  if (index >= load<usize>(instruction, SIZE)) return stop(Status.InvalidSymbol, instruction)
  store<usize>(load<usize>(instruction, VALUES) + (row << 2), index)
  return position + getVarintLength(position)
}

function decodeDecimal(instruction: usize, row: usize, position: usize): usize {
  const fixedSize = load<usize>(instruction, SIZE)
  const size = fixedSize === 0 ? readSize(position) : fixedSize
  const start = fixedSize === 0 ? position + getVarintLength(position) : position
  if (skipBytes(instruction, start, size) === STOPPED) return STOPPED
  const width = load<usize>(instruction, WIDTH)
  const fits = readBigEndian(start, size, load<usize>(instruction, VALUES) + row * width, width)
  return fits ? start + size : stop(Status.DecimalOverflow, instruction)
}

/** Checks a count from the file before any memory is allocated for it. */
function checkRowCount(owner: usize, rowCount: u64, position: usize): bool {
  const emptyValueCount = load<u32>(owner, EMPTY_VALUE_COUNT)
  if (emptyValueCount === 0) {
    if (u64(position) + rowCount <= blockEnd) return true
    stop(Status.TooManyItems, owner)
    return false
  }
  const total = u64(load<u32>(getState(), EMPTY_VALUE_TOTAL)) + rowCount * emptyValueCount
  if (total <= u64(MAX_EMPTY_VALUES)) store<u32>(getState(), u32(total), EMPTY_VALUE_TOTAL)
  else stop(Status.TooManyEmptyValues, owner)
  return total <= u64(MAX_EMPTY_VALUES)
}

function decodeArray(instruction: usize, row: usize, start: usize): usize {
  const isProjected = load<bool>(instruction, IS_PROJECTED)
  const offset = load<usize>(instruction, VALUES) + (row << 2)
  const end = load<usize>(instruction, SUBTREE_END)
  let itemCount: usize = isProjected ? load<usize>(offset) : 0
  let position = start
  while (true) {
    const length = inline.always(getVarintLength(position))
    const header = inline.always(readVarint(position, length))
    position += length
    if (header === 0) break
    if (length > MAX_VARINT_BYTES || header >> 32 !== 0) return stop(Status.TooManyItems, instruction)
    // A negative count is followed by the size of the items in bytes.
    if ((header & 1) !== 0) position += getVarintLength(position)
    const count = usize((header + 1) >> 1)
    if (position > blockEnd) return stop(Status.Truncated, instruction)
    if (!inline.always(checkRowCount(instruction, count, position))) return STOPPED
    if (isProjected && !inline.always(ensureRowCapacity(instruction, itemCount + count))) return STOPPED
    position = decodeRows(instruction + INSTRUCTION_BYTES, end, itemCount, itemCount + count, position)
    if (position === STOPPED) return STOPPED
    itemCount += count
  }
  if (isProjected) store<usize>(offset, itemCount, 4)
  return position
}

/** The children are the union's branches without null. */
function decodeUnion(instruction: usize, row: usize, start: usize): usize {
  const branch = readSize(start)
  const position = start + getVarintLength(start)
  if (position > blockEnd) return stop(Status.Truncated, instruction)
  const nullTag = load<i32>(instruction, NULL_TAG)
  if (nullTag >= 0 && branch === usize(nullTag >> 1)) {
    setNull(instruction, row)
    return position
  }
  const childIndex = nullTag >= 0 && branch > usize(nullTag >> 1) ? branch - 1 : branch
  const end = load<usize>(instruction, SUBTREE_END)
  let selected: usize = 0
  let child = instruction + INSTRUCTION_BYTES
  for (let index: usize = 0; child < end; index++) {
    if (index === childIndex) selected = child
    else setNull(child, row)
    child = load<usize>(child, SUBTREE_END)
  }
  if (selected === 0) return stop(Status.InvalidBranch, instruction)
  return decodeRows(selected, load<usize>(selected, SUBTREE_END), row, row + 1, position)
}

/** Appends a row to the record's own columns, and stores its index in the instruction's column. */
function decodeJsonRecord(instruction: usize, row: usize, start: usize): usize {
  const record = load<usize>(instruction, RECORD_PROGRAM)
  if (record === 0) return stop(Status.NeedsProgram, instruction)
  const recordRow = load<usize>(record, ROW_COUNT)
  if (load<bool>(instruction, IS_PROJECTED)) {
    if (!ensureRowCapacity(record, recordRow + 1)) return STOPPED
    if (load<usize>(record, LAST_TOP_ROW) !== topRow) {
      store<usize>(record, topRow, LAST_TOP_ROW)
      store<usize>(record, recordRow, PREVIOUS_ROW_COUNT)
    }
    store<usize>(record, recordRow + 1, ROW_COUNT)
    store<usize>(load<usize>(instruction, VALUES) + (row << 2), recordRow)
  }
  const height = load<i32>(record, HEIGHT)
  remainingDepth -= height
  if (remainingDepth < 0) return stop(Status.TooDeep, instruction)
  const end = decodeRows(record + INSTRUCTION_BYTES, load<usize>(record, SUBTREE_END), recordRow, recordRow + 1, start)
  remainingDepth += height
  return end
}
