// The row format, in 32-bit words: the row's size, the end of its key, its normalized key, and its values.

export const WORD_BYTES = 4
/** Word indices within a row. The size and the key's end count words from the row's start. */
export const KEY_END = 1
export const KEY_START = 2
/** Values are written a vector at a time, so a row is followed by this many unused words until it is copied. */
export const ROW_PADDING_WORDS = 4

export enum KeyKind {
  Bool = 0,
  Signed = 1,
  Unsigned = 2,
  Float = 3,
  Bytes = 4,
  List = 5,
  Struct = 6,
}

/** The size of a `KeyColumn` descriptor. */
export const KEY_COLUMN_WORDS = 10
/** The sizes of a `MergeState` and of a `MergeInput`. */
export const MERGE_STATE_WORDS = 6
export const MERGE_INPUT_WORDS = 4
