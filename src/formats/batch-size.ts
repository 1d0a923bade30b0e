// A batch is large enough that the JavaScript around each kernel call is a small share, and larger for many columns.

const BYTES_PER_COLUMN = 2 ** 13
/** The bytes of a batch as text, and as the values that a columnar file gives. */
const BOUNDS = {
  text: { min: 2 * 2 ** 20, max: 4 * 2 ** 20 },
  decoded: { min: 2 * 2 ** 20, max: 8 * 2 ** 20 },
}

export function getBatchBytes(columnCount: number, kind: keyof typeof BOUNDS = 'text'): number {
  const { min, max } = BOUNDS[kind]
  return Math.min(max, Math.max(min, columnCount * BYTES_PER_COLUMN))
}
