// 64-bit integers, each held as its low and its high word.

/** The value at an index, which is exact up to 2^53. */
export function getInt64(pairs: Int32Array, index: number): number {
  return pairs[2 * index + 1] * 2 ** 32 + (pairs[2 * index] >>> 0)
}

export function setInt64(pairs: Int32Array, index: number, value: number): void {
  pairs[2 * index] = value
  pairs[2 * index + 1] = Math.floor(value / 2 ** 32)
}
