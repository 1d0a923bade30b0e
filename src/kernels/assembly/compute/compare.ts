// Comparisons for filters. Each sets `results[row]` for the selected `rows` to 1 if the ordering of the two operands is
// among the bits of `mask`, and otherwise to 0. A constant right operand has a `rightStride` of 0, and a column of 1.
import { compareBytes, findMismatch } from '../encodings/bytes'
import { getEntryIndex, isNullAt, loadWord, storeWord } from './arrays'
import { EQUAL, GREATER, LESS } from './ordering'

/** The bits of `mask` are, from the lowest: less, equal, greater, unordered. */
function compareScalars<T>(
  left: usize,
  right: usize,
  rightStride: u32,
  mask: u32,
  rows: usize,
  rowCount: u32,
  results: usize,
): void {
  for (let index: u32 = 0; index < rowCount; index++) {
    const row = loadWord(rows, index)
    const a = load<T>(left + row * sizeof<T>())
    const b = load<T>(right + row * rightStride * sizeof<T>())
    let bit = u32(a >= b) + u32(a > b)
    if (isFloat<T>()) bit += 3 * u32(!(a >= b) && !(a < b))
    store<u8>(results + row, (mask >> bit) & 1)
  }
}

/** For signed integers of one or two words, and for floats, which have a `wordCount` of 0. */
export function compareNumbers(
  left: usize,
  right: usize,
  rightStride: u32,
  wordCount: u32,
  mask: u32,
  rows: usize,
  rowCount: u32,
  results: usize,
): void {
  if (wordCount === 0) compareScalars<f64>(left, right, rightStride, mask, rows, rowCount, results)
  else if (wordCount === 1) compareScalars<i32>(left, right, rightStride, mask, rows, rowCount, results)
  else compareScalars<i64>(left, right, rightStride, mask, rows, rowCount, results)
}

/** The column has no dictionary. */
export function compareWithByteString(
  bytes: usize,
  offsets: usize,
  constant: usize,
  constantLength: u32,
  mask: u32,
  rows: usize,
  rowCount: u32,
  results: usize,
): void {
  const isEquality = ((mask & LESS) === 0) === ((mask & GREATER) === 0)
  const resultIfUnequal = u32((mask & EQUAL) === 0)
  for (let index: u32 = 0; index < rowCount; index++) {
    const row = loadWord(rows, index)
    const value = bytes + loadWord(offsets, row)
    const length = loadWord(offsets, row + 1) - loadWord(offsets, row)
    if (isEquality) {
      const matchLength = inline.always(findMismatch(value, constant, min<u32>(length, constantLength)))
      store<u8>(results + row, (u32(length === constantLength) & u32(matchLength === length)) ^ resultIfUnequal)
    } else {
      const order = inline.always(compareBytes(value, length, constant, constantLength))
      store<u8>(results + row, (mask >> (u32(order >= 0) + u32(order > 0))) & 1)
    }
  }
}

/** Sets `results[row]` to the row's entry of `values`: that of its dictionary index, if there are `indices`. */
export function lookUpResults(
  valid: usize,
  indices: usize,
  values: usize,
  rows: usize,
  rowCount: u32,
  results: usize,
): void {
  for (let index: u32 = 0; index < rowCount; index++) {
    const row = loadWord(rows, index)
    if (!inline.always(isNullAt(valid, row)))
      store<u8>(results + row, load<u8>(values + inline.always(getEntryIndex(indices, row))))
  }
}

export function setResultsOfNulls(valid: usize, result: u32, rows: usize, rowCount: u32, results: usize): void {
  for (let index: u32 = 0; index < rowCount; index++) {
    const row = loadWord(rows, index)
    const keepMask = -u32(load<u8>(valid + row))
    store<u8>(results + row, (u32(load<u8>(results + row)) & keepMask) | (result & ~keepMask))
  }
}

/** Keeps those of `rows` whose result is among the bits of `resultMask`, and returns their number. */
export function selectByResult(results: usize, resultMask: u32, rows: usize, rowCount: u32, target: usize): u32 {
  let count: u32 = 0
  for (let index: u32 = 0; index < rowCount; index++) {
    const row = loadWord(rows, index)
    storeWord(target, count, row)
    count += (resultMask >> u32(load<u8>(results + row))) & 1
  }
  return count
}
