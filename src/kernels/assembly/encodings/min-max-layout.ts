// The state of a running minimum and maximum, as the indices of its i32 fields.
export const HAS_BOUNDS = 0
export const HAS_NAN = 1
/** For byte strings. */
export const MIN_LENGTH = 2
export const MAX_LENGTH = 3
/** The minimum starts at this byte offset, and the maximum follows it after the width of a value. */
export const BOUNDS_OFFSET = 16
