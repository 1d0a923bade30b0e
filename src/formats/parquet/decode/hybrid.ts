import type { MarquetryError } from '../../../job/error.js'
import * as State from '../../../kernels/assembly/parquet/hybrid-layout.js'
import { OUT_OF_RANGE } from '../../../kernels/assembly/parquet/status.js'
import type { Kernels } from '../../../kernels/instance.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { createCorruptDataError } from '../../encodings/varint.js'

const MAX_BIT_WIDTH = 32

/** Reads the RLE and bit-packing hybrid, any number of values at a time, to addresses in linear memory. */
export class HybridDecoder {
  private readonly kernels: Kernels
  private readonly state: Int32Array

  /** `rangeErrorReason` describes a value that is out of range. */
  constructor(
    pool: MemoryPool,
    private readonly rangeErrorReason: string,
  ) {
    this.kernels = pool.kernels
    this.state = pool.ints(State.HYBRID_FIELD_COUNT)
  }

  /** `input` is in linear memory, and is read in place. */
  reset(input: Uint8Array, bitWidth: number): void {
    if (bitWidth > MAX_BIT_WIDTH)
      throw createCorruptDataError(`a page has bit width ${bitWidth}, above ${MAX_BIT_WIDTH}`)
    const { state } = this
    state[State.NEXT_RUN] = input.byteOffset
    state[State.INPUT_END] = input.byteOffset + input.length
    state[State.BIT_WIDTH] = bitWidth
    state[State.REMAINING_COUNT] = 0
  }

  /** Reads i32 values, each of which must be below `valueLimit`. */
  readWords(target: number, valueCount: number, valueLimit: number): void {
    this.checkStatus(this.kernels.readHybridWords(this.state.byteOffset, valueCount, valueLimit, target))
  }

  /** Reads values of one bit as flags, and returns how many are set. */
  readFlags(target: number, flagCount: number): number {
    return this.checkStatus(this.kernels.readHybridFlags(this.state.byteOffset, flagCount, target))
  }

  skipValues(valueCount: number): void {
    this.checkStatus(this.kernels.skipHybridValues(this.state.byteOffset, valueCount))
  }

  /** Skips `valueCount` values only if one run shows that they all equal `value`. */
  skipRun(value: number, valueCount: number): boolean {
    return this.kernels.skipHybridRun(this.state.byteOffset, value, valueCount) === 1
  }

  private checkStatus(result: number): number {
    if (result >= 0) return result
    throw result === OUT_OF_RANGE ? createCorruptDataError(this.rangeErrorReason) : createShortPageError()
  }
}

export function createShortPageError(): MarquetryError {
  return createCorruptDataError('a page has fewer values than its header states')
}
