// Both languages import this file.

/** A run of byte RLE or of integer RLE v1, and a short repeat of v2, has at least this many values. */
export const MIN_REPEAT = 3
export const MAX_BYTE_REPEAT = 130
export const MAX_BYTE_LITERALS = 128
/** The longest run of any encoding, which is that of integer RLE v2. */
export const MAX_RUN_LENGTH = 512

/** The top two bits of a run of integer RLE v2. */
export const SHORT_REPEAT = 0
export const DIRECT = 1
export const PATCHED_BASE = 2
export const DELTA = 3

/** What the run decoders return in place of a value count. */
export const INVALID_RUN = -1
/** The temporary memory of the integer RLE encoder: two runs and a patch list of 64-bit values, with padding. */
export const ENCODER_WORKSPACE_BYTES = 8832

/** 2015-01-01 00:00:00 UTC in Unix seconds, from which ORC counts. */
export const ORC_EPOCH = 1420070400
export const NANOS_PER_SECOND = 1000000000
/** Before 1970, the seconds of a timestamp with a fraction of at least this many nanoseconds are stored one too high. */
export const NANOS_PER_MILLI = 1000000
