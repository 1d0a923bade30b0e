export const MAX_EXACT_POWER = 22
/** Every power of ten that a double holds exactly. */
export const POWERS_OF_TEN = Float64Array.from({ length: MAX_EXACT_POWER + 1 }, (_, power) => Number(`1e${power}`))
