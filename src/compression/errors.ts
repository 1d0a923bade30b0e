import { MarquetryError } from '../job/error.js'

export function createCorruptDataError(codec: string, detail?: string): MarquetryError {
  return new MarquetryError('data', `the ${codec} data is corrupt${detail ? ` (${detail})` : ''}`)
}

export function createTruncationError(codec: string): MarquetryError {
  return new MarquetryError('data', `the ${codec} data is truncated`)
}

export function createOversizeError(codec: string, maxBytes: number): MarquetryError {
  return new MarquetryError('data', `a ${codec} block decompresses to more than its limit of ${maxBytes} bytes`)
}

/** What a codec's library threw, as a `data` error. */
export function toCorruptDataError(codec: string, error: unknown): MarquetryError {
  if (error instanceof MarquetryError) return error
  return createCorruptDataError(codec, error instanceof Error ? error.message : String(error))
}
