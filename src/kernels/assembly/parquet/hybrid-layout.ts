// The state of a reader of the RLE and bit-packing hybrid, as the indices of its i32 fields.
/** The address of the next run's header. */
export const NEXT_RUN = 0
export const INPUT_END = 1
export const BIT_WIDTH = 2
/** The values of the current run that have not been read. */
export const REMAINING_COUNT = 3
export const IS_BIT_PACKED = 4
/** The value of an RLE run, or the address of the next bit-packed value. */
export const RUN_VALUE = 5
export const BIT_OFFSET = 6
export const HYBRID_FIELD_COUNT = 7
