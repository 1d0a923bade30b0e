import { isAscii, isUtf8 } from 'node:buffer'

/** Whether each of the values `[start, end)` that `offsets` delimits in `bytes` is valid UTF-8. */
export function areUtf8(bytes: Uint8Array, offsets: Int32Array, start: number, end: number): boolean {
  const concatenated = bytes.subarray(offsets[start], offsets[end])
  if (isAscii(concatenated)) return true
  // The concatenation may be valid although a value boundary splits a character.
  for (let row = start + 1; row < end && offsets[row] < offsets[end]; row++) {
    if ((bytes[offsets[row]] & 0xc0) === 0x80) return false
  }
  return isUtf8(concatenated)
}
