// Gathers variable-length values. `gatherValues` does the fixed-width ones.
import { copyVectors } from '../memory'
import { loadWord, storeWord } from './arrays'

/** Writes the `rowCount + 1` offsets that `rows` have among themselves, and returns the last without wrapping it. */
export function gatherOffsets(offsets: usize, rows: usize, rowCount: u32, target: usize): f64 {
  let end: u64 = 0
  store<u32>(target, 0)
  for (let index: u32 = 0; index < rowCount; index++) {
    const entry = offsets + (loadWord(rows, index) << 2)
    end += u64(load<u32>(entry, 4) - load<u32>(entry))
    storeWord(target, index + 1, u32(end))
  }
  return f64(end)
}

export function gatherByteStrings(bytes: usize, offsets: usize, rows: usize, rowCount: u32, target: usize): void {
  for (let index: u32 = 0; index < rowCount; index++) {
    const entry = offsets + (loadWord(rows, index) << 2)
    const start = load<u32>(entry)
    const byteCount = load<u32>(entry, 4) - start
    inline.always(copyVectors(target, bytes + start, byteCount))
    target += byteCount
  }
}

/** Writes the indices of the items of the lists in `rows`. */
export function gatherItemIndices(offsets: usize, rows: usize, rowCount: u32, target: usize): void {
  for (let index: u32 = 0; index < rowCount; index++) {
    const entry = offsets + (loadWord(rows, index) << 2)
    for (let item = load<u32>(entry), end = load<u32>(entry, 4); item < end; item++, target += 4)
      store<u32>(target, item)
  }
}

/** Writes each of `values` once for each item of the list with the same index. */
export function repeatForItems(values: usize, offsets: usize, listCount: u32, target: usize): void {
  for (let list: u32 = 0; list < listCount; list++) {
    const value = loadWord(values, list)
    const end = target + ((loadWord(offsets, list + 1) - loadWord(offsets, list)) << 2)
    for (; target < end; target += 4) store<u32>(target, value)
  }
}
