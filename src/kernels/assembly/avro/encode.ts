// Interprets a program over a batch's columns, a row at a time.
import { getBigEndianLength, writeBigEndian } from '../encodings/big-endian'
import { compareBytes } from '../encodings/bytes'
import { encodeZigzag, writeVarint } from '../encodings/varint'
import { copyBytes } from '../memory'
import {
  DATA,
  INDICES,
  INSTRUCTION_BYTES,
  IS_SIGNED,
  LIMIT,
  NEXT_ROW,
  NULL_BYTES,
  NULL_LENGTH,
  NULL_TAG,
  OPCODE,
  Opcode,
  POSITION,
  RECORD_PROGRAM,
  SIZE,
  Status,
  SUBTREE_END,
  SYMBOL_DATA,
  SYMBOL_INDICES,
  SYMBOL_OFFSETS,
  VALIDITY,
  VALUE_TAG,
  VALUES,
  WIDTH,
} from './program'
import { beginCall, getStatus, requestMemory, STOPPED, stop } from './state'

/** The end of the output. Its padding holds the tag and the length, or the fixed-width value, that may pass it. */
let outputEnd: usize = 0

/** Encodes top-level rows until `endRow`, or until the position reaches `targetPosition`. Returns a `Status`. */
export function encodeAvroRows(state: usize, root: usize, endRow: usize, targetPosition: usize): i32 {
  beginCall(state)
  outputEnd = load<usize>(state, LIMIT)
  const end = load<usize>(root, SUBTREE_END)
  let position = load<usize>(state, POSITION)
  let row = load<usize>(state, NEXT_ROW)
  for (; row < endRow && position < targetPosition; row++) {
    const rowEnd = encodeRows(root + INSTRUCTION_BYTES, end, row, row + 1, position)
    if (rowEnd === STOPPED) break
    position = rowEnd
  }
  store<usize>(state, position, POSITION)
  store<usize>(state, row, NEXT_ROW)
  return getStatus()
}

/** Runs the instructions `[first, end)` for each row, and returns the position after the values. */
function encodeRows(first: usize, end: usize, startRow: usize, endRow: usize, start: usize): usize {
  const limit = outputEnd
  let position = start
  if (position > limit) return requestMemory(0)
  for (let row = startRow; row < endRow; row++) {
    let instruction = first
    while (instruction < end) {
      let next = load<usize>(instruction, SUBTREE_END)
      if (inline.always(isNull(instruction, row))) {
        position = inline.always(encodeNull(instruction, row, position))
      } else {
        const valueTag = load<i32>(instruction, VALUE_TAG)
        store<u8>(position, u8(valueTag))
        position += usize(valueTag >= 0)
        const values = load<usize>(instruction, VALUES)
        switch (load<i32>(instruction, OPCODE)) {
          case Opcode.Bytes: {
            const offset = inline.always(getOffsetAddress(instruction, row))
            const size = load<usize>(offset, 4) - load<usize>(offset)
            if (size < 0x40) store<u8>(position++, u8(size << 1))
            else position = writeVarint(position, u64(size) << 1)
            position = inline.always(appendBytes(position, load<usize>(instruction, DATA) + load<usize>(offset), size))
            break
          }
          case Opcode.Long:
            position = inline.always(writeVarint(position, encodeZigzag(load<i64>(values + (row << 3)))))
            break
          case Opcode.Int:
            position = inline.always(writeVarint(position, encodeZigzag(i64(load<i32>(values + (row << 2))))))
            break
          case Opcode.UnsignedLong:
            position = writeVarint(position, u64(load<u32>(values + (row << 2))) << 1)
            break
          case Opcode.Double:
            store<u64>(position, load<u64>(values + (row << 3)))
            position += 8
            break
          case Opcode.Float:
            store<f32>(position, f32(load<f64>(values + (row << 3))))
            position += 4
            break
          case Opcode.Uint32:
            store<u32>(position, load<u32>(values + (row << 2)))
            position += 4
            break
          case Opcode.Boolean:
            store<u8>(position++, load<u8>(values + row))
            break
          case Opcode.Record:
            next = instruction + INSTRUCTION_BYTES
            break
          case Opcode.Array:
            position = encodeArray(instruction, row, position)
            break
          case Opcode.Union:
            position = encodeUnion(instruction, row, position)
            break
          case Opcode.Enum:
            position = encodeEnum(instruction, row, position)
            break
          case Opcode.Fixed: {
            const offset = getOffsetAddress(instruction, row)
            const size = load<usize>(offset, 4) - load<usize>(offset)
            position = appendBytes(position, load<usize>(instruction, DATA) + load<usize>(offset), size)
            break
          }
          case Opcode.Decimal:
            position = encodeDecimal(instruction, row, position)
            break
          case Opcode.JsonRecord:
            position = encodeJsonRecord(instruction, row, position)
            break
          default:
            return stop(Status.UnexpectedValue, instruction, row)
        }
      }
      // `STOPPED` wraps around, so one comparison finds both cases.
      if (position - 1 >= limit) return position === STOPPED ? STOPPED : requestMemory(0)
      instruction = next
    }
  }
  return position
}

function isNull(instruction: usize, row: usize): bool {
  const validity = load<usize>(instruction, VALIDITY)
  return validity !== 0 && load<u8>(validity + row) === 0
}

/** The address of the start offset of the row's value, or of its dictionary entry. */
function getOffsetAddress(instruction: usize, row: usize): usize {
  const indices = load<usize>(instruction, INDICES)
  return load<usize>(instruction, VALUES) + ((indices === 0 ? row : load<usize>(indices + (row << 2))) << 2)
}

function appendBytes(position: usize, source: usize, size: usize): usize {
  if (u64(position) + size > outputEnd) return requestMemory(size)
  inline.always(copyBytes(position, source, size))
  return position + size
}

function encodeNull(instruction: usize, row: usize, position: usize): usize {
  const length = load<i32>(instruction, NULL_LENGTH)
  if (length < 0) return stop(Status.UnexpectedNull, instruction, row)
  return inline.always(appendBytes(position, load<usize>(instruction, NULL_BYTES), length))
}

function encodeArray(instruction: usize, row: usize, start: usize): usize {
  const offset = load<usize>(instruction, VALUES) + (row << 2)
  const startItem = load<usize>(offset)
  const endItem = load<usize>(offset, 4)
  const items = inline.always(writeVarint(start, u64(endItem - startItem) << 1))
  if (endItem === startItem) return items
  const end = load<usize>(instruction, SUBTREE_END)
  const position = encodeRows(instruction + INSTRUCTION_BYTES, end, startItem, endItem, items)
  if (position === STOPPED) return STOPPED
  store<u8>(position, 0)
  return position + 1
}

/** The children are the union's branches without null. */
function encodeUnion(instruction: usize, row: usize, position: usize): usize {
  const end = load<usize>(instruction, SUBTREE_END)
  let selected: usize = 0
  let selectedTag = 0
  let tag = 0
  for (let child = instruction + INSTRUCTION_BYTES; child < end; child = load<usize>(child, SUBTREE_END)) {
    if (tag === load<i32>(instruction, NULL_TAG)) tag += 2
    if (!isNull(child, row)) {
      if (selected !== 0) return stop(Status.AmbiguousBranch, instruction, row)
      selected = child
      selectedTag = tag
    }
    tag += 2
  }
  if (selected === 0) return encodeNull(instruction, row, position)
  return encodeRows(selected, load<usize>(selected, SUBTREE_END), row, row + 1, writeVarint(position, selectedTag))
}

/** Finds the row's string among the sorted symbols by binary search. */
function encodeEnum(instruction: usize, row: usize, position: usize): usize {
  const offset = getOffsetAddress(instruction, row)
  const value = load<usize>(instruction, DATA) + load<usize>(offset)
  const size = load<usize>(offset, 4) - load<usize>(offset)
  let low: usize = 0
  let high = load<usize>(instruction, SIZE)
  while (low < high) {
    const middle = (low + high) >> 1
    const symbolOffset = load<usize>(instruction, SYMBOL_OFFSETS) + (middle << 2)
    const symbol = load<usize>(instruction, SYMBOL_DATA) + load<usize>(symbolOffset)
    const order = compareBytes(value, size, symbol, load<usize>(symbolOffset, 4) - load<usize>(symbolOffset))
    if (order === 0) {
      return writeVarint(position, u64(load<u32>(load<usize>(instruction, SYMBOL_INDICES) + (middle << 2))) << 1)
    }
    if (order < 0) high = middle
    else low = middle + 1
  }
  return stop(Status.InvalidSymbol, instruction, row)
}

function encodeDecimal(instruction: usize, row: usize, start: usize): usize {
  const width = load<usize>(instruction, WIDTH)
  const value = load<usize>(instruction, VALUES) + row * width
  const sign: i64 = load<bool>(instruction, IS_SIGNED) ? load<i64>(value + width - 8) >> 63 : 0
  const fixedSize = load<usize>(instruction, SIZE)
  const minSize = getBigEndianLength(value, width, sign)
  if (fixedSize !== 0 && minSize > fixedSize) return stop(Status.DecimalOverflow, instruction, row)
  const size = fixedSize === 0 ? minSize : fixedSize
  const position = fixedSize === 0 ? writeVarint(start, u64(size) << 1) : start
  if (u64(position) + size > outputEnd) return requestMemory(size)
  writeBigEndian(value, width, sign, position, size)
  return position + size
}

/** `VALUES` has each row's index among the parsed records, or -1 if its JSON does not match the record's type. */
function encodeJsonRecord(instruction: usize, row: usize, position: usize): usize {
  const record = load<usize>(instruction, RECORD_PROGRAM)
  if (record === 0) return stop(Status.NeedsProgram, instruction, row)
  const recordRow = load<i32>(load<usize>(instruction, VALUES) + (row << 2))
  if (recordRow < 0) return stop(Status.InvalidRecord, instruction, row)
  return encodeRows(record, load<usize>(record, SUBTREE_END), recordRow, recordRow + 1, position)
}
