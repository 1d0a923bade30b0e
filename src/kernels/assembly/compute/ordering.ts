/** The ordering of two values, as bits, so that a comparison operator is the set of those for which it holds. */
export const LESS = 1
export const EQUAL = 2
export const GREATER = 4
/** One of them is NaN. */
export const UNORDERED = 8
