import { compareBytes } from '../encodings/bytes'

/** Whether `[start, end)` is in a list of `--null` spellings: a count, then a length and the bytes of each. */
export function isNullMarker(markers: usize, start: usize, end: usize): bool {
  let marker = markers + 4
  for (let remaining = load<u32>(markers); remaining > 0; remaining--) {
    const length = load<usize>(marker)
    if (length === end - start && compareBytes(marker + 4, length, start, length) === 0) return true
    marker += 4 + length
  }
  return false
}
