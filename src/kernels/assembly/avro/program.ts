// A schema compiled for the kernels: one instruction for each column, in pre-order. Both languages import this file.

/** How a value is stored: "Binary Encoding" in the Avro specification. The columns of those up to `Null` have offsets. */
export enum Opcode {
  Bytes,
  Fixed,
  /** An array or a map. */
  Array,
  Null,
  Long,
  Int,
  Double,
  Float,
  Boolean,
  Enum,
  Decimal,
  /** One of the three little-endian numbers of a duration. */
  Uint32,
  Record,
  /** A union of more than null and one type. */
  Union,
  /** A record whose column is JSON. Its fields are a separate program. */
  JsonRecord,
  /** Only for decoding: columns outside the projection. */
  SkipVarint,
  SkipBytes,
  SkipFixed,
  /** Only for encoding: a long from a uint32 column. */
  UnsignedLong,
}

export enum Status {
  Ok,
  /** The caller provides more memory, and calls again. */
  NeedsMemory,
  /** The caller compiles the program of the `JsonRecord` instruction, and calls again. */
  NeedsProgram,
  Truncated,
  TooManyItems,
  TooManyEmptyValues,
  TooDeep,
  InvalidBranch,
  InvalidBoolean,
  InvalidSymbol,
  IntOverflow,
  LongOverflow,
  DecimalOverflow,
  UnexpectedNull,
  UnexpectedValue,
  AmbiguousBranch,
  InvalidRecord,
}

/** The value of a tag that no byte matches. */
export const NO_TAG = -1
/** The `VALUE_TAG` of a value that no branch index precedes, and of a `Union`, which reads its own. */
export const UNTAGGED = -2
/** The number of values that take no bytes that one block may declare. */
export const MAX_EMPTY_VALUES = 0x1000000

// The byte offsets of an instruction's 32-bit fields.
export const INSTRUCTION_BYTES = 80
export const OPCODE = 0
/** The zigzag-encoded branch indices of the value and of null. */
export const VALUE_TAG = 4
export const NULL_TAG = 8
/** The address after the instruction's last descendant. */
export const SUBTREE_END = 12
/** The byte count of a fixed value, or the symbol count of an enum. */
export const SIZE = 16
/** The bytes for each row of `VALUES`. */
export const WIDTH = 20
/** The addresses of the column's arrays. `VALUES` holds the offsets of a column that has them. */
export const VALIDITY = 24
export const VALUES = 28
export const DATA = 32
/** For a `JsonRecord`, the address of the `Record` instruction that holds its fields, or 0 until that is compiled. */
export const RECORD_PROGRAM = 36

// For decoding. The owner of some rows is an `Array` or the `Record` at the root of a program.
export const IS_PROJECTED = 40
export const HAS_NULLS = 44
export const DATA_CAPACITY = 48
/** The number of rows that an owner's descendants have memory for. */
export const ROW_CAPACITY = 52
/** The number of values in each of an owner's rows if a row takes no bytes, and otherwise 0. */
export const EMPTY_VALUE_COUNT = 56
/** For the root of a `JsonRecord`: its levels of nesting, and its rows. */
export const HEIGHT = 60
export const ROW_COUNT = 64
/** The top-level row that last added to `ROW_COUNT`, and the count before it, so that the row can be decoded again. */
export const LAST_TOP_ROW = 68
export const PREVIOUS_ROW_COUNT = 72

// For encoding.
/** The address of a dictionary column's indices, or 0. `VALUES` and `DATA` are then those of the dictionary. */
export const INDICES = 40
/** The bytes that encode a null: the union's branch index, or the field's default. The length is -1 if there are none. */
export const NULL_BYTES = 44
export const NULL_LENGTH = 48
export const IS_SIGNED = 52
/** The offsets and bytes of an enum's sorted symbols, and the index of each in the schema. */
export const SYMBOL_OFFSETS = 56
export const SYMBOL_DATA = 60
export const SYMBOL_INDICES = 64

// The byte offsets of the 32-bit fields of the state that a call reads and updates.
export const STATE_BYTES = 40
/** The addresses of the next byte of the block and of its end. */
export const POSITION = 0
export const LIMIT = 4
/** The next top-level row. */
export const NEXT_ROW = 8
/** The instruction at which a call stopped, and the row of its column. */
export const STOP_INSTRUCTION = 12
export const STOP_ROW = 16
/** After `NeedsMemory`, the byte count that was not available. */
export const REQUIRED_BYTES = 20
/** The range of free memory from which the decoder takes larger arrays. */
export const ARENA_POSITION = 24
export const ARENA_LIMIT = 28
/** The number of values so far in the block that take no bytes. */
export const EMPTY_VALUE_TOTAL = 32
