import { NO_BYTES } from '../columnar/column.js'
import { MarquetryError } from '../job/error.js'
import { MAX_RECORD_BYTES } from '../job/limits.js'
import { copyArrayBytes } from '../kernels/copy.js'

/** The longest record, and what is read along with its end. */
export const MAX_RECORD_CAPACITY = MAX_RECORD_BYTES + 2 ** 19

/** The capacity for a record of which `byteCount` bytes have arrived. It skips sizes near the maximum. */
export function getGrownCapacity(byteCount: number): number {
  return 8 * byteCount > MAX_RECORD_BYTES ? MAX_RECORD_CAPACITY : 4 * byteCount
}

export function checkRecordLength(byteCount: number): void {
  if (byteCount <= MAX_RECORD_BYTES) return
  const reason = `a record is longer than ${MAX_RECORD_BYTES / 2 ** 20} MiB; is a quote or a bracket left open?`
  throw new MarquetryError('limit', reason)
}

/** The start of a record that continues past its stream chunk. Later chunks are appended in place. */
export class RecordCarry {
  length = 0
  private bytes: Uint8Array = NO_BYTES

  /** `source` may lie in the last result of `takeWith`. */
  append(source: Uint8Array): void {
    const { bytes, length } = this
    if (source.buffer !== bytes.buffer) {
      this.ensureCapacity(length + source.length)
      copyArrayBytes(source, this.bytes, length)
    } else if (source.byteOffset !== length)
      bytes.copyWithin(length, source.byteOffset, source.byteOffset + source.length)
    this.length += source.length
  }

  /** The carried bytes followed by `source`, in shared memory that is valid until the next `append`. */
  takeWith(source: Uint8Array): Uint8Array {
    this.append(source)
    const joined = this.bytes.subarray(0, this.length)
    this.length = 0
    return joined
  }

  releaseIfEmpty(): void {
    if (this.length === 0) this.bytes = NO_BYTES
  }

  private ensureCapacity(length: number): void {
    if (length <= this.bytes.length) return
    // The chunk in which the longest record ends continues past it. Pages that are never written take no memory.
    const grown = new Uint8Array(new SharedArrayBuffer(length + getGrownCapacity(length)))
    copyArrayBytes(this.bytes.subarray(0, this.length), grown)
    this.bytes = grown
  }
}
