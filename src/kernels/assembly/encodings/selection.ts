// A selection vector lists row indices as i32. Flags, such as validity, take one byte a row and are 0 or 1.
import { pinVector } from '../vectors'

export function loadRow(rows: usize, index: u32): u32 {
  return load<u32>(rows + (index << 2))
}

export function writeRowRange(firstRow: u32, rowCount: u32, target: usize): void {
  const step = pinVector(i32x4.splat(4))
  let rows = i32x4.add(i32x4.splat(firstRow), i32x4(0, 1, 2, 3))
  for (const end = target + (rowCount << 2); target < end; target += 16) {
    v128.store(target, rows)
    rows = i32x4.add(rows, step)
  }
}

/** Lists the rows of `[firstRow, endRow)` whose flag is set, and returns their count. */
export function selectFlaggedRange(flags: usize, firstRow: u32, endRow: u32, target: usize): u32 {
  let output = target
  for (let row = firstRow; row < endRow; row += 16) {
    let bits = u32(i8x16.bitmask(i8x16.neg(v128.load(flags + row))))
    if (endRow - row < 16) bits &= (1 << (endRow - row)) - 1
    if (bits === 0) continue
    // Four rows at a time, from a table of the set bits' positions, so that no branch depends on a flag.
    let base = i32x4.splat(row)
    for (let shift: u32 = 0; shift < 16; shift += 4) {
      const nibble = (bits >> shift) & 15
      v128.store(output, i32x4.add(base, v128.load(nibble << 4, SET_BIT_POSITIONS)))
      output += popcnt(nibble) << 2
      base = i32x4.add(base, i32x4.splat(4))
    }
  }
  return u32(output - target) >> 2
}

// biome-ignore format: a table with one entry of four lanes for each nibble
const SET_BIT_POSITIONS = memory.data<i32>([
  0, 0, 0, 0,  0, 0, 0, 0,  1, 0, 0, 0,  0, 1, 0, 0,  2, 0, 0, 0,  0, 2, 0, 0,  1, 2, 0, 0,  0, 1, 2, 0,
  3, 0, 0, 0,  0, 3, 0, 0,  1, 3, 0, 0,  0, 1, 3, 0,  2, 3, 0, 0,  0, 2, 3, 0,  1, 2, 3, 0,  0, 1, 2, 3,
], 16)

/** Keeps those of `rows` whose flag is set, and returns their count. `target` may be `rows`. */
export function selectFlaggedRows(flags: usize, rows: usize, rowCount: u32, target: usize): u32 {
  let output = target
  for (let index: u32 = 0; index < rowCount; index++) {
    const row = inline.always(loadRow(rows, index))
    store<u32>(output, row)
    output += usize(load<u8>(flags + row)) << 2
  }
  return u32(output - target) >> 2
}

function gatherScalars<T>(values: usize, rows: usize, rowCount: u32, target: usize): void {
  for (const end = rows + (rowCount << 2); rows < end; rows += 4, target += sizeof<T>())
    store<T>(target, load<T>(values + load<u32>(rows) * sizeof<T>()))
}

/** Copies the values of `rows`, each `valueBytes` wide, to consecutive slots of `target`. */
export function gatherValues(values: usize, valueBytes: u32, rows: usize, rowCount: u32, target: usize): void {
  if (valueBytes === 8) gatherScalars<u64>(values, rows, rowCount, target)
  else if (valueBytes === 4) gatherScalars<u32>(values, rows, rowCount, target)
  else if (valueBytes === 1) gatherScalars<u8>(values, rows, rowCount, target)
  else {
    for (let index: u32 = 0; index < rowCount; index++, target += valueBytes) {
      const source = values + inline.always(loadRow(rows, index)) * valueBytes
      for (let offset: u32 = 0; offset < valueBytes; offset += 16)
        v128.store(target + offset, v128.load(source + offset))
    }
  }
}

/** The total length of the byte strings, or lists, of `rows`. */
export function sumLengths(offsets: usize, rows: usize, rowCount: u32): f64 {
  let total: u64 = 0
  for (let index: u32 = 0; index < rowCount; index++) {
    const entry = offsets + (inline.always(loadRow(rows, index)) << 2)
    total += u64(load<u32>(entry, 4) - load<u32>(entry))
  }
  return f64(total)
}
