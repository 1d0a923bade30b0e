import { MarquetryError } from '../../job/error.js'

export function createCorruptArrowError(reason: string): MarquetryError {
  return new MarquetryError('data', `the Arrow file is truncated or corrupt: ${reason}`)
}
