// A dictionary's header, as the indices of its i32 fields.
export const ENTRY_COUNT = 0
export const MAX_ENTRY_COUNT = 1
/** The base-2 logarithm of the slot count. */
export const SLOT_BITS = 2
/** The address of the hash table: u16 slots that hold an entry index plus one, or 0. */
export const SLOTS = 3
/** The address of the keys: a value of 4 or 8 bytes itself, and otherwise `BYTES_KEY_SIZE` bytes. */
export const KEYS = 4
/** The address of the entries' offsets into the data. */
export const OFFSETS = 5
export const DATA = 6
export const MAX_DATA_BYTES = 7
export const HEADER_FIELD_COUNT = 8

export const BYTES_KEY_SIZE = 16
