/** Input that exceeds these is rejected. docs/limits.md states them. */
export const MAX_NESTING = 256
export const MAX_COLUMNS = 100_000
export const MAX_RECORD_BYTES = 512 * 2 ** 20

/** A nested object with more distinct keys than this, over all rows, is a map. */
export const MAX_STRUCT_KEYS = 256
