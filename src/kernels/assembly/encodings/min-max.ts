// Each kernel widens the bounds in `state` by the selected rows, of which there is at least one.
import { compareBytes, loadSortablePrefix } from './bytes'
import { BOUNDS_OFFSET, HAS_BOUNDS, HAS_NAN, MAX_LENGTH, MIN_LENGTH } from './min-max-layout'
import { loadRow } from './selection'

function hasBounds(state: usize): bool {
  return load<i32>(state, HAS_BOUNDS << 2) !== 0
}

function updateScalarBounds<T extends number>(state: usize, values: usize, rows: usize, rowCount: u32): void {
  const first = load<T>(values + loadRow(rows, 0) * sizeof<T>())
  let minimum = hasBounds(state) ? load<T>(state, BOUNDS_OFFSET) : first
  let maximum = hasBounds(state) ? load<T>(state + sizeof<T>(), BOUNDS_OFFSET) : first
  for (const end = rows + (rowCount << 2); rows < end; rows += 4) {
    const value = load<T>(values + load<u32>(rows) * sizeof<T>())
    minimum = min<T>(minimum, value)
    maximum = max<T>(maximum, value)
  }
  store<T>(state, minimum, BOUNDS_OFFSET)
  store<T>(state + sizeof<T>(), maximum, BOUNDS_OFFSET)
}

/** Whether one little-endian two's complement integer of `valueBytes` is less than another. */
function isWideLess(left: usize, right: usize, valueBytes: u32): bool {
  let offset = valueBytes - 8
  if (load<i64>(left + offset) !== load<i64>(right + offset))
    return load<i64>(left + offset) < load<i64>(right + offset)
  do offset -= 8
  while (offset > 0 && load<u64>(left + offset) === load<u64>(right + offset))
  return load<u64>(left + offset) < load<u64>(right + offset)
}

function updateWideBounds(state: usize, values: usize, valueBytes: u32, rows: usize, rowCount: u32): void {
  const first = values + loadRow(rows, 0) * valueBytes
  let minimum = hasBounds(state) ? state + BOUNDS_OFFSET : first
  let maximum = hasBounds(state) ? state + BOUNDS_OFFSET + valueBytes : first
  for (let index: u32 = 0; index < rowCount; index++) {
    const value = values + loadRow(rows, index) * valueBytes
    if (isWideLess(value, minimum, valueBytes)) minimum = value
    if (isWideLess(maximum, value, valueBytes)) maximum = value
  }
  memory.copy(state + BOUNDS_OFFSET, minimum, valueBytes)
  memory.copy(state + BOUNDS_OFFSET + valueBytes, maximum, valueBytes)
}

/** For booleans (`valueBytes` is 1) and integers of 4, 8, 16 or 32 bytes. */
export function updateIntegerBounds(
  state: usize,
  values: usize,
  valueBytes: u32,
  isUnsigned: bool,
  rows: usize,
  rowCount: u32,
): void {
  if (valueBytes > 8) updateWideBounds(state, values, valueBytes, rows, rowCount)
  else if (valueBytes === 1) updateScalarBounds<u8>(state, values, rows, rowCount)
  else if (valueBytes === 4 && isUnsigned) updateScalarBounds<u32>(state, values, rows, rowCount)
  else if (valueBytes === 4) updateScalarBounds<i32>(state, values, rows, rowCount)
  else if (isUnsigned) updateScalarBounds<u64>(state, values, rows, rowCount)
  else updateScalarBounds<i64>(state, values, rows, rowCount)
  store<i32>(state, 1, HAS_BOUNDS << 2)
}

/** The bounds leave out NaN. */
export function updateFloatBounds(state: usize, values: usize, rows: usize, rowCount: u32): void {
  let minimum = f64x2.splat(hasBounds(state) ? load<f64>(state, BOUNDS_OFFSET) : Infinity)
  let maximum = f64x2.splat(hasBounds(state) ? load<f64>(state, BOUNDS_OFFSET + 8) : -Infinity)
  let unordered = i64x2.splat(0)
  for (const end = rows + (rowCount << 2); rows < end; rows += 4) {
    const value = v128.load64_splat(values + (load<u32>(rows) << 3))
    // These are single instructions, and keep their first operand if the second is NaN.
    minimum = f64x2.pmin(minimum, value)
    maximum = f64x2.pmax(maximum, value)
    unordered = v128.or(unordered, f64x2.ne(value, value))
  }
  store<f64>(state, f64x2.extract_lane(minimum, 0), BOUNDS_OFFSET)
  store<f64>(state, f64x2.extract_lane(maximum, 0), BOUNDS_OFFSET + 8)
  store<i32>(state, i32(v128.any_true(f64x2.le(minimum, maximum))), HAS_BOUNDS << 2)
  if (v128.any_true(unordered)) store<i32>(state, 1, HAS_NAN << 2)
}

/** Values count only by their first `maxLength` bytes, which preserves their order. */
export function updateByteBounds(
  state: usize,
  maxLength: u32,
  bytes: usize,
  offsets: usize,
  rows: usize,
  rowCount: u32,
): void {
  let minimum = state + BOUNDS_OFFSET
  let maximum = minimum + maxLength
  let minimumLength = load<u32>(state, MIN_LENGTH << 2)
  let maximumLength = load<u32>(state, MAX_LENGTH << 2)
  if (!hasBounds(state)) {
    const range = offsets + (loadRow(rows, 0) << 2)
    minimum = maximum = bytes + load<u32>(range)
    minimumLength = maximumLength = min(load<u32>(range, 4) - load<u32>(range), maxLength)
  }
  let minimumPrefix = loadSortablePrefix(minimum, minimumLength)
  let maximumPrefix = loadSortablePrefix(maximum, maximumLength)
  for (const end = rows + (rowCount << 2); rows < end; rows += 4) {
    const range = offsets + (load<u32>(rows) << 2)
    const start = bytes + load<u32>(range)
    const length = min(load<u32>(range, 4) - load<u32>(range), maxLength)
    const prefix = inline.always(loadSortablePrefix(start, length))
    if (prefix <= minimumPrefix && inline.always(compareBytes(start, length, minimum, minimumLength)) < 0) {
      minimum = start
      minimumLength = length
      minimumPrefix = prefix
    }
    if (prefix >= maximumPrefix && inline.always(compareBytes(start, length, maximum, maximumLength)) > 0) {
      maximum = start
      maximumLength = length
      maximumPrefix = prefix
    }
  }
  memory.copy(state + BOUNDS_OFFSET, minimum, minimumLength)
  memory.copy(state + BOUNDS_OFFSET + maxLength, maximum, maximumLength)
  store<u32>(state, minimumLength, MIN_LENGTH << 2)
  store<u32>(state, maximumLength, MAX_LENGTH << 2)
  store<i32>(state, 1, HAS_BOUNDS << 2)
}
