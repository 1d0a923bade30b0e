import { type Column, getWordArray, Layout } from '../../columnar/column.js'
import { isSameType, TICKS_PER_SECOND } from '../../columnar/types.js'

/**
 * Whether `count` rows from `i` in `a` equal those from `j` in `b`, judged by their arrays alone.
 * False is inconclusive: equal values can have different representations.
 */
export function isPhysicallyEqual(a: Column, i: number, b: Column, j: number, count: number): boolean {
  if (count === 0) return true
  if (!hasEqualValidity(a, i, b, j, count)) return false
  if (!isSameType(a.type, b.type)) return hasEqualIntegers(a, i, b, j, count)
  switch (a.layout) {
    case Layout.Bools:
      return hasEqualWords(a.bytes, i, b.bytes, j, count, 1, a.valid)
    case Layout.Ints:
      return hasEqualWords(a.ints, i, b.ints, j, count, a.words, a.valid)
    case Layout.Floats:
      return hasEqualWords(getWordArray(a)[0], i, getWordArray(b)[0], j, count, 2, a.valid)
    case Layout.Bytes:
      if (a.dictionary !== null || b.dictionary !== null) return hasEqualStrings(a, i, b, j, count)
      return (
        hasEqualLengths(a.offsets, i, b.offsets, j, count) &&
        hasEqualBytes(a.bytes, a.offsets[i], b.bytes, b.offsets[j], a.offsets[i + count] - a.offsets[i])
      )
    case Layout.Lists: {
      const items = a.offsets[i + count] - a.offsets[i]
      return (
        hasEqualLengths(a.offsets, i, b.offsets, j, count) &&
        a.children.every((child, k) => isPhysicallyEqual(child, a.offsets[i], b.children[k], b.offsets[j], items))
      )
    }
    case Layout.Struct:
      return a.children.every((child, k) => isPhysicallyEqual(child, i, b.children[k], j, count))
  }
}

/** Integers of two widths, or timestamps in two units, as far as doubles hold them exactly. */
function hasEqualIntegers(a: Column, i: number, b: Column, j: number, count: number): boolean {
  const [one, other] = [a.type, b.type]
  let factor = 1
  if (one.kind === 'timestamp' && other.kind === 'timestamp')
    factor = TICKS_PER_SECOND[other.unit] / TICKS_PER_SECOND[one.unit]
  else if (one.kind !== 'int' || other.kind !== 'int') return false
  if (factor < 1) return hasEqualIntegers(b, j, a, i, count)
  for (let k = 0; k < count; k++) {
    const value = b.getNumber(j + k)
    if ((a.getNumber(i + k) * factor !== value || Math.abs(value) >= 2 ** 53) && !a.isNull(i + k)) return false
  }
  return true
}

function hasEqualValidity({ valid: a }: Column, i: number, { valid: b }: Column, j: number, count: number): boolean {
  if (a !== null && b !== null) return hasEqualBytes(a, i, b, j, count)
  return !a?.subarray(i, i + count).includes(0) && !b?.subarray(j, j + count).includes(0)
}

function hasEqualBytes(
  a: Uint8Array | Int32Array,
  i: number,
  b: Uint8Array | Int32Array,
  j: number,
  count: number,
): boolean {
  const size = a.BYTES_PER_ELEMENT
  const left = new Uint8Array(a.buffer, a.byteOffset + i * size, count * size)
  return Buffer.compare(left, new Uint8Array(b.buffer, b.byteOffset + j * size, count * size)) === 0
}

/** Ignores the slots of nulls, whose contents are undefined. */
function hasEqualWords(
  a: Int32Array | Uint8Array,
  i: number,
  b: Int32Array | Uint8Array,
  j: number,
  count: number,
  words: number,
  valid: Uint8Array | null,
): boolean {
  if (hasEqualBytes(a, i * words, b, j * words, count * words)) return true
  if (valid === null) return false
  const shift = (j - i) * words
  for (let offset = i * words, end = offset + count * words; offset < end; offset++) {
    if (a[offset] !== b[offset + shift] && valid[(offset / words) | 0] !== 0) return false
  }
  return true
}

function hasEqualLengths(a: Int32Array, i: number, b: Int32Array, j: number, count: number): boolean {
  const shift = b[j] - a[i]
  for (let k = 1; k <= count; k++) if (b[j + k] - a[i + k] !== shift) return false
  return true
}

function hasEqualStrings(a: Column, i: number, b: Column, j: number, count: number): boolean {
  const { offsets: leftOffsets, bytes: left } = a.dictionary ?? a
  const { offsets: rightOffsets, bytes: right } = b.dictionary ?? b
  const { valid } = a
  for (let k = 0; k < count; k++) {
    if (valid !== null && valid[i + k] === 0) continue
    const x = a.dictionary === null ? i + k : a.ints[i + k]
    const y = b.dictionary === null ? j + k : b.ints[j + k]
    const end = leftOffsets[x + 1]
    const shift = rightOffsets[y + 1] - end
    let offset = leftOffsets[x]
    if (offset + shift !== rightOffsets[y]) return false
    for (; offset < end; offset++) if (left[offset] !== right[offset + shift]) return false
  }
  return true
}
